# deept::onnx: the ONNX importer, on the ONNX project's protobuf classes.

# Only protobuf's own package knows which parts of Abseil a recent version needs. Debian ships none.
find_package(Protobuf QUIET CONFIG)
if(NOT Protobuf_FOUND)
  find_package(Protobuf QUIET MODULE)
endif()
# ONNX's own CMake package names files that Debian does not ship.
find_path(DEEPT_ONNX_INCLUDE onnx/onnx-ml.pb.h)
find_library(DEEPT_ONNX_LIBRARY onnx_proto)
find_package(ZLIB QUIET)
deept_list_missing(protobuf Protobuf_FOUND onnx-ml.pb.h DEEPT_ONNX_INCLUDE libonnx_proto DEEPT_ONNX_LIBRARY zlib ZLIB_FOUND)
if(deept_missing)
  return()
endif()

deept_add_library(onnx)
target_include_directories(${deept_target} SYSTEM INTERFACE ${DEEPT_ONNX_INCLUDE})
target_compile_definitions(${deept_target} INTERFACE ONNX_ML=1 ONNX_NAMESPACE=onnx)
target_link_libraries(${deept_target} INTERFACE deept::deept ${DEEPT_ONNX_LIBRARY} protobuf::libprotobuf ZLIB::ZLIB)
