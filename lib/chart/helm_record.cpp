#include "chart/helm_record.hpp"

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "manifest/yaml_writer.hpp"

namespace davit::chart {
namespace {

Json stored_hook(const Object& hook, const std::string& text) {
  std::vector<std::string> events = listed_words(hook.annotation("helm.sh/hook"));
  std::ranges::replace(events, std::string("test-success"), std::string("test"));
  return {{"name", hook.id().name},
          {"kind", hook.id().kind},
          {"path", hook.source().file},
          {"manifest", text},
          {"events", events},
          {"weight", parse_integer(trim(hook.annotation("helm.sh/hook-weight"))).value_or(0)},
          {"delete_policies", listed_words(hook.annotation("helm.sh/hook-delete-policy"))}};
}

}  // namespace

Object helm_record(const AppName& release, std::int64_t revision, const state::RenderedChart& chart,
                   const Objects& documents, Timestamp time, const std::string& description) {
  const auto or_empty = [](const Json& values) { return values.is_object() ? values : Json::object(); };
  const std::string now = format_timestamp(time);
  // Told that the release was applied on the client, Helm 4 goes on so, and meets no conflict with other managers.
  Json stored = {
      {"name", release.name},
      {"namespace", release.ns},
      {"version", revision},
      {"apply_method", "csa"},
      {"info", {{"first_deployed", now}, {"last_deployed", now}, {"description", description}, {"status", "deployed"}}},
      {"config", or_empty(chart.values)}};
  stored["chart"] = {
      {"metadata",
       {{"apiVersion", "v2"}, {"name", chart.name}, {"version", chart.version}, {"appVersion", chart.app_version}}},
      {"values", or_empty(chart.defaults)}};
  std::string manifest;
  for (const Object& each : documents) {
    const std::string text = manifest::to_yaml(each.body());
    if (each.annotation("helm.sh/hook").empty()) {
      manifest += fmt::format("---\n# Source: {}\n{}", replace_all(each.source().file, "\n", " "), text);
    } else {
      stored["hooks"].push_back(stored_hook(each, text));
    }
  }
  stored["manifest"] = manifest;
  const Json labels = {
      {"owner", "helm"}, {"name", release.name}, {"status", "deployed"}, {"version", std::to_string(revision)}};
  return Object(Json{{"apiVersion", "v1"},
                     {"kind", "Secret"},
                     {"type", "helm.sh/release.v1"},
                     {"metadata",
                      {{"namespace", release.ns},
                       {"name", fmt::format("sh.helm.release.v1.{}.v{}", release.name, revision)},
                       {"labels", labels}}},
                     {"data", {{"release", base64_encode(base64_encode(gzip(to_json(stored))))}}}});
}

}  // namespace davit::chart
