// The kinds that davit's rules speak of, and the classes that they fall into.
#pragma once

#include "object/id.hpp"

namespace davit::kinds {

constexpr std::string_view rbac_group = "rbac.authorization.k8s.io";
constexpr std::string_view admission_group = "admissionregistration.k8s.io";

constexpr KindName admission_policy{admission_group, "ValidatingAdmissionPolicy"};
constexpr KindName admission_policy_binding{admission_group, "ValidatingAdmissionPolicyBinding"};
constexpr KindName api_service{"apiregistration.k8s.io", "APIService"};
constexpr KindName autoscaler{"autoscaling", "HorizontalPodAutoscaler"};
constexpr KindName claim{"", "PersistentVolumeClaim"};
constexpr KindName cluster_role{rbac_group, "ClusterRole"};
constexpr KindName cluster_role_binding{rbac_group, "ClusterRoleBinding"};
constexpr KindName config_map{"", "ConfigMap"};
constexpr KindName crd{"apiextensions.k8s.io", "CustomResourceDefinition"};
constexpr KindName cron_job{"batch", "CronJob"};
constexpr KindName daemon_set{"apps", "DaemonSet"};
constexpr KindName deployment{"apps", "Deployment"};
constexpr KindName endpoints{"", "Endpoints"};
constexpr KindName event{"", "Event"};
constexpr KindName ingress{"networking.k8s.io", "Ingress"};
constexpr KindName job{"batch", "Job"};
constexpr KindName limit_range{"", "LimitRange"};
constexpr KindName mutating_policy{admission_group, "MutatingAdmissionPolicy"};
constexpr KindName mutating_policy_binding{admission_group, "MutatingAdmissionPolicyBinding"};
constexpr KindName mutating_webhooks{admission_group, "MutatingWebhookConfiguration"};
constexpr KindName name_space{"", "Namespace"};
constexpr KindName network_policy{"networking.k8s.io", "NetworkPolicy"};
constexpr KindName pod{"", "Pod"};
constexpr KindName priority_class{"scheduling.k8s.io", "PriorityClass"};
constexpr KindName quota{"", "ResourceQuota"};
constexpr KindName replica_set{"apps", "ReplicaSet"};
constexpr KindName replication_controller{"", "ReplicationController"};
constexpr KindName role{rbac_group, "Role"};
constexpr KindName role_binding{rbac_group, "RoleBinding"};
constexpr KindName runtime_class{"node.k8s.io", "RuntimeClass"};
constexpr KindName secret{"", "Secret"};
constexpr KindName service{"", "Service"};
constexpr KindName service_account{"", "ServiceAccount"};
constexpr KindName stateful_set{"apps", "StatefulSet"};
constexpr KindName storage_class{"storage.k8s.io", "StorageClass"};
constexpr KindName validating_webhooks{admission_group, "ValidatingWebhookConfiguration"};
constexpr KindName volume{"", "PersistentVolume"};

inline bool is_role(const ObjectId& id) { return id.is(role) || id.is(cluster_role); }
inline bool is_binding(const ObjectId& id) { return id.is(role_binding) || id.is(cluster_role_binding); }
inline bool is_webhook_configuration(const ObjectId& id) {
  return id.is(validating_webhooks) || id.is(mutating_webhooks);
}

inline ObjectId namespace_id(std::string_view name) { return make_id(name_space, "", name); }

}  // namespace davit::kinds
