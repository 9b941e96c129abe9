# The targets go into the Check suite here, and into the libFuzzer program that ci/fuzz builds.
file(GLOB targets CONFIGURE_DEPENDS targets/*.c)
add_library(fuzz_targets OBJECT seeds.c target.c ${targets})
target_link_libraries(fuzz_targets PUBLIC test_support)
target_link_libraries(fuzz_test_seeded PRIVATE fuzz_targets)

add_executable(fuzz EXCLUDE_FROM_ALL libfuzzer.c)
target_link_libraries(fuzz PRIVATE fuzz_targets)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
