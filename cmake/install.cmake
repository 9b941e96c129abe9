# What `cmake --install` and CPack give. The program finds its files relative to itself.
include(GNUInstallDirs)

set(data_dir ${CMAKE_INSTALL_DATADIR}/walfault)
file(RELATIVE_PATH data_from_bin ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_DATADIR}/walfault)
set_source_files_properties(harness/suite_load.c PROPERTIES COMPILE_DEFINITIONS
                            WALFAULT_DATA_FROM_BIN="${data_from_bin}")
if(NOT PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scenarios ${PROJECT_BINARY_DIR}/scenarios SYMBOLIC)
endif()

install(TARGETS walfault)
install(DIRECTORY scenarios DESTINATION ${data_dir} USE_SOURCE_PERMISSIONS)
