# deept::io: the readers of models, vocabularies, data sets and properties.

find_path(DEEPT_XTENSOR_INCLUDE NAMES xtensor/containers/xarray.hpp xtensor/xarray.hpp)
find_path(DEEPT_JSON_INCLUDE nlohmann/json.hpp)
find_path(DEEPT_UTF8PROC_INCLUDE utf8proc.h)
find_library(DEEPT_UTF8PROC_LIBRARY utf8proc)
find_path(DEEPT_GMP_INCLUDE gmpxx.h)
find_library(DEEPT_GMP_LIBRARY gmp)
find_package(ZLIB QUIET)
find_package(PNG QUIET)
deept_list_missing(xtensor DEEPT_XTENSOR_INCLUDE nlohmann-json DEEPT_JSON_INCLUDE utf8proc.h DEEPT_UTF8PROC_INCLUDE
  libutf8proc DEEPT_UTF8PROC_LIBRARY gmpxx.h DEEPT_GMP_INCLUDE libgmp DEEPT_GMP_LIBRARY zlib ZLIB_FOUND libpng PNG_FOUND)
if(deept_missing)
  return()
endif()

deept_add_library(io)
target_include_directories(${deept_target} SYSTEM INTERFACE
  ${DEEPT_XTENSOR_INCLUDE} ${DEEPT_JSON_INCLUDE} ${DEEPT_UTF8PROC_INCLUDE} ${DEEPT_GMP_INCLUDE})
target_link_libraries(${deept_target} INTERFACE
  deept::deept ${DEEPT_UTF8PROC_LIBRARY} ${DEEPT_GMP_LIBRARY} PNG::PNG ZLIB::ZLIB)
