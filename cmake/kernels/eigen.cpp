// DEEPT_KERNELS_FOR is the name of a backend's template.

#include "kernels.hpp"

#ifndef THRUST_DEVICE_SYSTEM
DEEPT_HOST_KERNELS()
DEEPT_PROPERTY_KERNELS(, EigenBackend<double>)
#endif
DEEPT_KERNELS(, DEEPT_KERNELS_FOR<float>)
DEEPT_KERNELS(, DEEPT_KERNELS_FOR<double>)
