#include "helmfile/evaluation.hpp"

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "manifest/yaml_writer.hpp"
#include "source/files.hpp"

namespace davit::helmfile {
namespace {

namespace fs = std::filesystem;

// A template reads paths from its own folder. So davit's files have to stand beside the user's, whose folders are not
// davit's to write. This is a tree of links to those, in memory, in which only the wanted folders are real.
class LinkedFolders {
 public:
  explicit LinkedFolders(const std::set<fs::path>& wanted) {
    std::set<fs::path> real{"/"};
    for (fs::path folder : wanted) {
      while (real.insert(folder).second) folder = folder.parent_path();
    }
    std::error_code ignored;
    for (const fs::path& folder : real) fs::create_directories(place_of(folder), ignored);
    for (const fs::path& folder : real) {
      for (const fs::directory_entry& each : fs::directory_iterator(folder, ignored)) {
        if (!real.contains(each.path())) fs::create_symlink(each.path(), place_of(each.path()), ignored);
      }
    }
  }

  [[nodiscard]] const fs::path& scratch() const { return folder_.path(); }
  [[nodiscard]] fs::path place_of(const fs::path& path) const { return scratch() / "links" / path.relative_path(); }

  // Returns its path.
  std::string add_file(const fs::path& folder, std::string_view suffix, std::string_view text) const {
    const std::string path = place_of(folder) / fmt::format(".davit-{}{}", random_hex(12), suffix);
    source::write_private_file(path, text);
    return path;
  }

 private:
  source::TemporaryFolder folder_{"/dev/shm"};
};

fs::path folder_of(const fs::path& file) { return fs::absolute(file).lexically_normal().parent_path(); }

// A release that is not installed needs no chart.
Json release_with(const Input& input, const std::string& file) {
  Json release = {{"installed", false}, {"values", Json::array({file})}};
  for (const char* key : {"name", "namespace", "chart", "version", "labels", "kubeContext"}) {
    if (has(*input.release, key)) release[key] = at(*input.release, key);
  }
  return release;
}

// helmfile wants the environments in a document of their own.
std::string file_of(const std::string& environment, const Json& keys, const Json& body) {
  return manifest::to_yaml({{"environments", {{environment, keys}}}}) + "---\n" + manifest::to_yaml(body);
}

// One in which templates see what they do in `state`.
std::string state_like(const State& state, const std::string& environment, Json releases) {
  Json keys = Json::object();
  if (const Json& values = at(state.body, "renderedvalues"); !values.empty()) keys["values"].push_back(values);
  if (const Json& context = at(member(at(state.body, "environments"), environment), "kubeContext"); !context.is_null())
    keys["kubeContext"] = context;
  Json body = {{"releases", std::move(releases)}};
  for (const char* key : {"namespace", "kubeContext"}) {
    if (has(state.body, key)) body[key] = at(state.body, key);
  }
  return file_of(environment, keys, body);
}

// `write` gives the file of values for an input.
std::vector<Json> embedded(const std::vector<Input>& inputs, std::set<fs::path> folders, const Helmfile& helmfile,
                           const std::function<std::string(const Input&, const LinkedFolders&)>& write) {
  if (inputs.empty()) return {};
  for (const Input& each : inputs) folders.insert(folder_of(each.state->file));
  const LinkedFolders links(folders);
  std::vector<std::pair<const State*, Json>> states;
  for (const Input* last = nullptr; const Input& each : inputs) {
    if (last == nullptr || last->state != each.state) states.emplace_back(each.state, Json());
    Json& releases = states.back().second;
    const std::string file = write(each, links);
    last != nullptr && last->release == each.release ? releases.back()["values"].push_back(file)
                                                     : releases.push_back(release_with(each, file));
    last = &each;
  }
  Json all;
  for (const auto& [state, releases] : states)
    all["helmfiles"].push_back(
        links.add_file(folder_of(state->file), ".yaml", state_like(*state, helmfile.environment, releases)));
  std::vector<Json> values;
  try {
    const Helmfile own{links.add_file("/", ".yaml", file_of(helmfile.environment, Json::object(), all)),
                       helmfile.environment, helmfile.timeout};
    for (const State& state : build(own, {"--embed-values"}, links.scratch())) {
      for (const Json* each : find_all(state.body, "releases[].values[]")) values.push_back(*each);
    }
  } catch (const Error& error) {
    // Only the end of helmfile's message is about the user's files.
    const Diagnostic& said = error.problems().front();
    std::string text = replace_all(join_filled({said.message, said.hint}, "\n"), links.place_of("/").string(), "/");
    const std::size_t own_end = text.rfind(".davit-");
    if (own_end != std::string::npos)
      text = "helmfile: " + std::string(trim(text.substr(std::min(text.find(':', own_end), text.size() - 1) + 1)));
    throw Error(text,
                "To see the whole error: " +
                    shell_line({"helmfile", "-e", helmfile.environment, "template", "-f", helmfile.file}),
                {helmfile.file});
  }
  if (values.size() != inputs.size())
    throw Error("helmfile did not give all the values that it was asked for", "", {helmfile.file});
  return values;
}

}  // namespace

std::vector<std::string> rendered(const std::vector<Input>& templates, const Helmfile& helmfile) {
  std::set<fs::path> folders;
  for (const Input& each : templates) folders.insert(folder_of(each.text));
  // In base64, the text is neither parsed nor searched for references.
  const auto write = [](const Input& each, const LinkedFolders& links) {
    return links.add_file(folder_of(each.text), ".yaml.gotmpl",
                          fmt::format("text: {{{{ tpl (readFile {}) . | b64enc | quote }}}}\n",
                                      to_json(fs::path(each.text).filename().string())));
  };
  return mapped(embedded(templates, std::move(folders), helmfile, write),
                [](const Json& each) { return base64_decode(text_at(each, "text")).value_or(""); });
}

std::vector<Json> resolved(const std::vector<Input>& values, const Helmfile& helmfile) {
  return embedded(values, {}, helmfile, [](const Input& each, const LinkedFolders& links) {
    return links.add_file(folder_of(each.state->file), ".yaml", each.text);
  });
}

}  // namespace davit::helmfile
