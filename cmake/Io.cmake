# deept::io: the readers of models, vocabularies, data sets and properties.

find_path(DEEPT_XTENSOR_INCLUDE NAMES xtensor/xarray.hpp xtensor/containers/xarray.hpp REQUIRED)
find_path(DEEPT_JSON_INCLUDE nlohmann/json.hpp REQUIRED)
find_path(DEEPT_UTF8PROC_INCLUDE utf8proc.h REQUIRED)
find_library(DEEPT_UTF8PROC_LIBRARY utf8proc REQUIRED)
find_path(DEEPT_GMP_INCLUDE gmpxx.h REQUIRED)
find_library(DEEPT_GMP_LIBRARY gmp REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PNG REQUIRED)

add_library(deept_io INTERFACE)
add_library(deept::io ALIAS deept_io)
target_include_directories(deept_io SYSTEM INTERFACE ${DEEPT_XTENSOR_INCLUDE} ${DEEPT_JSON_INCLUDE}
                                                     ${DEEPT_UTF8PROC_INCLUDE} ${DEEPT_GMP_INCLUDE})
target_link_libraries(deept_io INTERFACE deept::deept ${DEEPT_UTF8PROC_LIBRARY} ${DEEPT_GMP_LIBRARY} PNG::PNG ZLIB::ZLIB)
