# deept::onnx: the ONNX importer, on the ONNX project's protobuf classes. With AUTO it is left out if they are missing.

if(NOT DEEPT_ONNX STREQUAL "AUTO")
  set(deept_onnx_required REQUIRED)
endif()
find_package(Protobuf QUIET ${deept_onnx_required})
# ONNX's own CMake package names files that Debian does not ship.
find_path(DEEPT_ONNX_INCLUDE onnx/onnx-ml.pb.h ${deept_onnx_required})
find_library(DEEPT_ONNX_LIBRARY onnx_proto ${deept_onnx_required})
if(NOT Protobuf_FOUND OR NOT DEEPT_ONNX_INCLUDE OR NOT DEEPT_ONNX_LIBRARY)
  message(STATUS "deept: ONNX or protobuf is missing, so .onnx models cannot be read")
  return()
endif()
find_package(ZLIB REQUIRED)

add_library(deept_onnx INTERFACE)
add_library(deept::onnx ALIAS deept_onnx)
target_include_directories(deept_onnx SYSTEM INTERFACE ${DEEPT_ONNX_INCLUDE})
target_compile_definitions(deept_onnx INTERFACE ONNX_ML=1 ONNX_NAMESPACE=onnx DEEPT_WITH_ONNX)
target_link_libraries(deept_onnx INTERFACE deept::deept ${DEEPT_ONNX_LIBRARY} protobuf::libprotobuf ZLIB::ZLIB)
