#include "stack/layers.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "manifest/yaml_writer.hpp"
#include "plan/option_table.hpp"

namespace davit::stack {
namespace {

// Such as files and helm.
const std::vector<std::string>& source_keys() {
  static const std::vector<std::string> keys = [] {
    source::Inputs unused;
    return mapped(table_of(unused).of(source::InputGroup::source),
                  [](const Option& each) { return split(each.stack_key, '.').front(); });
  }();
  return keys;
}

bool replaces_source(const Json& keys, const std::string& source) {
  return !keys.contains(source) &&
         std::ranges::any_of(source_keys(), [&](const std::string& key) { return keys.contains(key); });
}

void check_options(const Layer& layer) {
  plan::Options unused;
  for (const Option& each : plan::table_of(unused).all) {
    const Json& value = member(layer.keys, each.stack_key);
    if (value.is_null()) continue;
    if (const Json& most = at(each.value.schema, "maximum"); most.is_number() && value > most)
      layer.report(each.stack_key, "must be from 0 to " + to_json(most));
    const std::string field = schema::field_of(layer.field, each.stack_key);
    try {
      each.value.set(value, field);
    } catch (const Error& error) {
      if (!layer.document->lacks(field)) layer.document->report(field, error);
    }
  }
}

void check_values(const Layer& layer) {
  for_each_member(layer.keys, "helm.set", [&](const std::string& key, const Json& value) {
    if (value.is_structured())
      layer.report("helm.set." + key, "must be a single value", "Write its dotted path, or put it under values.");
    if (key == "true" || key == "false")
      layer.report("helm.set", "a key such as y, n, on or off is read as " + key, "Put it in quotes.");
    const std::string written = layer.document->spelling_of(layer.field + ".helm.set." + key);
    if (value.is_number() && !written.empty() && written != to_json(value))
      layer.report("helm.set." + key, fmt::format("{} is read as the number {}", written, to_json(value)),
                   "Put it in quotes.");
  });
  for (std::size_t index = 0; const Json& each : list_at(layer.keys, "helm.values")) {
    const std::string key = fmt::format("helm.values[{}]", index++);
    if (!each.is_object() && text_of(each).empty()) layer.report(key, "must be the path of a file, or a map of values");
  }
  for (std::size_t index = 0; const Json& each : list_at(layer.keys, "patches")) {
    const std::string key = fmt::format("patches[{}]", index++);
    const bool is_reported = std::ranges::any_of(std::array{".path", ".patch"}, [&](const char* own) {
      return layer.document->lacks(layer.field + "." + key + own);
    });
    if (has(each, "path") == has(each, "patch") && !is_reported)
      layer.report(key, "must have either a path or a patch");
  }
}

// Those of one layer, each of which is named by its file or by its line.
void add_texts(const Layer& layer, source::Inputs& inputs) {
  const auto text_in = [&](const Json& path, const Json& own, const std::string& key) -> source::Text {
    if (path.is_string()) return {layer.document->resolve(text_of(path))};
    return {layer.document->where(layer.field + key).str(), own.is_string() ? text_of(own) : manifest::to_yaml(own)};
  };
  if (replaces_source(layer.keys, "helm")) inputs.chart.values.clear();
  for (std::size_t index = 0; const Json& each : list_at(layer.keys, "helm.values"))
    inputs.chart.values.push_back(text_in(each, each, fmt::format(".helm.values[{}]", index++)));
  for (std::size_t index = 0; const Json& each : list_at(layer.keys, "patches")) {
    inputs.patches.push_back({text_in(at(each, "path"), at(each, "patch"), fmt::format(".patches[{}]", index++)),
                              at(each, "target"), at(each, "options")});
  }
}

}  // namespace

Layer Layer::override_for(const std::string& target) const {
  return {document, field + ".overrides." + target, member(at(keys, "overrides"), target)};
}

void Layer::report(const std::string& key, const std::string& message, const std::string& hint) const {
  document->report(join_filled({field, key}, "."), message, hint);
}

void check_layer(const Layer& layer) {
  if (has(layer.keys, "namespace") && !is_dns_label(text_at(layer.keys, "namespace")))
    layer.report("namespace", "cannot be a namespace", label_form);
  check_options(layer);
  check_values(layer);
  if (std::ranges::count_if(source_keys(), [&](const std::string& key) { return layer.keys.contains(key); }) > 1)
    layer.report("", "has more than one source", "Keep one of " + join(source_keys(), ", ") + ".");
}

Json merged_keys(const std::vector<Layer>& layers) {
  Json keys = Json::object();
  for (const Layer& layer : layers) {
    for (const std::string& source : source_keys()) {
      if (replaces_source(layer.keys, source)) keys.erase(source);
    }
    for_each_member(layer.keys, "", [&](const std::string& key, const Json& value) {
      is_among(key, {"helm", "labels"}) && has(keys, key) ? keys[key].update(value, /*merge_objects=*/true)
                                                          : void(keys[key] = value);
    });
  }
  return keys;
}

void check_source(const Json& keys, const Layer& own, const std::string& target) {
  const bool has_one = std::ranges::any_of(source_keys(), [&](const std::string& key) {
    return has(keys, key) || own.document->lacks(own.field + "." + key);
  });
  if (!has_one) {
    own.report("", "has no source" + (has(own.keys, "overrides") ? " for " + target : ""),
               "Give it one of " + join(source_keys(), ", ") + ".");
  }
  if (has(keys, "helm") && text_at(keys, "helm.chart").empty()) own.report("helm.chart", "is required");
  for (const std::string& key : source_keys()) {
    const Json& value = at(keys, key);
    if (value.is_string() ? text_of(value).empty() : value.is_array() && value.empty()) own.report(key, "is empty");
  }
  if (is_among("-", texts_at(keys, "files")) || is_among("-", texts_at(keys, "helm.values")))
    own.report("", "a stack cannot read standard input");
  if (has(keys, "intoNs") && has(keys, "mapNs")) own.report("", "intoNs and mapNs cannot be combined");
}

Entry entry_of(const std::vector<Layer>& layers) {
  Json keys = merged_keys(layers);
  Entry entry{.app = {text_at(keys, "namespace"), text_at(keys, "name")},
              .keys = Json::object(),
              .labels = at(keys, "labels"),
              .needs = texts_at(keys, "needs")};
  for (plan::Options unused; const Option& each : plan::table_of(unused).all) {
    if (keys.contains(each.stack_key)) entry.keys[each.stack_key] = keys[each.stack_key];
  }
  // A path is relative to the file that has it.
  const auto file_of = [&](const std::string& key) {
    return std::find_if(layers.rbegin(), layers.rend(), [&](const Layer& each) { return has(each.keys, key); })
        ->document;
  };
  source::Inputs& inputs = entry.inputs;
  for (const Option& each : source::table_of(inputs).all) {
    Json value = each.stack_key.empty() || each.stack_key == "helm.values" ? Json() : at(keys, each.stack_key);
    if (value.is_null()) continue;
    for (Json& path : value)
      path = each.value_name == "PATH" ? Json(file_of(each.stack_key)->resolve(text_of(path))) : path;
    each.value.set(value, each.stack_key);
  }
  for (const Layer& layer : layers) add_texts(layer, inputs);
  if (has(keys, "command")) inputs.for_command.folder = file_of("command")->resolve("");
  if (std::string& chart = inputs.chart.reference; !chart.empty() && inputs.chart.repository.empty()) {
    const std::string path = file_of("helm.chart")->resolve(chart);
    if (std::error_code ignored; chart.starts_with('.') || std::filesystem::exists(path, ignored)) chart = path;
  }
  return entry;
}

Layer without_source(Layer layer) {
  for (const std::string& key : layer.keys.is_object() ? source_keys() : std::vector<std::string>())
    layer.keys.erase(key);
  return layer;
}

}  // namespace davit::stack
