#include "source/inputs.hpp"

#include <fmt/core.h>

#include "base/containers.hpp"
#include "base/text.hpp"
#include "source/manifest_sources.hpp"

namespace davit::source {
namespace {

// A flag may be repeated, and a stack names one.
OptionValue one_or_more(std::vector<std::string>* list) {
  return {{{"type", "string"}}, [list](const Json& given, const std::string& name) {
            if (text_of(given).empty()) throw Error(name + " is empty");
            list->push_back(text_of(given));
          }};
}

// YAML has given each value its type, so none of Helm's own syntax is left in a string.
OptionValue typed_values(ChartOptions* chart) {
  const auto set = [chart](const Json& given, const std::string&) {
    for_each_member(given, "", [&](const std::string& key, const Json& value) {
      std::string text = text_of(value);
      for (const std::string special : {"\\", ",", "{"})
        text = replace_all(std::move(text), special, fmt::format("\\{}", special));
      // --set would make text of a fraction.
      auto& list = value.is_number_float() ? chart->set_json : (value.is_string() ? chart->set_string : chart->set);
      list.push_back(key + "=" + (value.is_string() ? text : to_json(value)));
    });
  };
  return {{{"type", "object"}}, set};
}

OptionValue texts_in(std::vector<Text>* files) {
  return {list_schema(), [files](const Json& given, const std::string&) {
            *files = mapped(texts_at(given, ""), [](const std::string& name) { return Text{name}; });
          }};
}

// The parser gives "true" for a flag without a value.
OptionValue regenerated_in(std::vector<std::string>* names) {
  return {list_schema(), [names](const Json& given, const std::string&) {
            *names = texts_at(given, "");
            if (is_among("", *names))
              throw Error("--regenerate= is empty", "Write --regenerate, or --regenerate=KIND/NAME.");
            std::ranges::replace(*names, std::string("true"), std::string());
          }};
}

}  // namespace

bool is_remote(const std::string& path) {
  return contains(path, "://") || path.starts_with("git@") || path.starts_with("github.com/") ||
         contains(path, "?ref=");
}

bool Inputs::has_manifests() const {
  return std::ranges::any_of(manifest_sources(), [this](const auto& each) { return !(this->*each.arguments).empty(); });
}

bool Inputs::reads_standard_input() const {
  const auto is_from_it = [](const std::string& pairs) { return contains(pairs + ",", "=-,"); };
  return is_among("-", files) || std::ranges::count(chart.values, "-", &Text::name) > 0 ||
         std::ranges::any_of(chart.set_file, is_from_it);
}

OptionTable<InputGroup> table_of(Inputs& inputs) {
  using Group = InputGroup;
  using enum OptionTable<Group>::Listed;
  OptionTable<Group> table;
  const auto add = [&](Group group, auto listed, const char* stack_key, Option flag) {
    table.add(group, listed, stack_key, "", std::move(flag));
  };
  ChartOptions& chart = inputs.chart;
  for (const ManifestSource& each : manifest_sources()) {
    std::vector<std::string>* arguments = &(inputs.*each.arguments);
    add(Group::source, always, each.stack_key,
        {each.flag, each.is_list ? arguments : one_or_more(arguments), each.value_name, each.help});
  }
  add(Group::source, always, "helm.chart",
      {"--chart", &chart.reference, "REF", "A Helm chart: a folder, a .tgz, oci://..., or a name with --repo"});
  add(Group::chart, always, "helm.repo", {"--repo", &chart.repository, "URL", "The repository that has the chart"});
  add(Group::chart, always, "helm.version",
      {"--chart-version", &chart.version, "VERSION", "Its version, or a range; an exact one is fetched only once"});
  add(Group::chart, always, "helm.values",
      {"--values", texts_in(&chart.values), "PATH", "A file of values, which may be encrypted with SOPS; repeatable"});
  add(Group::chart, always, "helm.set", {"", typed_values(&chart), "", "Single values, by their dotted path"});
  add(Group::chart, always, "", {"--set", &chart.set, "NAME=VALUE", "Set values, as for Helm; repeatable"});
  add(Group::chart, rarely, "", {"--set-string", &chart.set_string, "NAME=VALUE", "The same, always as strings"});
  add(Group::chart, rarely, "", {"--set-file", &chart.set_file, "NAME=FILE", "The same, to the content of a file"});
  add(Group::chart, rarely, "", {"--set-json", &chart.set_json, "NAME=VALUE", "The same, to JSON"});
  add(Group::chart, rarely, "",
      {"--set-literal", &chart.set_literal, "NAME=VALUE", "The same, to one string, commas and all"});
  add(Group::chart, rarely, "helm.releaseName",
      {"--release-name", &chart.release_name, "NAME", "The name that the chart sees, if not the app's; remembered"});
  add(Group::chart, rarely, "helm.plainHttp",
      {"--plain-http", &chart.plain_http, "", "Reach the chart's OCI registry without TLS"});
  add(Group::chart, rarely, "helm.skipCrds",
      {"--skip-crds", &chart.skip_crds, "", "Leave out the chart's crds folder"});
  add(Group::chart, rarely, "helm.skipSchemaValidation",
      {"--skip-schema-validation", &chart.skip_schema_validation, "", "Do not hold the values to the chart's schema"});
  add(Group::chart, rarely, "",
      {"--kube-version", &chart.kube_version, "VERSION", "The Kubernetes that a chart sees where there is no cluster"});
  add(Group::chart, rarely, "",
      {"--api-versions", &chart.api_versions, "APIS", "The APIs that it sees there, besides Helm's own"});
  add(Group::kustomize, rarely, "kustomizeOptions",
      {"--kustomize-option", &inputs.kustomize_options, "ARGUMENT",
       "Pass this on to kustomize, as in =--enable-helm; repeatable"});
  add(Group::regenerate, always, "",
      {"--regenerate", regenerated_in(&inputs.regenerated), "",
       "Take a chart's new random values; with =KIND/NAME[:FIELD], only those"});
  add(Group::timeout, rarely, "",
      {"--render-timeout", &inputs.timeout, "DURATION", "How long helm, kustomize or sops may take each time"});
  return table;
}

}  // namespace davit::source
