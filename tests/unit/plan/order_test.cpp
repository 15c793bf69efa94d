// One test for each row of the table in docs/ordering.md.
#include <doctest/doctest.h>

#include "base/text.hpp"
#include "deploy/order_preview.hpp"
#include "support/manifests.hpp"

namespace davit::test {
namespace {

// Objects are named "Kind/name".
class Order {
 public:
  explicit Order(const std::string& manifests, plan::Goal goal = plan::Goal::deploy)
      : plan(deploy::plan_offline({.goal = goal, .app = {.ns = "ns"}}, objects(manifests))) {}

  // "no" unless `later` waits for `earlier` directly; otherwise "exists" or "settled".
  [[nodiscard]] std::string waits(const std::string& later, const std::string& earlier) const {
    std::string need = "no";
    for (const graph::Edge& edge : plan.order.prerequisites(node(later))) {
      if (edge.from == node(earlier) && need != "settled") {
        need = edge.need == graph::Need::settled ? "settled" : "exists";
      }
    }
    return need;
  }

  [[nodiscard]] std::string reason(const std::string& later, const std::string& earlier) const {
    for (const graph::Edge& edge : plan.order.prerequisites(node(later))) {
      if (edge.from == node(earlier)) return edge.reason;
    }
    return "";
  }

  [[nodiscard]] Diagnostics errors() const { return plan.findings.of(plan::Severity::error); }

  plan::Plan plan;

