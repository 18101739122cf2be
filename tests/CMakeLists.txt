find_package(Catch2 REQUIRED)  # version 2 or 3
add_library(test_main OBJECT support/main.cpp support/hunt.cpp)
target_include_directories(test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
find_path(DEEPT_MPFR_INCLUDE mpfr.h REQUIRED)
find_library(DEEPT_MPFR_LIBRARY mpfr REQUIRED)
find_library(DEEPT_GMP_LIBRARY gmp REQUIRED)
target_include_directories(test_main SYSTEM PUBLIC ${DEEPT_MPFR_INCLUDE})
target_link_libraries(test_main PUBLIC deept::deept Catch2::Catch2 ${DEEPT_MPFR_LIBRARY} ${DEEPT_GMP_LIBRARY})
deept_apply_flags(test_main)
set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
if(DEEPT_THRUST STREQUAL "CUDA")
  target_link_libraries(test_main PUBLIC CUDA::cudart_static)
  target_compile_definitions(test_main PRIVATE DEEPT_WITH_CUDA)
endif()
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "-fsanitize=address")
  target_compile_definitions(test_main PUBLIC DEEPT_SANITIZED)
  set_property(SOURCE support/main.cpp APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=undefined)  # nearly all Catch2's
  # With a check at each use of a pointer, the tests take minutes longer to compile. The kernels keep them all.
  # Calling ASan's checks, instead of inlining them, shortens that further.
  target_compile_options(test_main INTERFACE -fno-sanitize=alignment,null,object-size,pointer-overflow,vptr
    $<$<CXX_COMPILER_ID:Clang>:-fsanitize-address-outline-instrumentation>)
endif()

option(DEEPT_SPLIT_TESTS "Compile each folder of tests alone, which is quicker with many cores" OFF)

