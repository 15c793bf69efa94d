// Holds the #include lines of lib/ to the table in docs/architecture.md.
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

TEST_CASE("each module includes only what the architecture allows, and the library neither prints nor reads input") {
  const auto modules = documented_modules();
  for (const auto& entry : fs::recursive_directory_iterator("lib")) {
    if (!entry.is_regular_file() || entry.path().parent_path() == "lib") continue;
    const Module& module = modules.at(entry.path().parent_path().filename().string());
    for (const std::string& include : includes_of(entry.path())) {
      CAPTURE(entry.path().string() + ": " + include);
      if (include.starts_with('"')) CHECK(module.may_include.contains(include.substr(1, include.find('/') - 1)));
      CHECK_FALSE(is_among(include, {"<iostream>", "<regex>"}));
      if (module.pure) {
        CHECK_FALSE(is_among(include, {"<fstream>", "<filesystem>", "<cstdio>", "<unistd.h>", "<thread>"}));
      }
    }
  }
}

TEST_CASE("curl, yaml-cpp and CLI11 each appear in one file") {
  std::map<std::string, std::set<fs::path>> users;
  for (const char* root : {"lib", "cli"}) {
    for (const auto& entry : fs::recursive_directory_iterator(root)) {
      if (!entry.is_regular_file()) continue;
      for (const std::string& include : includes_of(entry.path())) {
        users[include.substr(0, include.find('/'))].insert(entry.path());
      }
    }
  }
  for (const char* library : {"<curl", "<yaml-cpp", "<CLI"}) CHECK(users[library].size() == 1);
}

}  // namespace
}  // namespace davit::test
