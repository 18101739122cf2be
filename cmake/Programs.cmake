# Flags for deept's own programs. None of them reaches a project that links the library.

# A source takes gigabytes to compile, so Ninja starts no more compilers than the machine's memory holds.
set(mebibytes_a_compiler 5000)
cmake_host_system_information(RESULT mebibytes QUERY TOTAL_PHYSICAL_MEMORY)
math(EXPR most_compilers "${mebibytes} / ${mebibytes_a_compiler}")
if(most_compilers LESS 1)
  set(most_compilers 1)
endif()
set_property(GLOBAL APPEND PROPERTY JOB_POOLS deept_compilers=${most_compilers})

include(CheckCXXCompilerFlag)
if(DEEPT_NATIVE)
  check_cxx_compiler_flag(-march=native DEEPT_HAS_MARCH_NATIVE)
endif()

function(deept_apply_flags target)
  set(flags -Wall -Wextra -fno-math-errno -ffp-contract=fast $<$<BOOL:${DEEPT_WERROR}>:-Werror>)
  # Not beside CUDA: Eigen's alignment follows the instruction set, and nvcc's half of a program must agree.
  if(DEEPT_NATIVE AND DEEPT_HAS_MARCH_NATIVE AND NOT DEEPT_THRUST STREQUAL "CUDA")
    list(APPEND flags -march=native)
  endif()
  # These versions' own AVX-512 intrinsics, which Eigen calls, set off both warnings.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.[0-2]\\.")
    list(APPEND flags -Wno-uninitialized -Wno-maybe-uninitialized)
  endif()
  # Clang warns of what libstdc++ 12 deprecates within itself.
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANG_AND_ID:CXX,Clang,AppleClang>:-Wno-deprecated-declarations>")
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang,AppleClang>:${flags}>")
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF JOB_POOL_COMPILE deept_compilers)
endfunction()

# deept_gather(NAME file...) writes one source that includes all the files, and sets NAME to its path.
function(deept_gather name)
  set(content "")
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file)
    string(APPEND content "#include \"${file}\"  // NOLINT(bugprone-suspicious-include)\n")
  endforeach()
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "${content}" @ONLY)
  set(${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp PARENT_SCOPE)
endfunction()

# deept_kernels(NAME source...): the heavy templates for one family of backends (kernels/kernels.hpp).
function(deept_kernels name)
  set(folder ${PROJECT_SOURCE_DIR}/cmake/kernels)
  list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE sources)
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(${name} PRIVATE deept::deept)
  target_compile_definitions(${name} PRIVATE DEEPT_DEFINES_KERNELS)
  target_compile_options(${name} INTERFACE "SHELL:-include ${folder}/kernels.hpp")
  deept_apply_flags(${name})
endfunction()

deept_kernels(eigen_kernels eigen.cpp)
if(DEEPT_THRUST)
  deept_kernels(thrust_kernels thrust_float32.cpp thrust_float64.cpp)
  target_link_libraries(thrust_kernels PRIVATE ${deept_thrust})
  if(DEEPT_THRUST STREQUAL "CUDA")
    get_target_property(kernel_sources thrust_kernels SOURCES)
    set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE CUDA)
  endif()
endif()

add_custom_target(programs)  # the examples, and the benchmarks that need no device

# deept_program(NAME [HEADER_ONLY] [AS_LIBRARY] [SOURCES file...] [THRUST_SOURCES file...] [LIBRARIES target...])
# HEADER_ONLY builds it as a user would, without the kernels above.
# THRUST_SOURCES are compiled for the Thrust backend's device system, if there is one.
function(deept_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "HEADER_ONLY;AS_LIBRARY" "" "SOURCES;LIBRARIES;THRUST_SOURCES")
  if(arg_AS_LIBRARY)
    add_library(${name} STATIC ${arg_SOURCES} ${arg_THRUST_SOURCES})
  else()
    add_executable(${name} ${arg_SOURCES} ${arg_THRUST_SOURCES})
  endif()
  target_link_libraries(${name} PRIVATE deept::deept ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  deept_apply_flags(${name})
  if(NOT arg_HEADER_ONLY)
    target_link_libraries(${name} PRIVATE eigen_kernels)
  endif()
  if(DEEPT_THRUST AND arg_THRUST_SOURCES)
    target_link_libraries(${name} PRIVATE ${deept_thrust})
    target_compile_definitions(${name} PRIVATE DEEPT_WITH_THRUST)
    if(DEEPT_THRUST STREQUAL "CUDA")
      set_source_files_properties(${arg_THRUST_SOURCES} PROPERTIES LANGUAGE CUDA)
    endif()
    if(NOT arg_HEADER_ONLY)
      target_link_libraries(${name} PRIVATE thrust_kernels)
    endif()
  endif()
endfunction()
