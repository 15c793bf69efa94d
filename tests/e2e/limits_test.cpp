// The limits on input, under a memory cap of 2 GiB.
#include "support/scenario.hpp"

namespace davit::test {
namespace {

Ran graph_of(const std::string& file) {
  return run({"prlimit", "--as=2147483648", davit_program(), "graph", "-f", file});
}

std::string repeated(const std::string& text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += replace_all(text, "#", std::to_string(i));
  return all;
}

TEST_SUITE_BEGIN("limits");

TEST_CASE("50,000 objects are ordered, and one more is refused") {
  const Folder folder;
  const std::string most = repeated(identity("ns", "a#") + custom("Widget", "ns/a#", "serviceAccountName: a#") +
                                        workload("ns/a#", {.pod = "serviceAccountName: a#"}),
                                    10'000);
  CHECK(graph_of(folder.write("most.yaml", most)).code == 0);
  CHECK(refused(graph_of(folder.write("more.yaml", most + config_map("last"))), {"more than 50000 objects"}));
}

TEST_CASE("more than 256 MiB is refused, also when it never ends") {
  const Folder folder;
  for (const char* name : {"app/a.yaml", "app/b.yaml"}) {
    std::filesystem::resize_file(folder.write(name, ""), std::size_t{130} << 20U);
  }
  CHECK(refused(graph_of(folder.path("app")), {"larger than 256 MiB"}));
  CHECK(refused(graph_of("/dev/zero"), {"larger than 256 MiB"}));
}

TEST_CASE("commands that print without end are each refused by name") {
  const Folder folder;
  std::string stack = "apiVersion: davit/v1\nkind: Stack\nname: platform\napps:\n";
  stack += repeated("- {name: app-#, command: [cat, /dev/zero]}\n", 7);
  stack += "- {name: app-7, command: [sh, -c, 'cat /dev/zero >&2']}\n";
  const Ran ran =
      run({"prlimit", "--as=2147483648", davit_program(), "graph", "-s", folder.write("stack.yaml", stack)});
  CHECK(refused(ran, {"app-0: ", "app-7: "}));
  CHECK(occurrences(ran.err, "printed more than 256 MiB") == 8);
}

TEST_CASE("input that is small as text but vast as values is refused") {
  const Folder folder;
  CHECK(refused(graph_of(folder.write("deep.yaml", "a: " + std::string(100'000, '[') + std::string(100'000, ']'))),
                {"nested more than 200"}));
  CHECK(refused(
      graph_of(folder.write("wide.json", "{\"a\": [" + repeated("{},{},{},{},{},{},{},{},{},{},", 3'000'000) + "{}]}")),
      {"values"}));
  CHECK(refused(graph_of(folder.write("many.yaml", repeated("a: b\n---\n", 3'000'000))), {"more than 50000"}));
  const std::string echoes =
      config_map("c#") + "a: &a [" + repeated("{},", 100) + "]\nb: [" + repeated("*a,", 20) + "]\n";
  CHECK(refused(graph_of(folder.write("echoes.yaml", repeated(echoes, 40'000))), {"values"}));
}

}  // namespace
}  // namespace davit::test