 private:
  [[nodiscard]] graph::Node node(const std::string& name) const {
    const auto found =
        std::ranges::find(plan.steps, name, [](const plan::Step& step) { return step.id().str(step.id().ns); });
    REQUIRE_MESSAGE(found != plan.steps.end(), name);
    return static_cast<graph::Node>(found - plan.steps.begin());
  }
};

Order on_delete(const std::string& manifests) { return Order(manifests, plan::Goal::delete_objects); }

std::string webhook(const std::string& rule, const std::string& more = "") {
  return object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "hook",
                "webhooks: [{name: hook.test, clientConfig: {service: {namespace: hooks, name: backend}}, rules: "
                "[{operations: [CREATE], " +
                    rule + "}], " + more + "}]") +
         service("hooks/backend") + workload("hooks/backend", {.pod = "priorityClassName: high"});
}

TEST_CASE("an object needs its Namespace, and a custom resource its CRD established; deleting reverses both") {
  const std::string manifests = custom("Widget", "one") + definition("Widget") + name_space("ns");
  CHECK(Order(manifests).waits("Widget/one", "Namespace/ns") == "exists");
  CHECK(Order(manifests).waits("Widget/one", "CustomResourceDefinition/widgets.example.com") == "settled");
  CHECK(on_delete(manifests).waits("Namespace/ns", "Widget/one") == "settled");
  CHECK(on_delete(manifests).waits("CustomResourceDefinition/widgets.example.com", "Widget/one") == "settled");
}

TEST_CASE("every custom resource needs every identity, even if it names none") {
  const std::string manifests = custom("ClusterThing", "one") + identity("elsewhere", "any") +
                                token_secret("elsewhere/token", "any") + secret("plain");
  for (const char* each : {"ServiceAccount/any", "Role/any", "RoleBinding/any", "Secret/token"}) {
    CHECK(Order(manifests).waits("ClusterThing/one", each) == "exists");
    CHECK(on_delete(manifests).waits(each, "ClusterThing/one") == "settled");
  }
  CHECK(Order(manifests).waits("ClusterThing/one", "Secret/plain") == "no");
}

TEST_CASE("an object that names an account needs each binding that reaches it, with roles, aggregated ones too") {
  const Order order(
      workload("web", {.pod = "serviceAccountName: web"}) + account("web") + token_secret("token", "web") +
      identity("ns", "stranger") + binding("RoleBinding", "other/by-name", "Role/local", subject("ns", "web")) +
      role("Role", "other/local", "") +
      binding("ClusterRoleBinding", "by-user", "ClusterRole/whole",
              "{kind: User, name: 'system:serviceaccount:ns:web'}") +
      role("ClusterRole", "whole", "") + "aggregationRule: {clusterRoleSelectors: [{matchLabels: {of: whole}}]}\n" +
      role("ClusterRole", "part, labels: {of: whole}", "") +
      binding("ClusterRoleBinding", "by-group", "ClusterRole/edit",
              "{kind: Group, name: 'system:serviceaccounts:ns'}") +
      role("ClusterRole", "into-view, labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}", ""));
  CHECK(order.reason("Deployment/web", "ServiceAccount/web") == "spec.template.spec.serviceAccountName");
  for (const char* each :
       {"Secret/token", "RoleBinding/by-name", "Role/local", "ClusterRoleBinding/by-user", "ClusterRole/whole",
        "ClusterRole/part", "ClusterRoleBinding/by-group", "ClusterRole/into-view"}) {
    CHECK_MESSAGE(order.waits("Deployment/web", each) == "exists", each);
  }
  CHECK(order.waits("Deployment/web", "RoleBinding/stranger") == "no");
}

TEST_CASE("a custom resource needs the Namespaces in which its account has bindings") {
  const Order order(custom("Widget", "one", "serviceAccountName: robot") +
                    binding("RoleBinding", "target/robot", "Role/x", subject("ns", "robot")) + name_space("target") +
                    name_space("unrelated"));
  CHECK(order.waits("Widget/one", "Namespace/target") == "exists");
  CHECK(order.waits("Widget/one", "Namespace/unrelated") == "no");
}

TEST_CASE("on delete only, a custom resource and its CRD need the workloads that may control or convert it") {
  const auto running_as = [](const std::string& name, const std::string& verb) {
    return workload(name, {.pod = "serviceAccountName: " + name}) +
           role("ClusterRole", name, "{apiGroups: [example.com], resources: [widgets], verbs: [" + verb + "]}") +
           binding("ClusterRoleBinding", name, "ClusterRole/" + name, subject("ns", name));
  };
  const std::string manifests =
      custom("Widget", "one") + running_as("operator", "update") + running_as("observer", "list") +
      service("converter") + workload("converter") + definition("Widget") +
      "  conversion: {webhook: {clientConfig: {service: {namespace: ns, name: converter}}}}\n";
  const Order deleting = on_delete(manifests);
  CHECK(deleting.waits("Deployment/operator", "Widget/one") == "settled");
  CHECK(deleting.waits("Deployment/operator", "CustomResourceDefinition/widgets.example.com") == "settled");
  CHECK(deleting.waits("Deployment/converter", "Widget/one") == "settled");
  CHECK(deleting.waits("Service/converter", "Widget/one") == "settled");
  CHECK(deleting.waits("Deployment/observer", "Widget/one") == "no");
  CHECK(Order(manifests).waits("Widget/one", "Deployment/operator") == "no");
}

TEST_CASE("on delete only, a custom resource needs Secrets, ConfigMaps and what installs operators") {
  const std::string manifests = custom("Widget", "one") + secret("login") + config_map("conf") +
                                object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "operator");
  for (const char* each : {"Secret/login", "ConfigMap/conf", "HelmRelease/operator"}) {
    CHECK(on_delete(manifests).waits(each, "Widget/one") == "settled");
    CHECK(Order(manifests).waits("Widget/one", each) == "no");
  }
}

TEST_CASE("a binding needs its role and accounts, and a token Secret its account") {
  const Order order(identity("ns", "robot") + token_secret("token", "robot"));
  CHECK(order.reason("RoleBinding/robot", "Role/robot") == "roleRef");
  CHECK(order.reason("RoleBinding/robot", "ServiceAccount/robot") == "subjects");
  CHECK(order.waits("Secret/token", "ServiceAccount/robot") == "exists");
}

TEST_CASE("a workload needs what its pods name and what constrains its namespace, but only to exist") {
  const Order order(
      workload("web", {.pod = "priorityClassName: x, runtimeClassName: x, volumes: [{persistentVolumeClaim: "
                              "{claimName: x}}, {projected: {sources: [{secret: {name: x}}]}}]",
                       .container = "envFrom: [{configMapRef: {name: x}}]"}) +
      config_map("x") + secret("x") + object("v1", "PersistentVolumeClaim", "x") +
      object("scheduling.k8s.io/v1", "PriorityClass", "x") + object("node.k8s.io/v1", "RuntimeClass", "x") +
      object("v1", "ResourceQuota", "x") + object("v1", "LimitRange", "x") +
      object("networking.k8s.io/v1", "NetworkPolicy", "x") + object("v1", "LimitRange", "other/far") +
      config_map("unused"));
  for (const std::string kind : {"ConfigMap", "Secret", "PersistentVolumeClaim", "PriorityClass", "RuntimeClass",
                                 "ResourceQuota", "LimitRange", "NetworkPolicy"}) {
    CHECK_MESSAGE(order.waits("Deployment/web", kind + "/x") == "exists", kind);
  }
  CHECK(order.waits("Deployment/web", "LimitRange/far") == "no");
  CHECK(order.waits("Deployment/web", "ConfigMap/unused") == "no");
}

