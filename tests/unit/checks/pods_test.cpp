#include "plan/new_pods.hpp"
#include "support/upgrades.hpp"
#include "unit/plan/hand_made.hpp"

namespace davit::test {
namespace {

using plan::Code;

// The server is not asked, so all that is found comes from the rules and the lists.
struct WithPods : HandMade {
  WithPods() {
    for (const char* kind : {"ResourceQuota", "LimitRange", "Pod", "PersistentVolumeClaim"})
      lists({{"", kind}, "ns", "", true}, "");
    lists({{"admissionregistration.k8s.io", "MutatingWebhookConfiguration"}, "", "", true}, "");
    lists({{"admissionregistration.k8s.io", "MutatingAdmissionPolicyBinding"}, "", "", true}, "");
  }

  void lists(const plan::Query& query, const std::string& manifests) {
    cluster.discovery.add(kinds::resource_of({query.kind.group, query.kind.kind}));
    cluster.answers[query] = {objects(manifests)};
  }
  void has_nodes(const std::string& manifests) {
    lists({.kind = {"", "Node"}, .whole = true, .limit = plan::nodes_in_sample}, manifests);
  }
  void has_quota(const std::string& spec) {
    lists({{"", "ResourceQuota"}, "ns", "", true}, object("v1", "ResourceQuota", "ns/q", "spec: {" + spec + "}"));
  }
  void has_pods_of_web(int count) {
    std::string pods;
    for (int i = 0; i < count; ++i) {
      pods += object("v1", "Pod",
                     "ns/p" + std::to_string(i) + ", labels: {pod-template-hash: h}, ownerReferences: [{name: web-h}]",
                     "status: {conditions: [{type: Ready, status: 'True'}]}");
    }
    lists({{"", "Pod"}, "ns", "", true}, pods);
  }
  // The message of the one finding with that code.
  [[nodiscard]] std::string said(Code code, const std::string& manifests) const {
    std::string text;
    for (const plan::Finding& each : plan_for(manifests).findings.all)
      text += each.code == code ? std::string(name_of(each.severity)) + ": " + each.text.message : "";
    return text;
  }
};

TEST_SUITE_BEGIN("pods");

TEST_CASE_FIXTURE(WithPods, "unschedulable: only what no node could ever take") {
  const auto is_placed = [&](const std::string& pod, const std::string& kind = "Deployment") {
    return said(Code::unschedulable, workload("web", {.kind = kind, .pod = pod})).empty();
  };
  const auto affinity = [](const std::string& term) {
    return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "
           "[{matchExpressions: [" +
           term + "]}]}}}";
  };
  has_nodes("");
  CHECK(is_placed("nodeSelector: {pool: none}"));
  has_nodes(
      object("v1", "Node", "a, labels: {pool: gpu}", "spec: {taints: [{key: gpu, value: 'yes', effect: NoSchedule}]}") +
      object("v1", "Node", "b, labels: {pool: web}",
             "spec: {taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]}\nstatus: {allocatable: "
             "{cpu: 2}}"));
  const std::string large = "initContainers: [{name: i, resources: {requests: {cpu: 3}}}]";
  for (const std::string& pod :
       Words{"", "nodeSelector: {pool: web}", "nodeSelector: {pool: gpu}, tolerations: [{key: gpu, value: 'yes'}]",
             large + ", tolerations: [{operator: Exists}]", affinity("{key: cores, operator: Gt, values: ['2']}"),
             "nodeSelector: {pool: none}, schedulerName: other"})
    CHECK_MESSAGE(is_placed(pod), pod);
  for (const std::string& pod : Words{"nodeSelector: {pool: none}", "nodeSelector: {pool: gpu}", large,
                                      "nodeSelector: {pool: gpu}, tolerations: [{key: gpu, value: 'no'}]",
                                      affinity("{key: pool, operator: NotIn, values: [gpu, web]}")})
    CHECK_MESSAGE(!is_placed(pod), pod);
  CHECK(is_placed("nodeSelector: {pool: none}", "DaemonSet"));
}

TEST_CASE_FIXTURE(WithPods, "quota: a rollout needs room for one more pod, unless an old one may go first") {
  deployed(workload("web", {.spec = "replicas: 2"}));
  has_pods_of_web(2);
  has_quota("hard: {pods: 2}");
  CHECK(said(Code::quota, workload("web", {.image = "app:2", .spec = "replicas: 2"})) ==
        "warning: Deployment/web: while it rolls, ResourceQuota/q lacks 1 of pods (3 needed, 2 allowed)");
  const auto rolling = [&](const std::string& limits) {
    return said(Code::quota, workload("web", {.image = "app:2",
                                              .spec = "replicas: 2, strategy: {rollingUpdate: {" + limits + "}}"}));
  };
  CHECK(says(rolling("maxUnavailable: 1"), "for the plan's surge"));
  CHECK(rolling("maxUnavailable: 1, maxSurge: 0").empty());
  CHECK(says(said(Code::quota, workload("api", {.spec = "replicas: 2"})), "until what is pruned has gone"));
  CHECK(says(said(Code::quota, workload("web", {.spec = "replicas: 2"}) + hook_job("migrate", "pre-upgrade")),
             "Job/migrate: while it runs"));
  has_quota("hard: {pods: 2}, scopes: [Terminating]");
  CHECK(said(Code::quota, workload("web", {.spec = "replicas: 9"})).empty());
}

TEST_CASE_FIXTURE(WithPods, "quota: hooks take turns, and claims add up") {
  has_quota("hard: {pods: 3, growing.storageclass.storage.k8s.io/requests.storage: 3Gi}");
  const std::string hooks = hook_job("one", "post-install") + hook_job("two", "post-install");
  CHECK(said(Code::quota, Database{}.yaml() + hooks).empty());
  CHECK(says(said(Code::quota, Database{.size = "2Gi"}.yaml()), "lacks 1Gi of growing.storageclass"));
}

TEST_CASE_FIXTURE(WithPods,
                  "pods-refused: a rule of the plan is an error, unless the pods come first or may be mended") {
  const std::string quota = object("v1", "ResourceQuota", "q", "spec: {hard: {cpu: 1}}");
  const std::string mutator = object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "m",
                                     "webhooks: [{name: a.b.c, rules: [{apiGroups: [''], apiVersions: [v1], resources: "
                                     "[pods], operations: [CREATE]}]}]");
  CHECK(said(Code::pods_refused, quota + workload("web")).starts_with("error"));
  CHECK(said(Code::pods_refused, quota + workload("web") + mutator).starts_with("warning"));
  CHECK(said(Code::pods_refused, quota + hook_job("early", "pre-install")).empty());
  CHECK(said(Code::pods_refused, quota + workload("web", {.spec = "paused: true"})).empty());
  CHECK(said(Code::pods_refused,
             quota + workload("web") +
                 object("v1", "LimitRange", "l", "spec: {limits: [{type: Container, max: {cpu: 1}}]}"))
            .empty());
  lists({{"admissionregistration.k8s.io", "MutatingWebhookConfiguration"}, "", "", true}, mutator);
  CHECK(said(Code::pods_refused, quota + workload("web")).starts_with("warning"));
}

TEST_CASE("a StatefulSet's pod has its claim templates' volumes") {
  const Object pod = plan::pod_of(objects(Database{}.yaml()).front());
  CHECK(at(pod.body(), "spec.volumes") ==
        yaml("{v: [{name: data, persistentVolumeClaim: {claimName: data-db-0}}]}").at("v"));
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
