#include "state/stored_input.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "plan/option_table.hpp"

namespace davit::state {
namespace {

constexpr int input_format = 1;

Input read_input(Json& stored) {
  Input input;
  // An option that a stored document lacks keeps its default.
  for (const Option& each : plan::table_of(input.options).all) {
    if (const Json& value = member(stored.at("options"), each.stored_key); !value.is_null())
      each.value.set(value, each.stored_key);
  }
  if (const Json& chart = at(stored, "chart"); chart.is_object()) {
    input.chart = {text_at(chart, "name"),       text_at(chart, "version"),
                   text_at(chart, "digest"),     text_at(chart, "values-digest"),
                   at(chart, "values"),          at(chart, "secret-fields"),
                   text_at(chart, "release"),    int_at(chart, "release-revision"),
                   at(chart, "rendering"),       at(chart, "defaults"),
                   text_at(chart, "app-version")};
  }
  input.helm_values = at(stored, "helm-values");
  for (Json& document : stored.at("documents").get_ref<Json::array_t&>()) {
    input.documents.emplace_back(std::move(document));
  }
  return input;
}

}  // namespace

std::string encode_input(const Input& input, Json more) {
  plan::Options options = input.options;
  for (const Option& each : plan::table_of(options).all) {
    if (const Json value = each.value.get(); !each.stored_key.empty() && !value.is_null())
      more["options"][each.stored_key] = value;
  }
  if (const auto& chart = input.chart) {
    more["chart"] = {{"name", chart->name},
                     {"version", chart->version},
                     {"digest", chart->digest},
                     {"values-digest", chart->values_digest},
                     {"values", chart->values},
                     {"secret-fields", chart->secret_fields},
                     {"release", chart->release_name},
                     {"release-revision", chart->release_revision},
                     {"rendering", chart->rendering},
                     {"defaults", chart->defaults},
                     {"app-version", chart->app_version}};
  }
  if (!input.helm_values.empty()) more["helm-values"] = input.helm_values;
  more["format"] = input_format;
  // The documents are spliced in as text, which spares copying them all into one value.
  std::string text = to_json(more);
  text.back() = ',';
  text += "\"documents\":[";
  for (const Object& document : input.documents) {
    text.append(&document == input.documents.data() ? "\n" : ",\n").append(to_json(document.body()));
  }
  return text + "]}\n";
}

Input decode_input(Json stored, const std::string& what) {
  if (const std::int64_t format = int_at(stored, "format"); format > input_format) {
    throw Error(fmt::format("{} has format {}, and this davit reads up to {}", what, format, input_format),
                "Upgrade davit.");
  }
  try {
    Input input = read_input(stored);
    const auto is_whole = [](const Object& each) {
      return !each.id().kind.empty() && (is_path_segment(each.id().name) || !needs_name(each.api_version()));
    };
    if (std::ranges::all_of(input.documents, is_whole) && is_dns_label(input.options.app.ns) &&
        !input.options.app.name.empty()) {
      return input;
    }
  } catch (const Json::exception&) {
    throw Error(what + " is damaged: a part of it is missing, or of the wrong type");
  }
  throw Error(what + " is damaged: it names no app, or holds something that is not an object");
}

}  // namespace davit::state
