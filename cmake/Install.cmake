# What `cmake --install` and `cpack` give: the headers, the package, the manual, and the command if it is built.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package ${CMAKE_INSTALL_DATADIR}/cmake/deept)
configure_package_config_file(cmake/package/deeptConfig.cmake.in package/deeptConfig.cmake
  INSTALL_DESTINATION ${package} PATH_VARS CMAKE_INSTALL_INCLUDEDIR NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(package/deeptConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(DIRECTORY cmake/package/ ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package} FILES_MATCHING PATTERN *.cmake)
install(DIRECTORY include/deept TYPE INCLUDE)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/deept)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/deept)
if(TARGET deept)
  set_target_properties(deept PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)  # libraries in a conda environment, say
  install(TARGETS deept)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "^${PROJECT_SOURCE_DIR}/build[^/]*/" "_cache/" "__pycache__/")
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
