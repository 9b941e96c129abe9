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

add_custom_command(TARGET walfault POST_BUILD BYPRODUCTS scenario.schema.json
                   COMMAND walfault run --schema > scenario.schema.json)

install(TARGETS walfault)
install(FILES ${PROJECT_BINARY_DIR}/scenario.schema.json DESTINATION ${data_dir})
install(DIRECTORY scenarios DESTINATION ${data_dir} USE_SOURCE_PERMISSIONS)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/docs)
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(FILES packaging/completion.bash RENAME walfault
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES packaging/completion.zsh RENAME _walfault
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)

# The manual page takes its options from --help, so the two cannot disagree.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(
    OUTPUT walfault.1
    COMMAND ${PROJECT_SOURCE_DIR}/packaging/make-manual $<TARGET_FILE:walfault> walfault.1
    DEPENDS walfault packaging/make-manual packaging/walfault.1.in
    VERBATIM)
  add_custom_target(manual ALL DEPENDS walfault.1)
  install(FILES ${PROJECT_BINARY_DIR}/walfault.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The walfault project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "test harness and proxy for PostgreSQL logical replication")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "walfault checks that a change-data-capture consumer loses and repeats nothing
when things fail, runs scripted fault scenarios against real servers, injects
faults into live replication connections, and decodes slots and captures.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "postgresql (>= 14)")
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/debian.cmake)
include(CPack)
