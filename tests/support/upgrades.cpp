#include "support/upgrades.hpp"

#include <stdexcept>

#include <fmt/core.h>

#include "health/conditions.hpp"
#include "object/selector.hpp"

namespace davit::test {

std::string Database::yaml() const {
  return workload(
      "db", {.kind = "StatefulSet",
             .image = image,
             .spec = fmt::format("{}, volumeClaimTemplates: [{{metadata: {{name: data{}}}, spec: {{accessModes: "
                                 "[ReadWriteOnce], storageClassName: {}, resources: {{requests: {{storage: {}}}}}}}}}]",
                                 spec, metadata, storage_class, size)});
}

std::string storage_class(const std::string& name, bool allows_expansion) {
  return object("storage.k8s.io/v1", "StorageClass", name,
                fmt::format("provisioner: stand-in.test\nallowVolumeExpansion: {}", allows_expansion));
}

std::string Website::yaml() const {
  return object("apps/v1", "Deployment",
                "web" + (may_be_replaced ? kapp({{"update-strategy", "fallback-on-replace"}}) : ""),
                fmt::format("spec: {{{}, selector: {{matchLabels: {{{}}}}}, template: {{metadata: {{labels: {{{}}}}}, "
                            "spec: {{containers: [{{name: main, image: '{}'}}], {}}}}}}}",
                            spec, selector.empty() ? labels : selector, labels, image, pod)) +
         object("v1", "Service", "web", fmt::format("spec: {{ports: [{{port: 80}}], selector: {{{}}}}}", labels));
}

std::string UpgradeScenario::uids(const std::string& kinds) const {
  const Json all = get(kinds);
  return join(
      mapped(list_at(all, "items"),
             [](const Json& item) { return text_at(item, "metadata.name") + "=" + text_at(item, "metadata.uid"); }),
      " ");
}

std::string UpgradeScenario::each(const std::string& kind, const std::string& path) const {
  const Json all = get(kind);
  return join(mapped(find_all(all, "items[]." + path), [](const Json* field) { return bare_text(*field); }), " ");
}

void UpgradeScenario::await_pod(const std::string& name, const std::string& reason) const {
  if (!eventually([&] { return contains(value("pod/" + name, "status"), reason); }))
    throw std::runtime_error(name + " never showed " + reason);
}

std::string UpgradeScenario::moment() const {
  const Json pods = parse_json(kubectl("get --raw /api/v1/namespaces/" + ns + "/pods")).value_or(Json());
  return to_json({{"pods", pods}, {"service", get("service/web")}});
}

Evidence UpgradeScenario::always_served_since(const std::string& since) const {
  const Json start = parse_json(since).value_or(Json());
  std::map<long long, Json> events;
  for (const char* plural : {"pods", "services"}) {
    const std::string lines =
        kubectl(fmt::format("get --raw /api/v1/namespaces/{}/{}?watch=1&timeoutSeconds=1&resourceVersion={}", ns,
                            plural, text_at(start, "pods.metadata.resourceVersion")));
    for (const std::string& line : split(trim(lines), '\n')) {
      const Json event = parse_json(line).value_or(Json());
      if (text_at(event, "type") == "ERROR") throw std::runtime_error(line);
      if (!event.is_null()) events[std::stoll(text_at(event, "object.metadata.resourceVersion"))] = event;
    }
  }
  std::map<std::string, Json> pods;
  for (const Json& pod : list_at(start, "pods.items")) pods[text_at(pod, "metadata.uid")] = pod;
  Json selector = at(start, "service.spec.selector");
  for (const auto& [version, event] : events) {
    const Json& changed = at(event, "object");
    if (text_at(changed, "kind") == "Service") {
      selector = at(changed, "spec.selector");
    } else {
      pods[text_at(changed, "metadata.uid")] = text_at(event, "type") == "DELETED" ? Json() : changed;
    }
    const auto serves = [&](const auto& entry) {
      const Json& pod = entry.second;
      return health::Condition(pod, "Ready").is_true() && !has(pod, "metadata.deletionTimestamp") &&
             has_labels(at(pod, "metadata.labels"), selector);
    };
    if (std::ranges::none_of(pods, serves)) return {false, "the Service had no ready pod after " + to_json(event)};
  }
  return {true, count_of(events.size(), "change")};
}

std::string gadgets(const std::string& kind, const Words& versions, const std::string& last_fields) {
  return versioned_definition(
      kind, mapped(versions, [&](const std::string& version) {
        const std::string fields = version == versions.back() ? last_fields : "size, colour";
        return std::pair(version, "properties: {" + replace_all(fields + ",", ",", ": {type: string},") + "}");
      }));
}

}  // namespace davit::test
