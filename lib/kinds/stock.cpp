#include "kinds/stock.hpp"

#include "base/text.hpp"
#include "kinds/builtin.hpp"

namespace davit::kinds {
namespace {

constexpr std::pair<const char*, const char*> stock_kinds[] = {
    {"v1",
     "ConfigMap Endpoints LimitRange Namespace Node PersistentVolume PersistentVolumeClaim Pod ResourceQuota Secret "
     "Service ServiceAccount"},
    {"admissionregistration.k8s.io/v1",
     "MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding "
     "ValidatingWebhookConfiguration"},
    {"apiextensions.k8s.io/v1", "CustomResourceDefinition"},
    {"apiregistration.k8s.io/v1", "APIService"},
    {"apps/v1", "DaemonSet Deployment ReplicaSet StatefulSet"},
    {"autoscaling/v2", "HorizontalPodAutoscaler"},
    {"autoscaling/v1", "HorizontalPodAutoscaler"},
    {"batch/v1", "CronJob Job"},
    {"certificates.k8s.io/v1", "CertificateSigningRequest"},
    {"coordination.k8s.io/v1", "Lease"},
    {"discovery.k8s.io/v1", "EndpointSlice"},
    {"flowcontrol.apiserver.k8s.io/v1", "FlowSchema PriorityLevelConfiguration"},
    {"networking.k8s.io/v1", "Ingress IngressClass NetworkPolicy"},
    {"node.k8s.io/v1", "RuntimeClass"},
    {"policy/v1", "PodDisruptionBudget"},
    {"rbac.authorization.k8s.io/v1", "ClusterRole ClusterRoleBinding Role RoleBinding"},
    {"scheduling.k8s.io/v1", "PriorityClass"},
    {"storage.k8s.io/v1", "CSIDriver StorageClass"},
};

}  // namespace

Discovery stock_discovery(const std::string& version) {
  Objects samples;
  for (const auto& [api_version, names] : stock_kinds) {
    for (const std::string& kind : split(names, ' '))
      samples.emplace_back(Json{{"apiVersion", api_version}, {"kind", kind}});
  }
  Discovery discovery = assumed_discovery(samples);
  std::vector<std::string> numbers =
      split(version.empty() ? "1.34" : version.substr(version.starts_with('v') ? 1 : 0), '.');
  numbers.resize(std::max<std::size_t>(numbers.size(), 3), "0");
  discovery.server_version = numbers[0] + "." + numbers[1];
  discovery.git_version = "v" + join(numbers, ".");
  return discovery;
}

}  // namespace davit::kinds
