#include "stack/entries.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "source/load.hpp"

namespace davit::stack {
namespace {

std::vector<std::string> paths_at(const Stack& stack, const Json& keys, std::string_view key) {
  std::vector<std::string> paths = texts_at(keys, key);
  for (std::string& each : paths) each = stack.resolve(each);
  return paths;
}

source::ChartOptions chart_options_of(const Stack& stack, const Json& helm) {
  source::ChartOptions chart{.reference = text_at(helm, "chart"),
                             .repository = text_at(helm, "repo"),
                             .version = text_at(helm, "version"),
                             .release_name = text_at(helm, "releaseName"),
                             .values = paths_at(stack, helm, "values"),
                             .plain_http = true_at(helm, "plainHttp")};
  std::error_code ignored;
  const bool is_path =
      chart.reference.starts_with('.') || std::filesystem::exists(stack.resolve(chart.reference), ignored);
  if (chart.repository.empty() && is_path) chart.reference = stack.resolve(chart.reference);
  // YAML has given each its type, so none of Helm's own syntax is left in a string.
  for_each_member(helm, "set", [&](const std::string& key, const Json& value) {
    std::string text = text_of(value);
    for (const std::string special : {"\\", ",", "{"})
      text = replace_all(std::move(text), special, fmt::format("\\{}", special));
    (value.is_string() ? chart.set_string : chart.set)
        .push_back(key + "=" + (value.is_string() ? text : to_json(value)));
  });
  return chart;
}

}  // namespace

deploy::Request request_of(const Entry& entry, const Options& options) {
  deploy::Request request = options.base;
  plan::Options& own = request.options;
  own.app = entry.app;
  if (options.group) return request;
  own.placement.default_ns = entry.app.ns;
  const Json& keys = entry.keys;
  const auto is_set = [&](const char* key, const char* flag) {
    return has(keys, key) && !options.given.contains(flag);
  };
  for (const auto& [key, flag, value] : {std::tuple{"wait", "--wait", &own.wait},
                                         {"check", "--check", &own.check_creates},
                                         {"takeOver", "--take-over", &own.take_over},
                                         {"revertEdits", "--revert-edits", &own.revert_edits},
                                         {"skipUnserved", "--skip-unserved", &own.skip_unserved}}) {
    if (is_set(key, flag)) *value = true_at(keys, key);
  }
  if (is_set("noHooks", "--no-hooks")) own.runs_hooks = !true_at(keys, "noHooks");
  if (is_set("guard", "--guard")) own.remembered.guard = true_at(keys, "guard");
  if (is_set("historyMax", "--history-max")) own.remembered.history_max = int_at(keys, "historyMax");
  if (is_set("waitTimeout", "--wait-timeout"))
    request.limits.wait_timeout = parse_duration(text_at(keys, "waitTimeout")).value_or(Duration{});
  if (is_set("updateStrategy", "--apply-default-update-strategy"))
    own.update = plan::update_strategy_named(text_at(keys, "updateStrategy")).value_or(plan::UpdateStrategy::update);
  own.placement.into_ns = text_at(keys, "intoNs");
  own.placement.map_ns = text_map_at(keys, "mapNs");
  for (const std::string& each : texts_at(keys, "saAnnotations"))
    own.remembered.annotation_edits.push_back(plan::parse_annotation_edit(each));
  return request;
}

void load_source(const Stack& stack, const Entry& entry, const Options& options, deploy::Request& request) {
  const Json& keys = entry.keys;
  if (has(keys, "helm")) {
    request.to_render = {std::make_shared<source::Chart>(
        source::load_chart(chart_options_of(stack, at(keys, "helm")), options.render_timeout))};
    if (options.selection.apps.empty() || is_among(entry.app.name, options.selection.apps))
      request.to_render->regenerated = options.regenerated;
    return;
  }
  source::Inputs inputs{.files = paths_at(stack, keys, "files"),
                        .kustomize_options = texts_at(keys, "kustomizeOptions"),
                        .timeout = options.render_timeout};
  if (has(keys, "kustomize")) inputs.kustomizations = {stack.resolve(text_at(keys, "kustomize"))};
  if (has(keys, "command")) {
    inputs.command = {
        .arguments = texts_at(keys, "command"),
        .variables = {{"DAVIT_TARGET", entry.target}, {"DAVIT_APP", entry.app.name}, {"DAVIT_NAMESPACE", entry.app.ns}},
        .folder = stack.resolve(""),
        .timeout = options.render_timeout};
  }
  manifest::Loaded loaded = source::load(inputs, request.options.kapp.allow_empty);
  request.documents = std::move(loaded.objects);
  for (Diagnostic& each : loaded.warnings) request.findings.warn(plan::Code::renderer, std::move(each));
}

}  // namespace davit::stack