TEST_CASE("claims, autoscalers and Ingresses need the class, target or Secret that they name") {
  const Order order(
      object("v1", "PersistentVolumeClaim", "x", "spec: {storageClassName: x}") +
      object("storage.k8s.io/v1", "StorageClass", "x") +
      object("autoscaling/v2", "HorizontalPodAutoscaler", "x",
             "spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: x}}") +
      workload("x") +
      object("networking.k8s.io/v1", "Ingress", "x", "spec: {ingressClassName: x, tls: [{secretName: x}]}") +
      secret("x") + object("networking.k8s.io/v1", "IngressClass", "x"));
  CHECK(order.waits("PersistentVolumeClaim/x", "StorageClass/x") == "exists");
  CHECK(order.waits("HorizontalPodAutoscaler/x", "Deployment/x") == "exists");
  CHECK(order.waits("Ingress/x", "Secret/x") == "exists");
  CHECK(order.waits("Ingress/x", "IngressClass/x") == "exists");
}

TEST_CASE("what a webhook intercepts needs its backend ready, except what that may need to start") {
  const std::string manifests = webhook("apiGroups: ['*'], resources: ['*']") + config_map("far") +
                                custom("Widget", "hooks/near") + config_map("hooks/near") + definition("Widget") +
                                account("robot") + name_space("ns") +
                                object("scheduling.k8s.io/v1", "PriorityClass", "high");
  const std::string hook = "MutatingWebhookConfiguration/hook";
  const Order order(manifests);
  CHECK(order.plan.dropped.empty());
  for (const char* each : {"ConfigMap/far", "Widget/near"}) {
    CHECK(order.waits(each, hook) == "exists");
    CHECK(order.waits(each, "Deployment/backend") == "settled");
    CHECK(on_delete(manifests).waits(hook, each) == "settled");
  }
  for (const char* each : {"ConfigMap/near", "CustomResourceDefinition/widgets.example.com", "ServiceAccount/robot",
                           "Namespace/ns", "PriorityClass/high", "Service/backend", "Deployment/backend"}) {
    CHECK_MESSAGE(order.waits(hook, each) == "exists", each);
  }
  CHECK(on_delete(manifests).waits("Deployment/backend", hook) == "settled");
}

TEST_CASE("a webhook for pods intercepts workloads, as far as its selectors allow") {
  const Order order(webhook("apiGroups: [''], resources: [pods]",
                            "namespaceSelector: {matchLabels: {inject: 'on'}}, objectSelector: {matchExpressions: "
                            "[{key: app, operator: NotIn, values: [exempt]}]}") +
                    name_space("mesh, labels: {inject: 'on'}") + name_space("plain") + workload("mesh/in") +
                    workload("mesh/exempt") + workload("plain/out") + workload("unknown/maybe"));
  CHECK(order.waits("Deployment/in", "Deployment/backend") == "settled");
  CHECK(order.waits("Deployment/maybe", "Deployment/backend") == "settled");
  CHECK(order.waits("Deployment/exempt", "Deployment/backend") == "no");
  CHECK(order.waits("Deployment/out", "Deployment/backend") == "no");
}

TEST_CASE("an APIService needs its Service and backend to exist, and its resources need it ready") {
  const Order order(object("apiregistration.k8s.io/v1", "APIService", "v1.example.com",
                           "spec: {service: {namespace: ns, name: api}}") +
                    service("api") + workload("api") + custom("Widget", "one"));
  CHECK(order.waits("APIService/v1.example.com", "Service/api") == "exists");
  CHECK(order.waits("APIService/v1.example.com", "Deployment/api") == "exists");
  CHECK(order.waits("Widget/one", "APIService/v1.example.com") == "settled");
}

