#include "kinds/builtin.hpp"

#include "base/text.hpp"
#include "kinds/accounts.hpp"
#include "kinds/crd.hpp"
#include "kinds/names.hpp"

namespace davit::kinds {
namespace {

bool is_cluster_scoped(std::string_view kind) {
  return is_among(kind, {"APIService",
                         "CSIDriver",
                         "CSINode",
                         "CertificateSigningRequest",
                         "ClusterRole",
                         "ClusterRoleBinding",
                         "ClusterTrustBundle",
                         "CustomResourceDefinition",
                         "DeviceClass",
                         "FlowSchema",
                         "IPAddress",
                         "IngressClass",
                         "MutatingAdmissionPolicy",
                         "MutatingAdmissionPolicyBinding",
                         "MutatingWebhookConfiguration",
                         "Namespace",
                         "Node",
                         "PersistentVolume",
                         "PodSecurityPolicy",
                         "PriorityClass",
                         "PriorityLevelConfiguration",
                         "ResourceSlice",
                         "RuntimeClass",
                         "ServiceCIDR",
                         "StorageClass",
                         "ValidatingAdmissionPolicy",
                         "ValidatingAdmissionPolicyBinding",
                         "ValidatingWebhookConfiguration",
                         "VolumeAttachment",
                         "VolumeAttributesClass"});
}

std::string plural_of(std::string_view kind) {
  std::string word = lower(kind);
  if (word == "endpoints") return word;
  if (word.ends_with('s') || word.ends_with('x') || word.ends_with("ch")) return word + "es";
  if (word.ends_with('y') && !word.ends_with("ay") && !word.ends_with("ey")) {
    return word.substr(0, word.size() - 1) + "ies";
  }
  return word + "s";
}

}  // namespace

bool is_custom(const ObjectId& id) {
  return !is_among(id.group, {"",
                              "apps",
                              "autoscaling",
                              "batch",
                              "extensions",
                              "policy",
                              admission_group,
                              rbac_group,
                              "apiextensions.k8s.io",
                              "apiregistration.k8s.io",
                              "authentication.k8s.io",
                              "authorization.k8s.io",
                              "certificates.k8s.io",
                              "coordination.k8s.io",
                              "discovery.k8s.io",
                              "events.k8s.io",
                              "flowcontrol.apiserver.k8s.io",
                              "internal.apiserver.k8s.io",
                              "networking.k8s.io",
                              "node.k8s.io",
                              "resource.k8s.io",
                              "scheduling.k8s.io",
                              "storage.k8s.io",
                              "storagemigration.k8s.io"});
}

Discovery assumed_discovery(const Objects& objects) {
  Discovery discovery;
  add_defined_kinds(discovery, objects);
  for (const Object& object : objects) {
    const ObjectId& id = object.id();
    ApiResource guess{id.group, version_of(object.api_version()), id.kind, plural_of(id.kind)};
    guess.namespaced = is_custom(id) ? !id.ns.empty() || !id.kind.starts_with("Cluster") || id.kind == "Cluster"
                                     : !is_cluster_scoped(id.kind);
    if (const ApiResource* known = discovery.preferred(id.group_kind())) {
      guess.plural = known->plural;
      guess.namespaced = known->namespaced;
    }
    discovery.add(guess);
  }
  return discovery;
}

Discovery with_assumed_kinds(Discovery served, const Objects& objects) {
  const Discovery assumed = assumed_discovery(objects);
  for (const Object& each : objects) served.add(*assumed.find(each.id().group_kind(), version_of(each.api_version())));
  return served;
}

ApiResource resource_of(KindName kind) {
  return {std::string(kind.group), "v1", std::string(kind.kind), plural_of(kind.kind), !is_cluster_scoped(kind.kind)};
}

bool is_system_namespace(const ObjectId& id) {
  return id.is(name_space) && is_among(id.name, {"default", "kube-system", "kube-public", "kube-node-lease"});
}

bool is_transient(const ApiResource& resource) {
  return (resource.kind == "Event" && is_among(resource.group, {"", "events.k8s.io"})) ||
         (resource.kind == "Lease" && resource.group == "coordination.k8s.io");
}

bool is_cluster_default(const Object& object) {
  const std::string& name = object.id().name;
  if (object.is(service_account)) return name == "default";
  if (object.is(config_map)) {
    return is_among(name, {"kube-root-ca.crt", "openshift-service-ca.crt", "istio-ca-root-cert"});
  }
  // A token that was generated for an account goes with the account, which is judged in its own right.
  const std::string& account = object.annotation("kubernetes.io/service-account.name");
  return object.is(secret) && is_generated_for(account, name);
}

}  // namespace davit::kinds
