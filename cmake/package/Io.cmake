# deept::io: the readers of models, vocabularies, data sets and properties.

find_path(DEEPT_XTENSOR_INCLUDE NAMES xtensor/containers/xarray.hpp xtensor/xarray.hpp)
find_path(DEEPT_JSON_INCLUDE nlohmann/json.hpp)
find_path(DEEPT_UTF8PROC_INCLUDE utf8proc.h)
find_library(DEEPT_UTF8PROC_LIBRARY utf8proc)
find_path(DEEPT_PCRE2_INCLUDE pcre2.h)
find_library(DEEPT_PCRE2_LIBRARY pcre2-8)
find_path(DEEPT_GMP_INCLUDE gmp.h)
find_library(DEEPT_GMP_LIBRARY gmp)
find_package(ZLIB QUIET)
find_package(PNG QUIET)
find_package(JPEG QUIET)
find_package(Iconv QUIET)
find_path(DEEPT_CSV_INCLUDE csv.h)
find_library(DEEPT_CSV_LIBRARY csv)
find_path(DEEPT_ZIP_INCLUDE zip.h)  # Debian's libzip-config.cmake needs the package's programs too
find_library(DEEPT_ZIP_LIBRARY zip)
deept_list_missing(xtensor DEEPT_XTENSOR_INCLUDE nlohmann-json DEEPT_JSON_INCLUDE utf8proc.h DEEPT_UTF8PROC_INCLUDE
  libutf8proc DEEPT_UTF8PROC_LIBRARY gmp.h DEEPT_GMP_INCLUDE libgmp DEEPT_GMP_LIBRARY zlib ZLIB_FOUND libpng PNG_FOUND
  libjpeg JPEG_FOUND iconv Iconv_FOUND csv.h DEEPT_CSV_INCLUDE libcsv DEEPT_CSV_LIBRARY zip.h DEEPT_ZIP_INCLUDE
  libzip DEEPT_ZIP_LIBRARY pcre2.h DEEPT_PCRE2_INCLUDE libpcre2-8 DEEPT_PCRE2_LIBRARY)
if(deept_missing)
  return()
endif()

deept_add_library(io)
target_include_directories(${deept_target} SYSTEM INTERFACE
  ${DEEPT_XTENSOR_INCLUDE} ${DEEPT_JSON_INCLUDE} ${DEEPT_UTF8PROC_INCLUDE} ${DEEPT_GMP_INCLUDE} ${DEEPT_CSV_INCLUDE}
  ${DEEPT_ZIP_INCLUDE} ${DEEPT_PCRE2_INCLUDE})
target_link_libraries(${deept_target} INTERFACE
  deept::deept ${DEEPT_UTF8PROC_LIBRARY} ${DEEPT_GMP_LIBRARY} ${DEEPT_CSV_LIBRARY} ${DEEPT_ZIP_LIBRARY} PNG::PNG
  JPEG::JPEG Iconv::Iconv ZLIB::ZLIB ${DEEPT_PCRE2_LIBRARY})