TEST_CASE("declared order needs readiness, is reversed on delete, and beats what is inferred") {
  for (const std::string declaration : {"config.kubernetes.io/depends-on: example.com/namespaces/ns/Widget/one",
                                        "kapp.k14s.io/change-rule.x: upsert after upserting Widget-group"}) {
    const std::string manifests = custom("Widget", "one, annotations: {kapp.k14s.io/change-group: '{kind}-group'}") +
                                  custom("Widget", "two") + account("late, annotations: {" + declaration + "}") +
                                  account("early");
    const Order order(manifests);
    CHECK(order.waits("ServiceAccount/late", "Widget/one") == "settled");
    CHECK(order.plan.dropped.size() == 1);
    CHECK(order.waits("Widget/one", "ServiceAccount/early") == "exists");
    CHECK(order.waits("Widget/two", "ServiceAccount/late") == "exists");
    CHECK(on_delete(manifests).waits("Widget/one", "ServiceAccount/late") == "settled");
  }
  CHECK(
      Order(
          workload(
              "web, annotations: {kapp.k14s.io/change-rule: upsert before upserting change-groups.kapp.k14s.io/rbac}") +
          role("Role", "x", ""))
          .waits("Role/x", "Deployment/web") == "settled");
}

TEST_CASE("a declared cycle is an error that spells out the loop, but does not stop a delete") {
  const auto after = [](const std::string& name, const std::string& other) {
    return config_map(name + ", annotations: {config.kubernetes.io/depends-on: /namespaces/ns/ConfigMap/" + other +
                      "}");
  };
  const std::string manifests = after("a", "b") + after("b", "a");
  const Diagnostics problems = Order(manifests).errors();
  REQUIRE(problems.size() == 1);
  CHECK(problems[0].hint ==
        "ConfigMap/b in ns waits for ConfigMap/a in ns (depends-on)\nConfigMap/a in ns waits for ConfigMap/b in ns "
        "(depends-on)");
  CHECK(on_delete(manifests).errors().empty());
  CHECK(contains(Order(after("a", "absent")).errors().at(0).message, "not in the manifests"));
  for (const std::string bad : {"config.kubernetes.io/depends-on: a", "kapp.k14s.io/change-rule: first",
                                "kapp.k14s.io/change-group: '{crd-kind}'"}) {
    CHECK(Order(config_map("a, annotations: {" + bad + "}")).errors().at(0).where.line == 2);
  }
}

TEST_CASE("an admission policy comes after its parameters, and before what it matches") {
  const std::string group = "admissionregistration.k8s.io/v1";
  const Order order(workload("web") + secret("login") + config_map("limits") +
                    object(group, "ValidatingAdmissionPolicy", "p",
                           "spec: {paramKind: {apiVersion: v1, kind: ConfigMap}, matchConstraints: {resourceRules: "
                           "[{apiGroups: ['', apps], operations: [CREATE], resources: [deployments, configmaps]}]}}") +
                    object(group, "ValidatingAdmissionPolicyBinding", "b",
                           "spec: {policyName: p, paramRef: {name: limits, namespace: ns}}"));
  CHECK(order.waits("ValidatingAdmissionPolicyBinding/b", "ValidatingAdmissionPolicy/p") == "exists");
  CHECK(order.waits("ValidatingAdmissionPolicyBinding/b", "ConfigMap/limits") == "exists");
  CHECK(order.waits("Deployment/web", "ValidatingAdmissionPolicyBinding/b") == "exists");
  CHECK(order.waits("Secret/login", "ValidatingAdmissionPolicyBinding/b") == "no");
  CHECK(order.plan.dropped.empty());
}

TEST_CASE("many users of one account wait for its many bindings, with edges in proportion to their sum") {
  for (const std::string& who :
       {subject("ns", "robot"), std::string("{kind: Group, name: 'system:serviceaccounts'}")}) {
    std::string manifests = account("robot");
    for (int i = 0; i < 100; ++i) {
      const std::string name = "n" + std::to_string(i);
      manifests += binding("RoleBinding", name, "ClusterRole/view", who) +
                   workload(name, {.pod = "serviceAccountName: robot"}) +
                   custom("Widget", name, "serviceAccountName: robot");
    }
    const Order order(manifests);
    CHECK(order.waits("Deployment/n7", "RoleBinding/n93") == "exists");
    CHECK(order.plan.order.edges().size() < 1500);
    CHECK(on_delete(manifests).waits("RoleBinding/n93", "Widget/n7") == "settled");
    CHECK(on_delete(manifests).plan.order.edges().size() < 1500);
  }
}

}  // namespace
}  // namespace davit::test
