// Holds the #include lines of lib/ and cli/ to the table in docs/architecture.md.
#include <set>

#include "base/text.hpp"
#include "source/files.hpp"
#include "support/process.hpp"

namespace davit::test {
namespace {

namespace fs = std::filesystem;

struct Module {
  std::set<std::string> may_include;
  bool pure = false;
};

// A module may include those that its row names, and all that they may.
std::map<std::string, Module> documented_modules() {
  std::map<std::string, Module> modules;
  for (const std::string& line : split(source::read_file("docs/architecture.md"), '\n')) {
    const Words cells = split(replace_all(line, "`", ""), '|');
    if (cells.size() != 6 || !line.starts_with("| `")) continue;
    Module module{{std::string(trim(cells[1]))}, trim(cells[4]) == "no"};
    for (const std::string& name : words(replace_all(cells[3], ",", " "))) {
      module.may_include.insert(modules.at(name).may_include.begin(), modules.at(name).may_include.end());
    }
    modules[std::string(trim(cells[1]))] = module;
  }
  return modules;
}

Words includes_of(const fs::path& file) {
  Words found;
  for (const std::string& line : split(source::read_file(file), '\n')) {
    if (line.starts_with("#include ")) found.push_back(line.substr(9));
  }
  return found;
}

// Each file of lib/ and cli/ with its module, which is the first folder below those. main.cpp is one of the commands.
std::map<fs::path, std::string> source_files() {
  std::map<fs::path, std::string> files{{"cli/main.cpp", "commands"}};
  for (const char* root : {"lib", "cli"}) {
    for (const auto& entry : fs::recursive_directory_iterator(root)) {
      const std::string extension = entry.path().extension().string();
      if (is_among(extension, {".cpp", ".hpp"})) files.try_emplace(entry.path(), *std::next(entry.path().begin()));
    }
  }
  return files;
}

TEST_CASE("each module includes only what the architecture allows, and the library neither prints nor reads input") {
  const auto modules = documented_modules();
  for (const auto& [file, name] : source_files()) {
    const Module& module = modules.at(name);
    const bool of_cli = *file.begin() == "cli";
    for (const std::string& include : includes_of(file)) {
      CAPTURE(file.string() + ": " + include);
      const std::string included = include.substr(1, include.find('/') - 1);
      if (include.starts_with('"') && include != "\"scripts.hpp\"") CHECK(module.may_include.contains(included));
      if (included == "compat") CHECK((of_cli || is_among(name, {"compat", "deploy", "migrate"})));
      CHECK(include != "<regex>");
      if (!of_cli) CHECK(include != "<iostream>");
      if (module.pure)
        CHECK_FALSE(is_among(include, {"<fstream>", "<filesystem>", "<cstdio>", "<unistd.h>", "<thread>"}));
    }
  }
}

TEST_CASE("compat only fills in what the planner reads, and never calls it") {
  for (const auto& [file, name] : source_files()) {
    for (const std::string& include : name == "compat" ? includes_of(file) : Words{}) {
      CAPTURE(file.string() + ": " + include);
      CHECK_FALSE(is_among(include, {"\"plan/classify.hpp\"", "\"plan/build_plan.hpp\"", "\"plan/step_order.hpp\""}));
    }
  }
}

TEST_CASE("libyaml, yaml-cpp and CLI11 each appear in one file, and curl in one module") {
  std::map<std::string, std::set<fs::path>> users;
  for (const auto& [file, name] : source_files()) {
    for (const std::string& include : includes_of(file))
      users[include.substr(0, include.find_first_of("/."))].insert(file);
  }
  for (const char* library : {"<yaml", "<yaml-cpp", "<CLI"}) CHECK(users[library].size() == 1);
  CHECK(users["<curl"] == std::set<fs::path>{"lib/http/transport.cpp", "lib/http/url.cpp"});
}

}  // namespace
}  // namespace davit::test
