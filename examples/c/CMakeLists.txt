# Builds the examples with the tests, for the sanitizers and clang-tidy. The Makefile is for users.
pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl)

add_library(example_pgoutput STATIC pgoutput.c json.c)
target_link_libraries(example_pgoutput PUBLIC PkgConfig::GLIB PkgConfig::LIBPQ PkgConfig::YAJL)

foreach(program to_stdout to_file to_http to_postgres ack_first)
  add_executable(${program} ${program}.c)
  target_link_libraries(${program} PRIVATE example_pgoutput)
endforeach()
target_link_libraries(to_http PRIVATE PkgConfig::CURL)
