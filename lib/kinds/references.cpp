#include "kinds/references.hpp"

#include "kinds/builtin.hpp"
#include "kinds/names.hpp"
#include "kinds/workloads.hpp"

namespace davit::kinds {
namespace {

struct Field {
  std::string_view path;
  KindName target;
};

constexpr Field container_fields[] = {
    {"env[].valueFrom.configMapKeyRef.name", config_map},
    {"env[].valueFrom.secretKeyRef.name", secret},
    {"envFrom[].configMapRef.name", config_map},
    {"envFrom[].secretRef.name", secret},
};

constexpr Field pod_fields[] = {
    {"imagePullSecrets[].name", secret},
    {"priorityClassName", priority_class},
    {"resourceClaims[].resourceClaimName", {"resource.k8s.io", "ResourceClaim"}},
    {"resourceClaims[].resourceClaimTemplateName", {"resource.k8s.io", "ResourceClaimTemplate"}},
    {"runtimeClassName", runtime_class},
    {"volumes[].configMap.name", config_map},
    {"volumes[].csi.nodePublishSecretRef.name", secret},
    {"volumes[].ephemeral.volumeClaimTemplate.spec.storageClassName", storage_class},
    {"volumes[].persistentVolumeClaim.claimName", claim},
    {"volumes[].projected.sources[].configMap.name", config_map},
    {"volumes[].projected.sources[].secret.name", secret},
    {"volumes[].secret.secretName", secret},
};

struct KindField {
  KindName kind;
  Field field;
};

constexpr KindName gateway{"gateway.networking.k8s.io", "Gateway"};

constexpr KindField kind_fields[] = {
    {claim, {"spec.storageClassName", storage_class}},
    {claim, {"spec.volumeName", volume}},
    {gateway, {"spec.gatewayClassName", {gateway.group, "GatewayClass"}}},
    {gateway, {"spec.listeners[].tls.certificateRefs[].name", secret}},
    {ingress, {"spec.defaultBackend.service.name", service}},
    {ingress, {"spec.ingressClassName", {ingress.group, "IngressClass"}}},
    {ingress, {"spec.rules[].http.paths[].backend.service.name", service}},
    {ingress, {"spec.tls[].secretName", secret}},
    {admission_policy_binding, {"spec.policyName", admission_policy}},
    {service_account, {"imagePullSecrets[].name", secret}},
    {stateful_set, {"spec.serviceName", service}},
    {stateful_set, {"spec.volumeClaimTemplates[].spec.storageClassName", storage_class}},
    {volume, {"spec.storageClassName", storage_class}},
    {{"flowcontrol.apiserver.k8s.io", "FlowSchema"},
     {"spec.priorityLevelConfiguration.name", {"flowcontrol.apiserver.k8s.io", "PriorityLevelConfiguration"}}},
};

// Fields that hold an apiVersion, a kind and a name. Autoscalers of any kind use them.
constexpr std::string_view target_fields[] = {"spec.scaleTargetRef", "spec.targetRef"};

bool is_namespaced(KindName kind) { return kind.kind != "GatewayClass" && resource_of(kind).namespaced; }

std::vector<std::string> keys_in(const Json& reference) {
  std::vector<std::string> keys;
  for (const char* path : {"key", "items[].key"}) {
    for (const Json* key : find_all(reference, path)) keys.push_back(text_of(*key));
  }
  return keys;
}

}  // namespace

std::vector<Reference> references(const Object& object) {
  std::vector<Reference> found;
  const std::string& ns = object.id().ns;
  const auto read = [&](const std::string& prefix, const Field& field) {
    const std::string path = prefix + std::string(field.path);
    const std::size_t dot = path.rfind('.');
    for (const Json* holder : find_all(object.body(), path.substr(0, dot))) {
      const std::string& name = text_at(*holder, path.substr(dot + 1));
      if (name.empty()) continue;
      const std::string& its_ns = has(*holder, "namespace") ? text_at(*holder, "namespace") : ns;
      found.push_back({make_id(field.target, is_namespaced(field.target) ? its_ns : "", name), path, keys_in(*holder),
                       true_at(*holder, "optional")});
    }
  };

  if (is_workload(object.id())) {
    const std::string spec = pod_spec_path(object.id()) + ".";
    for (const Field& field : pod_fields) read(spec, field);
    for (const Field& field : container_fields) {
      read(spec + "containers[].", field);
      read(spec + "initContainers[].", field);
    }
  }
  for (const auto& [kind, field] : kind_fields)
    if (object.is(kind)) read("", field);
  for (const std::string_view path : target_fields) {
    const Json& target = at(object.body(), path);
    if (!has(target, "name")) continue;
    // KEDA lets both default to a Deployment's.
    const std::string group = has(target, "apiVersion") ? group_of(text_at(target, "apiVersion")) : "apps";
    const std::string kind = has(target, "kind") ? text_at(target, "kind") : "Deployment";
    found.push_back({{group, kind, ns, text_at(target, "name")}, std::string(path)});
  }
  return found;
}

}  // namespace davit::kinds
