find_package(doctest 2.4 REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

add_library(davit_test_support STATIC support/main.cpp support/process.cpp support/manifests.cpp)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(davit_test_support PUBLIC .)
target_link_libraries(davit_test_support PUBLIC davit_lib doctest::doctest)
target_compile_definitions(davit_test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
# Tests spend their time waiting for the cluster, so optimising them would only slow the build.
target_compile_options(davit_test_support PUBLIC -O0)

function(davit_tests name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE davit_test_support)
  set_target_properties(${name} PROPERTIES UNITY_BUILD_BATCH_SIZE 12)
endfunction()

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
davit_tests(unit_tests ${unit_sources})
file(GLOB e2e_sources CONFIGURE_DEPENDS e2e/*.cpp)
davit_tests(e2e_tests ${e2e_sources} support/cluster.cpp support/scenario.cpp)
add_dependencies(e2e_tests davit)

# Without libFuzzer the targets are only compiled, which keeps them from going stale.
if(DAVIT_FUZZ)
  add_executable(fuzz_targets fuzz/targets.cpp)
  target_link_options(fuzz_targets PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzz_targets OBJECT fuzz/targets.cpp)
endif()
target_link_libraries(fuzz_targets PRIVATE davit_lib)

# Tests start in the source folder, and find davit beside themselves.
function(davit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;ENVIRONMENT")
  add_test(NAME ${name} COMMAND ${arg_COMMAND} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "PYTHONDONTWRITEBYTECODE=1;${arg_ENVIRONMENT}"
                                          SKIP_REGULAR_EXPRESSION "skipped: (DAVIT_TEST_DATA is not set|helm is not installed)")
endfunction()

davit_test(unit COMMAND unit_tests)
davit_test(demo COMMAND tests/demo_test.sh ${PROJECT_BINARY_DIR})
davit_test(package COMMAND tests/package_test.sh ${PROJECT_BINARY_DIR})
davit_test(cluster-downloads COMMAND Python3::Interpreter tests/cluster/binaries_test.py)

# Each file of e2e/ is a suite of the same name, with a control plane of its own.
foreach(source IN LISTS e2e_sources)
  get_filename_component(suite ${source} NAME_WE)
  string(REPLACE "_test" "" suite ${suite})
  davit_test(e2e-${suite} COMMAND e2e_tests --test-suite=${suite})
endforeach()

# The longest start first.
set_tests_properties(e2e-real e2e-real_rbac PROPERTIES COST 1000)

# These suites take other paths on the oldest supported Kubernetes.
foreach(suite versions connecting real_versions)
  davit_test(e2e-${suite}-1.23 COMMAND e2e_tests --test-suite=${suite} ENVIRONMENT DAVIT_KUBE_VERSION=1.23.6 DAVIT_KUBE_BIN=)
endforeach()
