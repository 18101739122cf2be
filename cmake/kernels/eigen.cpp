#include "kernels.hpp"

DEEPT_HOST_KERNELS()
DEEPT_PROPERTY_KERNELS(, EigenBackend<double>)
DEEPT_KERNELS(, EigenBackend<float>)
DEEPT_KERNELS(, EigenBackend<double>)
