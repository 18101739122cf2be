# deept::cuda: ThrustBackend on a GPU. The project must have enabled the CUDA language.

find_package(CUDAToolkit 12 QUIET)
deept_list_missing("enable_language(CUDA)" CMAKE_CUDA_COMPILER_LOADED "the CUDA toolkit 12 or later" CUDAToolkit_FOUND)
if(deept_missing)
  return()
endif()

deept_add_library(cuda)
target_link_libraries(${deept_target} INTERFACE deept::deept CUDA::cublas CUDA::cusolver)
if("cuda_std_20" IN_LIST CMAKE_CUDA_COMPILE_FEATURES)
  target_compile_features(${deept_target} INTERFACE cuda_std_20)
else()  # CMake before 3.25.2
  target_compile_options(${deept_target} INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
endif()
# 20011: a kernel calls a function without DEEPT_HD. As a mere warning, it would leave the kernel empty.
# 20012 and 20014 are nvcc's complaints about functions of Eigen's that no kernel calls.
target_compile_options(${deept_target} INTERFACE
  $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda --expt-relaxed-constexpr -diag-error=20011 -diag-suppress=20012,20014>)
