// From an object that is being deleted to what it waits for, and what is left if the wait is cut short.
#include "diagnosis/orphans.hpp"
#include "unit/diagnosis/examined.hpp"

namespace davit::test {
namespace {

struct HeldClaim : Examined {
  HeldClaim() {
    exists(object("v1", "PersistentVolumeClaim", "ns/data, finalizers: [kubernetes.io/pvc-protection]") +
           workload(
               "ns/reader",
               {.kind = "Pod", .pod = "nodeName: a, volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]"}));
    deleted("PersistentVolumeClaim/data");
  }
};

struct HeldByWebhook : Examined {
  HeldByWebhook() {
    exists(config_map("ns/held, finalizers: [orphan]") + service("ns/backend"));
    deleted("ConfigMap/held");
    intercept("UPDATE", "Fail");
  }

  void intercept(const std::string& operation, const std::string& policy) {
    exists(object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "checker",
                  "webhooks: [{name: a.example.com, failurePolicy: " + policy +
                      ", clientConfig: {service: {namespace: ns, name: backend}}, rules: [{apiGroups: [''], "
                      "apiVersions: ['*'], resources: [configmaps], operations: [" +
                      operation + "]}]}]"));
  }
};

TEST_CASE_FIXTURE(HeldClaim, "a pod holds a claim only once it is on a node, and while it is to stay") {
  CHECK(verdicts() == "error claim-in-use PersistentVolumeClaim/data");
  CHECK(commands() == Words{"kubectl -n ns delete pod reader --wait=false"});
  SUBCASE("no node") { edit("Pod/reader", yaml("spec: {nodeName: null}")); }
  SUBCASE("on its way") { deleted("Pod/reader", std::chrono::seconds(0)); }
  CHECK(verdicts().empty());
}

TEST_CASE_FIXTURE(HeldClaim, "a dependent that blocks its owner's delete is in the owner's chain, and no finding") {
  exists(config_map("ns/owner, finalizers: [foregroundDeletion]"));
  deleted("ConfigMap/owner");
  edit("PersistentVolumeClaim/data", yaml("metadata: {ownerReferences: [{uid: uid-owner}]}"));
  CHECK(verdicts() == "error claim-in-use PersistentVolumeClaim/data");
  edit("PersistentVolumeClaim/data", yaml("metadata: {ownerReferences: [{uid: uid-owner, blockOwnerDeletion: true}]}"));
  CHECK(verdicts() == "error claim-in-use ConfigMap/owner");
  CHECK(says(chain(), "\n  waits for PersistentVolumeClaim/data"));
}

TEST_CASE_FIXTURE(HeldByWebhook, "a webhook is a cause only if it fails closed, is called, and has no backend") {
  CHECK(verdicts() == "error no-backend ConfigMap/held");
  SUBCASE("fails open") { intercept("UPDATE", "Ignore"); }
  SUBCASE("is not called") { intercept("CREATE", "Fail"); }
  SUBCASE("has an endpoint") {
    exists(object("discovery.k8s.io/v1", "EndpointSlice", "ns/backend", "endpoints: [{conditions: {ready: true}}]"));
  }
  CHECK(verdicts().empty());
}

TEST_CASE_FIXTURE(HeldByWebhook, "a backend that is scaled to 0 is started, rather than its webhook passed by") {
  CHECK(says(commands().at(0), R"("failurePolicy":"Ignore")"));
  exists(workload("ns/backend", {.spec = "replicas: 0"}));
  CHECK(commands() == Words{"kubectl -n ns scale deployment.apps/backend --replicas=1"});
}

TEST_CASE_FIXTURE(Examined, "of the many objects that a Namespace waits for, the first few are named") {
  for (int i = 0; i < 11; ++i) exists(config_map("ns/c" + std::to_string(i)));
  deleted("Namespace/ns", diagnosis::usual_stuck_after);
  CHECK(occurrences(chain(), "waits for ConfigMap/") == 8);
  CHECK(chain().ends_with("waits for 3 more"));
}

TEST_CASE_FIXTURE(Examined, "owners that wait for each other give one finding") {
  const std::string blocks = ", finalizers: [foregroundDeletion], ownerReferences: [{blockOwnerDeletion: true, uid: ";
  exists(config_map("ns/a" + blocks + "uid-b}]") + config_map("ns/b" + blocks + "uid-a}]"));
  for (const char* name : {"ConfigMap/a", "ConfigMap/b"}) deleted(name, diagnosis::usual_stuck_after);
  CHECK(verdicts() == "error blocking-dependents ConfigMap/a");
}

TEST_CASE_FIXTURE(Examined, "the oldest delete comes first") {
  exists(config_map("ns/a, finalizers: [orphan]") + config_map("ns/b, finalizers: [orphan]"));
  deleted("ConfigMap/a", std::chrono::hours(1));
  deleted("ConfigMap/b", std::chrono::hours(2));
  CHECK(verdicts() == "error stuck ConfigMap/b\nerror stuck ConfigMap/a");
}

TEST_CASE_FIXTURE(Examined, "the orphans of a Flux resource are deleted in reverse, unless Flux would have kept them") {
  const std::string flux = "kustomize.toolkit.fluxcd.io/";
  const std::string labels = ", labels: {" + flux + "name: apps, " + flux + "namespace: ns";
  exists(name_space("team" + labels + "}") + custom("Dial", "team/a:b" + labels + "}") + config_map("team/anothers") +
         config_map("team/kept" + labels + ", " + flux + "prune: disabled}") +
         config_map("team/paused" + labels + "}, annotations: {" + flux + "reconcile: Disabled}"));
  const auto orphan_commands = [&](const std::string& spec) {
    const std::string inventory =
        "status: {inventory: {entries: [{id: _team__Namespace}, {id: malformed}, {id: team_a__b_example.com_Dial}, "
        "{id: team_anothers__ConfigMap}, {id: team_kept__ConfigMap}, {id: team_paused__ConfigMap}, {id: "
        "team_gone__ConfigMap}]}}";
    const Object resource =
        objects(object(flux + "v1", "Kustomization", "ns/apps", "spec: {" + spec + "}\n" + inventory)).at(0);
    const auto ask = [&](const plan::ClusterState& cluster) { return diagnosis::orphans_of(resource, cluster); };
    return mapped(answered(ask).commands, [](const auto& each) { return shell_line(each); });
  };
  CHECK(orphan_commands("prune: true") ==
        Words{"kubectl -n team delete dial.example.com/a:b --ignore-not-found --wait=false",
              "kubectl delete namespace/team --ignore-not-found --wait=false"});
  for (const char* spec : {"", "prune: false", "prune: true, suspend: true", "prune: true, deletionPolicy: Orphan",
                           "prune: true, kubeConfig: {secretRef: {name: far}}"})
    CHECK(orphan_commands(spec).empty());
  denied_kinds = {"Dial"};
  CHECK(orphan_commands("prune: true").size() == 1);
}

TEST_CASE("a shell reads an advised command as the words that it was made of") {
  const std::string line = shell_line({"printf", "[%s]", "it's", "$HOME", "", "a b"}, {"--context=x"});
  CHECK(run({"sh", "-c", line}).out == "[it's][$HOME][][a b][--context=x]");
}

}  // namespace
}  // namespace davit::test
