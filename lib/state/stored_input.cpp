#include "state/stored_input.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "object/depends_on.hpp"

namespace davit::state {
namespace {

constexpr int input_format = 1;

// One that a stored document lacks keeps its default.
template <class AnyInput, class Visit>
void for_each_option(AnyInput& input, const Visit& visit) {
  visit("app", input.options.app.name);
  visit("app-namespace", input.options.app.ns);
  visit("namespace", input.options.placement.default_ns);
  visit("into-ns", input.options.placement.into_ns);
  visit("map-ns", input.options.placement.map_ns);
  visit("check", input.options.check_creates);
  visit("skip-unserved", input.options.skip_unserved);
  visit("delete-foreign", input.options.delete_foreign);
  visit("take-over", input.options.take_over);
  visit("revert-edits", input.options.revert_edits);
  visit("labels", input.options.remembered.record_labels);
  visit("patch", input.options.kapp.patch);
  visit("filter", input.options.kapp.filter);
  visit("diff-filter", input.options.kapp.diff_filter);
  visit("allow-empty", input.options.kapp.allow_empty);
  visit("override-ownership", input.options.kapp.override_ownership);
  visit("prev-app", input.options.kapp.previous_app);
  visit("default-scoping", input.options.kapp.default_scoping);
  visit("search-all-kinds", input.options.kapp.search_all_kinds);
  visit("ignore-failing-apis", input.options.kapp.ignore_failing_apis);
  visit("hooks", input.options.runs_hooks);
  visit("create-namespace", input.options.create_namespace);
  visit("time", input.options.now);
}

Input read_input(Json& stored) {
  Input input;
  const Json& options = stored.at("options");
  for_each_option(input, [&](const char* key, auto& value) {
    if (options.contains(key)) options.at(key).get_to(value);
  });
  input.options.update =
      plan::update_strategy_named(text_at(options, "update-strategy")).value_or(plan::UpdateStrategy::update);
  if (has(options, "guard")) input.options.remembered.guard = true_at(options, "guard");
  for (const std::string& edit : texts_at(options, "sa-annotations")) {
    input.options.remembered.annotation_edits.push_back(plan::parse_annotation_edit(edit));
  }
  for (const ObjectId& id : parse_depends_on(text_at(options, "elsewhere")).value_or(std::vector<ObjectId>{}))
    input.options.owned_by_others.insert(id);
  if (const Json& chart = at(stored, "chart"); chart.is_object()) {
    input.chart = {text_at(chart, "name"),          text_at(chart, "version"), text_at(chart, "digest"),
                   text_at(chart, "values-digest"), at(chart, "values"),       at(chart, "secret-fields")};
  }
  input.helm_values = at(stored, "helm-values");
  for (Json& document : stored.at("documents").get_ref<Json::array_t&>()) {
    input.documents.emplace_back(std::move(document));
  }
  return input;
}

}  // namespace

std::string encode_input(const Input& input, Json more) {
  Json& options = more["options"];
  for_each_option(input, [&](const char* key, const auto& value) { options[key] = value; });
  options["update-strategy"] = plan::name_of(input.options.update);
  if (input.options.remembered.guard) options["guard"] = *input.options.remembered.guard;
  for (const plan::AnnotationEdit& edit : input.options.remembered.annotation_edits) {
    options["sa-annotations"].push_back(fmt::format("{}{}{}:{}{}", edit.ns, edit.ns.empty() ? "" : "/", edit.account,
                                                    edit.key, edit.value ? "=" + *edit.value : "-"));
  }
  if (const std::set<ObjectId>& ids = input.options.owned_by_others; !ids.empty())
    options["elsewhere"] = format_depends_on({ids.begin(), ids.end()});
  if (const auto& chart = input.chart) {
    more["chart"] = {{"name", chart->name},     {"version", chart->version},
                     {"digest", chart->digest}, {"values-digest", chart->values_digest},
                     {"values", chart->values}, {"secret-fields", chart->secret_fields}};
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
