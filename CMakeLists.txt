cmake_minimum_required(VERSION 3.21)
project(walfault VERSION 0.2.0 LANGUAGES C)

option(WALFAULT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(WALFAULT_TESTS "Build the Check suites" OFF)
option(WALFAULT_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE WALFAULT_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla)
if(WALFAULT_WERROR)
  add_compile_options(-Werror)
endif()
if(WALFAULT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(PkgConfig REQUIRED)
set(glib_minimum 2.68)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=${glib_minimum})
# The compiler then warns of every use of a later GLib.
string(REPLACE "." "_" glib_macro GLIB_VERSION_${glib_minimum})
add_compile_definitions(GLIB_VERSION_MIN_REQUIRED=${glib_macro}
                        GLIB_VERSION_MAX_ALLOWED=${glib_macro})
pkg_check_modules(LIBEVENT REQUIRED IMPORTED_TARGET libevent_core>=2.1 libevent_extra>=2.1)
pkg_check_modules(OPENSSL REQUIRED IMPORTED_TARGET openssl>=1.1.1)
pkg_check_modules(PCAP REQUIRED IMPORTED_TARGET libpcap>=1.9)
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c>=1.3)
pkg_check_modules(LIBPQ REQUIRED IMPORTED_TARGET libpq>=14)
pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp>=2.5)
pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl>=2.1)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)

# Each layer is a static library of its folder's sources, and links only the layers below it.
function(add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC PkgConfig::GLIB ${ARGN})
endfunction()

add_layer(base PkgConfig::LIBEVENT)
add_layer(decoder PkgConfig::YAJL PkgConfig::PROTOBUF_C m)
add_layer(proxy base decoder PkgConfig::OPENSSL PkgConfig::PCAP)
add_layer(harness proxy PkgConfig::LIBPQ PkgConfig::SECCOMP PkgConfig::YAML PkgConfig::ZLIB)

include(cmake/generated.cmake)
add_protobuf_sources(decoder)
embed_text(harness/report/html/page.css)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(walfault ${cli_sources})
# Whole, so that a function which two files define is an error.
target_link_libraries(walfault PRIVATE -Wl,--whole-archive harness proxy decoder base
                      -Wl,--no-whole-archive)

include(cmake/install.cmake)
add_subdirectory(bench EXCLUDE_FROM_ALL)

if(WALFAULT_TESTS)
  add_subdirectory(tests)
  add_subdirectory(examples/c)
endif()