# Compiles the test files in some folders as one source, since instantiating the library takes most of the time.
function(deept_tests name kind)
  foreach(folder IN LISTS ARGN)
    file(GLOB files CONFIGURE_DEPENDS ${folder}/*.cpp)
    list(APPEND all_files ${files})
    if(DEEPT_SPLIT_TESTS)
      deept_gather(${name}_${folder} ${files})
      list(APPEND sources ${${name}_${folder}})
    endif()
  endforeach()
  if(NOT DEEPT_SPLIT_TESTS)
    deept_gather(${name} ${all_files})
    set(sources ${${name}})
  endif()
  deept_program(${name} ${kind} ${sources} LIBRARIES test_main)
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
  add_test(NAME ${name} COMMAND ${name})
  # One test asks for too much memory. Recording a long stack at each allocation takes a seventh of the run.
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT_MODIFICATION ASAN_OPTIONS=set:allocator_may_return_null=1:malloc_context_size=2)
endfunction()

set(numeric backend domain backward transformers graph networks verify)
deept_tests(eigen_tests SOURCES ${numeric} mondeq property)  # those two mostly run on the host
if(DEEPT_THRUST)
  deept_tests(thrust_tests THRUST_SOURCES ${numeric})
  # The tests' kernels are too small to be worth waking a second thread for.
  set_tests_properties(thrust_tests PROPERTIES COST 3 ENVIRONMENT "OMP_NUM_THREADS=1")
endif()

if(DEEPT_THRUST STREQUAL "CUDA")
  foreach(mark IN ITEMS "" DEEPT_HD)
    deept_program(relaxation_${mark} AS_LIBRARY HEADER_ONLY THRUST_SOURCES cuda/relaxation.cpp)
    target_compile_definitions(relaxation_${mark} PRIVATE MARK=${mark})
    set_target_properties(relaxation_${mark} PROPERTIES EXCLUDE_FROM_ALL ON)
  endforeach()
  set(build ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target)
  add_test(NAME cuda_takes_a_marked_relaxation COMMAND ${build} relaxation_DEEPT_HD)
  add_test(NAME cuda_refuses_an_unmarked_relaxation COMMAND ${build} relaxation_)
  set_tests_properties(cuda_refuses_an_unmarked_relaxation PROPERTIES
    PASS_REGULAR_EXPRESSION "error[^\n]*calling a __host__ function")
endif()

if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_CXX_FLAGS_RELEASE MATCHES "-fsanitize")
  # The checking device defines what this sanitizer calls at each load and store, so there is no runtime to link.
  add_library(checking_device OBJECT device/machine/checking_device.cpp)
  target_link_libraries(checking_device PRIVATE deept::deept)
  deept_apply_flags(checking_device)
  target_compile_options(checking_device PRIVATE -O2)
  deept_tests(device_tests SOURCES device)
  target_link_libraries(device_tests PRIVATE checking_device)
  target_compile_options(device_tests PRIVATE -fsanitize=kernel-address --param=asan-instrumentation-with-call-threshold=0)
  set_tests_properties(device_tests PROPERTIES ENVIRONMENT OMP_NUM_THREADS=1)
else()
  message(STATUS "deept: skipped the checking device, which needs g++ on Linux and no other sanitizer")
endif()

set(DEEPT_ONE_TEST "" CACHE FILEPATH "A test file for the target one_test, which compiles only what that file uses")
if(DEEPT_ONE_TEST)
  deept_program(one_test HEADER_ONLY SOURCES ${DEEPT_ONE_TEST}
    LIBRARIES test_main $<TARGET_NAME_IF_EXISTS:deept::io> $<TARGET_NAME_IF_EXISTS:deept::onnx>)
  target_compile_definitions(one_test PRIVATE DEEPT_ONNX_MODELS="${CMAKE_CURRENT_BINARY_DIR}/onnx_models")
endif()

if(DEEPT_IO)
  deept_tests(io_tests "HEADER_ONLY;SOURCES" io)
  target_link_libraries(io_tests PRIVATE deept::io)
  target_compile_options(io_tests PRIVATE -O0)
endif()

if(TARGET deept::onnx)
  set(onnx_models ${CMAKE_CURRENT_BINARY_DIR}/onnx_models)
  file(REMOVE_RECURSE ${onnx_models})
  file(ARCHIVE_EXTRACT INPUT ${CMAKE_CURRENT_SOURCE_DIR}/onnx/models.tar.gz DESTINATION ${onnx_models})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS onnx/models.tar.gz)
  # A library of its own, since the kernels would force deept's headers in first.
  add_library(protobuf_first OBJECT support/protobuf_first.cpp)
  target_link_libraries(protobuf_first PRIVATE deept::onnx)
  deept_apply_flags(protobuf_first)
  target_compile_options(protobuf_first PRIVATE -O0)
  deept_tests(onnx_tests SOURCES onnx)
  target_link_libraries(onnx_tests PRIVATE deept::onnx protobuf_first)
  target_compile_definitions(onnx_tests PRIVATE DEEPT_ONNX_MODELS="${onnx_models}")
  target_compile_options(onnx_tests PRIVATE -O0)
else()
  message(STATUS "deept: skipped the ONNX tests")
endif()

find_package(Python3 3.9 REQUIRED)
add_test(NAME header_tests COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/headers.py ${CMAKE_CXX_COMPILER})
if(TARGET deept)
  add_test(NAME cli_tests COMMAND Python3::Interpreter -B -m unittest discover -v -s ${CMAKE_CURRENT_SOURCE_DIR}/cli)
  set(build_has DEEPT_THRUST=${DEEPT_THRUST} DEEPT_ONNX=$<TARGET_EXISTS:deept::onnx> DEEPT_MPI=$<BOOL:${DEEPT_MPI}>)
  set_tests_properties(cli_tests PROPERTIES COST 2 ENVIRONMENT "DEEPT=$<TARGET_FILE:deept>;${build_has}")
  if(DEEPT_INSTALL)
    add_test(NAME downstream_tests
      COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/downstream/test_downstream.py ${PROJECT_BINARY_DIR})
    set_tests_properties(downstream_tests PROPERTIES COST 1  # higher costs start first, so short tests fill the end
      ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH};${build_has}")
  endif()
endif()
