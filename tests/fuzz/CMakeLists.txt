# A project of its own, since it needs Clang. `run` builds it.
cmake_minimum_required(VERSION 3.22)
project(deept_fuzz LANGUAGES CXX)

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_DISABLE_FIND_PACKAGE_OpenMP ON)
set(DEEPT_IO ON CACHE BOOL "")
set(DEEPT_ONNX ON CACHE STRING "")
add_subdirectory(../.. deept)

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
function(deept_fuzzer name source library)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE ..)
  target_link_libraries(${name} PRIVATE ${library})
  target_compile_definitions(${name} PRIVATE _GLIBCXX_ASSERTIONS)
  target_compile_options(${name} PRIVATE -Wall -Wextra -gline-tables-only ${sanitizers})
  target_link_options(${name} PRIVATE ${sanitizers})
endfunction()

deept_fuzzer(fuzz fuzz.cpp deept::io)
deept_fuzzer(fuzz_onnx onnx.cpp deept::onnx)
