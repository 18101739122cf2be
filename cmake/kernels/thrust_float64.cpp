#include "kernels.hpp"

DEEPT_KERNELS(, ThrustBackend<double>)
