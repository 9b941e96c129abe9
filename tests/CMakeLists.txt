# Each test_*.c below this folder is one Check suite, and one program in the same place under the
# build folder. Everything in support/ is there for all of them.
pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check>=0.15)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC harness PkgConfig::CHECK)
target_compile_definitions(test_support PUBLIC TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

file(GLOB_RECURSE suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  cmake_path(GET suite STEM name)
  string(MAKE_C_IDENTIFIER "${folder}_${name}" target)
  add_executable(${target} ${suite})
  target_link_libraries(${target} PRIVATE test_support)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${folder})
endforeach()

add_subdirectory(fuzz)
