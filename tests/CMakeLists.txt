find_package(doctest 2.4 REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(davit_test_support STATIC ${support_sources})
set_source_files_properties(support/main.cpp support/reads.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(davit_test_support PUBLIC .)
target_link_libraries(davit_test_support PUBLIC davit_lib doctest::doctest PRIVATE PkgConfig::HTTPLIB)
target_compile_definitions(davit_test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
# Tests spend their time waiting for the cluster, so optimising them would only slow the build.
target_compile_options(davit_test_support PUBLIC -O0)
# Without the checkout's path in __FILE__, ccache can serve the tests to a checkout in another folder.
target_compile_options(davit_test_support PUBLIC "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")

function(davit_tests name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE davit_test_support)
  set_target_properties(${name} PROPERTIES UNITY_BUILD_BATCH_SIZE 12)
endfunction()

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
davit_tests(unit_tests ${unit_sources})
file(GLOB e2e_sources CONFIGURE_DEPENDS e2e/*.cpp)
davit_tests(e2e_tests ${e2e_sources})
add_dependencies(e2e_tests davit)
file(GLOB thread_sources CONFIGURE_DEPENDS threads/*.cpp)
davit_tests(thread_tests ${thread_sources})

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
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "CONFIGURATIONS" "COMMAND;ENVIRONMENT")
  add_test(NAME ${name} COMMAND ${arg_COMMAND} CONFIGURATIONS ${arg_CONFIGURATIONS} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "PYTHONDONTWRITEBYTECODE=1;${arg_ENVIRONMENT}"
                                          SKIP_REGULAR_EXPRESSION "skipped: (DAVIT_TEST_DATA is not set|a renderer is not installed)")
endfunction()

davit_test(unit COMMAND unit_tests)
davit_test(threads COMMAND thread_tests)
davit_test(demo COMMAND tests/demo_test.sh ${PROJECT_BINARY_DIR})
davit_test(tutorial COMMAND tests/tutorial_test.sh ${PROJECT_BINARY_DIR})
davit_test(package COMMAND tests/package_test.sh ${PROJECT_BINARY_DIR})
davit_test(cluster-downloads COMMAND Python3::Interpreter tests/cluster/binaries_test.py)

# Each file of e2e/ is a suite. Those joined by + run on one control plane, one after another in alphabetical order.
# docs/testing.md says which may. A suite that is not named here gets a control plane of its own.
set(groups
  accounts+children+command_line+connecting
  charts+encrypted
  from_helm+random_values
  drift_property+drift+keeping
  from_kapp+history+kapp_annotations
  guard+terminal+versions
  hooks+impact+validation
  others+ownership+permissions+plan
  output+readiness+webhooks+yaml
  real_health+real_kapp+real_typos+real_versions
  refusals+secrets+silence
  fixtures+patches+previews+release
  stack_history+stacks+stages
  pods+upgrade_kills+upgrades
)
string(REPLACE "+" ";" grouped "${groups}")
list(TRANSFORM e2e_sources REPLACE ".*/(.*)_test.cpp" "\\1" OUTPUT_VARIABLE alone)
foreach(suite IN LISTS grouped)
  if(NOT suite IN_LIST alone)
    message(FATAL_ERROR "The suite ${suite} does not exist, or is in two groups")
  endif()
  list(REMOVE_ITEM alone ${suite})
endforeach()

function(e2e_test group suffix)
  string(REGEX REPLACE "([^+]+)" "*e2e/\\1_test.cpp" files ${group})
  string(REPLACE "+" "," files ${files})
  davit_test(e2e-${group}${suffix} COMMAND e2e_tests --source-file=${files} ${ARGN})
endfunction()

foreach(group IN LISTS groups alone)
  e2e_test(${group} "")
endforeach()

# These suites take other paths on the oldest supported Kubernetes.
foreach(group connecting+versions real_versions)
  e2e_test(${group} -1.23 ENVIRONMENT DAVIT_KUBE_VERSION=1.23.6 DAVIT_KUBE_BIN=)
endforeach()

# These suites run Helm, of which there are two major versions. The older gets a sample of the comparisons with Helm.
foreach(group charts+encrypted from_helm+random_values helm_oracle real_charts release)
  e2e_test(${group} -helm3 ENVIRONMENT DAVIT_TEST_HELM=3 DAVIT_CHART_SEEDS=1 DAVIT_CHART=grafana)
endforeach()

# `ctest -C sanitizers` adds these, which run what .ci/run has built with the presets `sanitize` and `threads`.
set(builds ${PROJECT_SOURCE_DIR}/build)
davit_test(unit-asan CONFIGURATIONS sanitizers COMMAND ${builds}/sanitize/bin/unit_tests)
davit_test(threads-tsan CONFIGURATIONS sanitizers COMMAND ${builds}/threads/bin/thread_tests)
foreach(group locking order waiting)
  e2e_test(${group} -asan CONFIGURATIONS sanitizers ENVIRONMENT DAVIT_TEST_PROGRAM=${builds}/sanitize/bin/davit)
  set_tests_properties(e2e-${group} PROPERTIES LABELS has-sanitized-twin)
endforeach()

# For its time limit, .ci/run needs --all for these. Most repeat other tests with more inputs, or other tools.
set_tests_properties(e2e-real e2e-real_rbac e2e-real_checks e2e-real_versions-1.23 e2e-limits package
  e2e-charts+encrypted-helm3 e2e-from_helm+random_values-helm3 e2e-real_charts-helm3 unit-asan threads-tsan
  PROPERTIES LABELS exhaustive)

# The longest start first.
list(TRANSFORM groups PREPEND e2e- OUTPUT_VARIABLE long)
set_tests_properties(${long} e2e-frugality e2e-helmfile e2e-faults e2e-stack_model e2e-stack_safety e2e-doctor e2e-doctor_fix e2e-waiting e2e-waiting-asan
  e2e-locking-asan e2e-connecting+versions-1.23 PROPERTIES COST 500)
set_tests_properties(e2e-real_charts e2e-real_charts-helm3 e2e-helm_oracle e2e-helm_oracle-helm3 e2e-charts+encrypted-helm3
  e2e-from_helm+random_values-helm3 PROPERTIES COST 700)
set_tests_properties(e2e-stack_history+stacks+stages e2e-pods+upgrade_kills+upgrades e2e-flags
  e2e-real e2e-real_checks e2e-real_rbac e2e-order e2e-order-asan PROPERTIES COST 1000)
