#include "chart/unused_values.hpp"

#include <ranges>

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "chart/stable_render.hpp"
#include "manifest/field_lines.hpp"
#include "manifest/reader.hpp"
#include "manifest/yaml_writer.hpp"
#include "object/marks.hpp"
#include "source/files.hpp"

namespace davit::chart {
namespace {

std::string dotted_key(const FieldPath& path) { return join(mapped(path, &PathPart::key), "."); }

std::string nearest_default(const FieldPath& path, const Json& defaults) {
  const std::set<std::string> keys = keys_of_either(value_at(defaults, {path.begin(), path.end() - 1}), null_json);
  return nearest(path.back().key, {keys.begin(), keys.end()});
}

// A map that is empty in the defaults is free-form.
void find_undeclared(const Json& values, const Json& defaults, const FieldPath& path, std::vector<FieldPath>& found) {
  for_each_member(values, "", [&](const std::string& key, const Json& value) {
    const Json& declared = member(defaults, key);
    if (!defaults.contains(key) && !value.is_null()) found.push_back(path / key);
    if (declared.is_object() && !declared.empty()) find_undeclared(value, declared, path / key, found);
  });
}

// Helm reads some keys itself, and people keep YAML anchors under others.
bool is_for_others(const std::string& key, const Json& metadata) {
  const auto is_subchart = [&](const Json& each) {
    return is_among(key, {text_at(each, "name"), text_at(each, "alias")}) ||
           contains(text_at(each, "condition"), key + ".");
  };
  return is_among(key, {"global", "tags", "exports"}) || key.starts_with("x-") || key.starts_with('.') ||
         key.starts_with('_') || std::ranges::any_of(list_at(metadata, "dependencies"), is_subchart);
}

// As .parent.key or "key", or on anything but another of the chart's maps: a variable, the dot, an argument.
bool may_be_read(const FieldPath& path, const Json& defaults, const std::string& text) {
  const std::string& key = path.back().key;
  if (contains(text, '"' + key + '"') || contains(text, "charts/" + key + "/")) return true;
  const std::string parent = path.size() > 1 ? path[path.size() - 2].key : "Values";
  const RE2 access(R"((\$?\w*)\.)" + RE2::QuoteMeta(key) + R"(\b)", RE2::Latin1);
  re2::StringPiece rest = text;
  for (std::string holder; RE2::FindAndConsume(&rest, access, &holder);) {
    if (holder == parent || (holder != "Values" && !defaults.contains(holder))) return true;
  }
  return false;
}

// Whether a map above the key is printed, or gone through, as a whole. Any other use of a whole map may lead to that,
// unless the key is much like one that the chart has.
bool may_be_passed_on(const FieldPath& path, const Json& defaults, const std::string& text) {
  const bool is_like_another = !nearest_default(path, defaults).empty();
  return std::ranges::any_of(path | std::views::take(path.size() - 1), [&](const PathPart& part) {
    const std::string whole = R"(\.)" + RE2::QuoteMeta(part.key) + R"re((?:[^\w. ]| [^"]))re";
    const std::string printed =
        fmt::format(R"((toYaml|toJson|range|merge|tplvalues)[^}}]*{0}|{0}[^}}]*(toYaml|toJson)|)"
                    R"(with [^}}]*{0}[^{{]*\{{\{{[^}}]*(toYaml|toJson|range[^}}]*) \.[^\w])",
                    whole);
    return RE2::PartialMatch(text, RE2(is_like_another ? printed : whole, RE2::Latin1));
  });
}

// A chart may render its values as templates, so they count as its text.
std::string text_of_chart(const Chart& chart, const Json& values) {
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(chart.path, ignored);
  std::string text;
  for (const Json& each : values.flatten()) text += contains(text_of(each), "{{") ? text_of(each) + "\n" : "";
  for (const auto& path : is_folder ? source::files_in(chart.path, /*with_hidden=*/true)
                                    : std::vector<std::filesystem::path>{chart.path}) {
    if (!std::filesystem::is_regular_file(path, ignored) || path.extension() == ".md") continue;
    const std::string bytes = source::read_file(path);
    text += path.string() + "\n" +
            (bytes.starts_with("\x1F\x8B") ? gunzip(bytes, manifest::max_input_bytes).value_or("") : bytes);
  }
  return text;
}

std::set<std::string> differing_fields(const Objects& a, const Objects& b) {
  const auto bodies = [](const Objects& objects) {
    const auto is_templated = [](const Object& each) { return !each.annotations().contains(chart_crd_annotation); };
    return Json(
        mapped(filtered(objects, is_templated), [](const Object& each) { return without_source_marks(each.body()); }));
  };
  std::set<std::string> paths;
  for (const Json& operation : Json::diff(bodies(a), bodies(b))) paths.insert(text_at(operation, "path"));
  return paths;
}

// The last file that sets it, or else the flags.
Location origin_of(const FieldPath& path, const Chart& chart) {
  for (const ValuesFile& file : chart.values | std::views::reverse) {
    if (!file.key.empty()) continue;
    for (const manifest::Document& each : manifest::read_documents(file.text, file.name).documents) {
      if (value_at(each.value, path).is_null()) continue;
      // An encrypted file has been written anew.
      return file.decrypted.is_null() ? manifest::FieldLines({file.name, each.line, each.text}).of(dotted_key(path))
                                      : Location{file.name};
    }
  }
  return {"--set"};
}

}  // namespace

std::vector<FieldPath> undeclared_values(const Json& values, const Json& defaults, const Json& metadata,
                                         const std::function<const std::string&()>& text) {
  std::vector<FieldPath> found;
  find_undeclared(values, defaults, {}, found);
  std::erase_if(found, [&](const FieldPath& path) {
    return is_for_others(path.front().key, metadata) || may_be_read(path, defaults, text()) ||
           may_be_passed_on(path, defaults, text());
  });
  return found;
}

Diagnostics unused_values(const Chart& chart, const Release& release, const Output& output,
                          const std::vector<Objects>& renders) {
  constexpr std::size_t most_tried_alone = 8;
  std::optional<std::string> text;
  std::vector<FieldPath> paths = undeclared_values(
      output.values, output.defaults, output.metadata,
      [&]() -> const std::string& { return text ? *text : text.emplace(text_of_chart(chart, output.values)); });
  if (paths.empty()) return {};
  std::set<std::string> varying;
  for (const Objects& each : renders) varying.merge(differing_fields(renders.front(), each));
  const auto change_nothing = [&](const std::vector<FieldPath>& left_out) {
    Json values = output.values;
    for (const FieldPath& path : left_out) erase_field(values, path);
    Chart without = chart;
    without.values = {{.name = "values", .text = manifest::to_yaml(values)}};
    std::erase_if(without.flags, [](const std::string& flag) { return flag.starts_with("--set"); });
    try {
      return std::ranges::includes(varying, differing_fields(renders.front(), run_helm(without, release).objects));
    } catch (const Error&) {
      return false;
    }
  };
  if (!change_nothing(paths)) {
    paths.resize(paths.size() == 1 ? 0 : std::min(paths.size(), most_tried_alone));
    std::erase_if(paths, [&](const FieldPath& path) { return !change_nothing({path}); });
  }
  return mapped(paths, [&](const FieldPath& path) {
    FieldPath meant = path;
    meant.back().key = nearest_default(path, output.defaults);
    return Diagnostic{fmt::format("the value {} changes nothing: the chart has no such key", dotted_key(path)),
                      origin_of(path, chart),
                      meant.back().key.empty() ? "" : fmt::format("Did you mean {}?", dotted_key(meant))};
  });
}

}  // namespace davit::chart
