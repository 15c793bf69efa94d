#include "helmfile/values.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "helmfile/evaluation.hpp"
#include "helmfile/keys.hpp"
#include "manifest/reader.hpp"
#include "manifest/scalars.hpp"
#include "manifest/yaml_writer.hpp"
#include "source/files.hpp"

namespace davit::helmfile {
namespace {

// An item of one of a release's lists.
struct Item {
  const Wanted* of = nullptr;
  std::string list;
  std::string name;  // The path of its file, or words for a message.
  std::string text;
  bool is_template = false;

  [[nodiscard]] Input input(std::string given) const { return {of->state, of->release, std::move(given)}; }
  [[nodiscard]] Json documents() const {
    return mapped(manifest::read_documents(text, name).documents, &manifest::Document::value);
  }
};

std::vector<std::string> files_of(const Wanted& wanted, const std::string& list, const std::string& path,
                                  Diagnostics& problems) {
  const auto refuse = [&](const std::string& why) {
    problems.push_back(
        problem_of(*wanted.state, *wanted.release, fmt::format("has {} under {}, which {}", path, list, why)));
  };
  if (contains(path, "://") || (list == "secrets" && path.ends_with(".gotmpl"))) {
    refuse("davit cannot honour");
    return {};
  }
  const std::string& prefix =
      is_among(list, {"values", "secrets"}) ? text_at(*wanted.release, "valuesPathPrefix") : text_of(null_json);
  std::vector<std::string> files = wanted.state->files_at(prefix + path);
  if (files.empty() &&
      is_among(text_of(setting_of(*wanted.state, *wanted.release, "missingFileHandler")), {"", "Error"}))
    refuse("does not exist");
  return files;
}

// In the order in which Helm gets them. SOPS decrypts the files of `secrets` later, so their text is not read.
std::vector<Item> items_of(const Wanted& wanted, Diagnostics& problems) {
  std::vector<Item> items;
  for (const std::string list : {"values", "secrets", "set", "setString", "strategicMergePatches", "jsonPatches"}) {
    if (list.ends_with("Patches") && !wanted.with_patches) continue;
    for (std::size_t index = 0; const Json& each : list_at(*wanted.release, list)) {
      const std::string name = fmt::format("{}: {}[{}] of {}", wanted.state->resolve(wanted.state->file), list, index++,
                                           text_at(*wanted.release, "name"));
      if (!each.is_string() && list == "secrets")
        problems.push_back(
            problem_of(*wanted.state, *wanted.release, "has a map under secrets, which davit cannot honour"));
      if (!each.is_string()) items.push_back({&wanted, list, name, manifest::to_yaml(each)});
      for (const std::string& file :
           each.is_string() ? files_of(wanted, list, text_of(each), problems) : std::vector<std::string>())
        items.push_back(
            {&wanted, list, file, list == "secrets" ? "" : source::read_file(file), file.ends_with(".gotmpl")});
    }
  }
  return items;
}

std::vector<Item*> items_that(std::vector<Item>& items, const auto& test) {
  std::vector<Item*> found;
  for (Item& each : items) {
    if (test(each)) found.push_back(&each);
  }
  return found;
}

void render_templates(std::vector<Item>& items, const Helmfile& helmfile) {
  const std::vector<Item*> templates = items_that(items, [](const Item& each) { return each.is_template; });
  std::vector<std::string> texts =
      rendered(mapped(templates, [](const Item* each) { return each->input(each->name); }), helmfile);
  for (std::size_t index = 0; index < texts.size(); ++index) templates[index]->text = std::move(texts[index]);
}

// Helm gets a file of values as helmfile would write it again. A patch may have several documents, and stays as it is.
void resolve_references(std::vector<Item>& items, Secrets& secrets, const Helmfile& helmfile) {
  const std::vector<Item*> found = items_that(items, [](const Item& each) { return contains(each.text, "ref+"); });
  const auto input_of = [](const Item* each) {
    return each->input(each->list == "values" ? each->text : manifest::to_yaml({{"documents", each->documents()}}));
  };
  const std::vector<Json> values = resolved(mapped(found, input_of), helmfile);
  for (std::size_t index = 0; index < values.size(); ++index) {
    Item& item = *found[index];
    const Json documents = item.list == "values" ? Json::array({values[index]}) : at(values[index], "documents");
    secrets.learn(item.documents(), documents);
    item.text.clear();
    for (const Json& each : documents) item.text += "---\n" + manifest::to_yaml(each);
  }
}

std::string escaped(std::string text) {
  for (const std::string_view escape : {"\\{", "\\}", "\\,"})
    text = replace_all(std::move(text), escape.substr(1), escape);
  return text;
}

// As with helmfile, an entry with an empty value sets nothing.
void add_set(const Item& item, const Json& entry, bool is_secret) {
  source::ChartOptions& chart = item.of->inputs->chart;
  std::vector<std::string>& flags = item.list == "set" ? chart.set : chart.set_string;
  const std::string key = escaped(text_at(entry, "name"));
  const std::string& value = text_at(entry, "value");
  const auto has_key = [&](const Json* each) { return *each == at(entry, "name"); };
  const bool is_alone = std::ranges::count_if(find_all(*item.of->release, "set[].name"), has_key) +
                            std::ranges::count_if(find_all(*item.of->release, "setString[].name"), has_key) ==
                        1;
  // A secret stays off the command line, unless its order there counts, or Helm would read a type or an escape in it.
  if (is_secret && is_alone && !value.empty() && !contains(value, "\\") &&
      (item.list != "set" || manifest::plain_scalar(value).is_string())) {
    chart.set_text.push_back({key, {item.name, value}});
  } else if (!value.empty()) {
    flags.push_back(key + "=" + escaped(value));
  } else if (has(entry, "file")) {
    chart.set_file.push_back(key + "=" + item.of->state->resolve(text_at(entry, "file")));
  } else if (!list_at(entry, "values").empty()) {
    flags.push_back(fmt::format("{}={{{}}}", key, join(mapped(texts_at(entry, "values"), escaped), ",")));
  }
}

source::Patch json_patch(const Item& item, const Json& entry) {
  if (has(entry, "path")) return {{item.of->state->resolve(text_at(entry, "path"))}, at(entry, "target")};
  const Json& patch = at(entry, "patch");
  return {{item.name, patch.is_string() ? text_of(patch) : manifest::to_yaml(patch)}, at(entry, "target")};
}

void add_item(const Item& item, Secrets& secrets) {
  source::Inputs& inputs = *item.of->inputs;
  const Json documents = item.documents();
  const std::vector<Json> own = secrets.in(documents);
  append(inputs.secrets, own);
  if (item.list == "values") inputs.chart.values.push_back({item.name, item.text});
  if (item.list == "secrets") inputs.chart.values.push_back({item.name});
  // A template may give nothing in some environments.
  if (item.list == "strategicMergePatches" && !documents.empty()) inputs.patches.push_back({{item.name, item.text}});
  for (const Json& each : documents) {
    if (item.list == "jsonPatches") inputs.patches.push_back(json_patch(item, each));
    if (item.list.starts_with("set")) add_set(item, each, is_among(at(each, "value"), own));
  }
}

}  // namespace

void add_values(const std::vector<Wanted>& releases, Secrets secrets, const Helmfile& helmfile) {
  Diagnostics problems;
  std::vector<Item> items;
  for (const Wanted& each : releases) append(items, items_of(each, problems));
  throw_if_any(std::move(problems));
  render_templates(items, helmfile);
  for (const Item& each : items) {
    // Helm says what is wrong with a plain file of values.
    if (each.list == "values" && !each.is_template) continue;
    Diagnostics wrong = manifest::read_documents(each.text, each.name).problems;
    if (!wrong.empty() && each.is_template && secrets.may_be_in_templates())
      throw Error(fmt::format("line {} of what this template gives is not valid YAML", wrong.front().where.line),
                  "It is not shown, since it may hold a secret. Pass such a value through quote.", {each.name});
    throw_if_any(std::move(wrong));
  }
  resolve_references(items, secrets, helmfile);
  for (const Item& each : items) add_item(each, secrets);
}

}  // namespace davit::helmfile
