// Runs the chosen tests, and fails if that is none: a mistyped filter must not pass.
#define DOCTEST_CONFIG_IMPLEMENT
#include <csignal>
#include <iostream>

#include <doctest/doctest.h>

namespace {

unsigned tests_run = 0;

struct Counter : doctest::ConsoleReporter {
  using ConsoleReporter::ConsoleReporter;
  void test_case_start(const doctest::TestCaseData& test) override {
    ++tests_run;
    ConsoleReporter::test_case_start(test);
  }
};

}  // namespace

REGISTER_REPORTER("counting", 0, Counter);

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  doctest::Context context;
  context.addFilter("reporters", "counting");
  context.applyCommandLine(argc, argv);
  const int result = context.run();
  if (tests_run > 0 || context.shouldExit()) return result;
  std::cerr << "no test matches\n";
  return 1;
}
