#include "kinds/removed_apis.hpp"

#include "base/text.hpp"

namespace davit::kinds {
namespace {

struct Row {
  std::string_view api_version;
  std::string_view kind;  // Empty for every kind that no earlier row names.
  Removal removal;
};

constexpr Removal of_webhooks{"1.22", "admissionregistration.k8s.io/v1"};
constexpr Removal of_policies{"1.34", "admissionregistration.k8s.io/v1"};

constexpr Row rows[] = {
    {"extensions/v1beta1", "Ingress", {"1.22", "networking.k8s.io/v1"}},
    {"extensions/v1beta1", "NetworkPolicy", {"1.16", "networking.k8s.io/v1"}},
    {"extensions/v1beta1", "PodSecurityPolicy", {"1.16", "Pod Security Admission"}},
    {"extensions/v1beta1", "", {"1.16", "apps/v1"}},
    {"apps/v1beta1", "", {"1.16", "apps/v1"}},
    {"apps/v1beta2", "", {"1.16", "apps/v1"}},
    {"admissionregistration.k8s.io/v1beta1", "MutatingWebhookConfiguration", of_webhooks},
    {"admissionregistration.k8s.io/v1beta1", "ValidatingWebhookConfiguration", of_webhooks},
    {"apiextensions.k8s.io/v1beta1", "", {"1.22", "apiextensions.k8s.io/v1"}},
    {"apiregistration.k8s.io/v1beta1", "", {"1.22", "apiregistration.k8s.io/v1"}},
    {"certificates.k8s.io/v1beta1", "CertificateSigningRequest", {"1.22", "certificates.k8s.io/v1"}},
    {"coordination.k8s.io/v1beta1", "Lease", {"1.22", "coordination.k8s.io/v1"}},
    {"networking.k8s.io/v1beta1", "Ingress", {"1.22", "networking.k8s.io/v1"}},
    {"networking.k8s.io/v1beta1", "IngressClass", {"1.22", "networking.k8s.io/v1"}},
    {"rbac.authorization.k8s.io/v1beta1", "", {"1.22", "rbac.authorization.k8s.io/v1"}},
    {"scheduling.k8s.io/v1beta1", "", {"1.22", "scheduling.k8s.io/v1"}},
    {"storage.k8s.io/v1beta1", "CSIDriver", {"1.22", "storage.k8s.io/v1"}},
    {"storage.k8s.io/v1beta1", "CSINode", {"1.22", "storage.k8s.io/v1"}},
    {"storage.k8s.io/v1beta1", "StorageClass", {"1.22", "storage.k8s.io/v1"}},
    {"storage.k8s.io/v1beta1", "VolumeAttachment", {"1.22", "storage.k8s.io/v1"}},
    {"autoscaling/v2beta1", "", {"1.25", "autoscaling/v2"}},
    {"batch/v1beta1", "", {"1.25", "batch/v1"}},
    {"discovery.k8s.io/v1beta1", "", {"1.25", "discovery.k8s.io/v1"}},
    {"events.k8s.io/v1beta1", "", {"1.25", "events.k8s.io/v1"}},
    {"node.k8s.io/v1beta1", "", {"1.25", "node.k8s.io/v1"}},
    {"policy/v1beta1", "PodDisruptionBudget", {"1.25", "policy/v1"}},
    {"policy/v1beta1", "PodSecurityPolicy", {"1.25", "Pod Security Admission"}},
    {"autoscaling/v2beta2", "", {"1.26", "autoscaling/v2"}},
    {"flowcontrol.apiserver.k8s.io/v1beta1", "", {"1.26", "flowcontrol.apiserver.k8s.io/v1"}},
    {"storage.k8s.io/v1beta1", "CSIStorageCapacity", {"1.27", "storage.k8s.io/v1"}},
    {"flowcontrol.apiserver.k8s.io/v1beta2", "", {"1.29", "flowcontrol.apiserver.k8s.io/v1"}},
    {"flowcontrol.apiserver.k8s.io/v1beta3", "", {"1.32", "flowcontrol.apiserver.k8s.io/v1"}},
    {"authentication.k8s.io/v1beta1", "SelfSubjectReview", {"1.33", "authentication.k8s.io/v1"}},
    {"admissionregistration.k8s.io/v1beta1", "ValidatingAdmissionPolicy", of_policies},
    {"admissionregistration.k8s.io/v1beta1", "ValidatingAdmissionPolicyBinding", of_policies},
    {"networking.k8s.io/v1beta1", "IPAddress", {"1.37", "networking.k8s.io/v1"}},
    {"networking.k8s.io/v1beta1", "ServiceCIDR", {"1.37", "networking.k8s.io/v1"}},
    {"storage.k8s.io/v1beta1", "VolumeAttributesClass", {"1.37", "storage.k8s.io/v1"}},
    {"resource.k8s.io/v1beta1", "", {"1.38", "resource.k8s.io/v1"}},
    {"resource.k8s.io/v1beta2", "", {"1.39", "resource.k8s.io/v1"}},
};

}  // namespace

std::optional<Removal> removal_of(std::string_view api_version, std::string_view kind,
                                  std::string_view server_version) {
  const auto minor = [](std::string_view version) { return parse_integer(split(version, '.').back()); };
  for (const Row& row : rows) {
    if (row.api_version != api_version || (!row.kind.empty() && row.kind != kind)) continue;
    if (server_version.empty() || minor(server_version) >= minor(row.removal.version)) return row.removal;
    break;
  }
  return std::nullopt;
}

}  // namespace davit::kinds
