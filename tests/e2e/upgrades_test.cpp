// The changes that Kubernetes refuses as one write, or never finishes.
#include "support/upgrades.hpp"

#include <fmt/core.h>

namespace davit::test {
namespace {

const std::string strictly = "-o json --fail-on data-loss,downtime --max-deletes 0";

struct Upgrades : UpgradeScenario {
  Upgrades() { cluster.apply(storage_class("growing", true)); }

  // What the installer's account is given. Returns the flag that acts as it.
  [[nodiscard]] std::string installer_for(const std::string& manifests, const std::string& flags = "") const {
    apply(ended(davit("rbac -a app -f - --service-account installer " + flags, manifests)).out);
    const std::string user = "system:serviceaccount:" + ns + ":installer";
    cluster.await_rights(user, "get configmaps/davit.app -n " + ns);
    return " --as " + user;
  }
  // What a release before these upgrades granted for workloads and Services.
  [[nodiscard]] std::string older_installer() const {
    return user_with(
               "{apiGroups: [apps, ''], resources: [statefulsets, deployments, services, configmaps], "
               "verbs: [get, create, patch, delete]}") +
           " --history-max 0";
  }
};

std::string substeps_of(const Ran& ran, std::string_view object) {
  const Json change = change_of(ran, object);
  return join(mapped(list_at(change, "steps"), [](const Json& each) { return text_at(each, "action"); }), " ");
}

TEST_SUITE_BEGIN("upgrades");

TEST_CASE_FIXTURE(Upgrades, "volumes grow around running pods, with what others set, and a rollback keeps the size") {
  Database db{.spec = "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}"};
  REQUIRE(exited(deploy(db.yaml())));
  kubectl("scale statefulset/db --replicas 2");
  kubectl("rollout restart statefulset/db");
  kubectl("rollout status statefulset/db --timeout 60s");
  const std::string before = uids("pods,pvc");
  const Json old = get("statefulset/db");

  db.size = "2Gi";
  cluster.audit();
  CHECK(says(ended(diff(db.yaml()), 3).out, "1. patch PersistentVolumeClaim/data-db-0, data-db-1: to 2Gi"));
  CHECK(cluster.audit().writes().empty());
  const Ran ran = deploy(db.yaml(), strictly);
  CHECK(action_of(ran, "StatefulSet/db") == "replace");
  CHECK(substeps_of(ran, "StatefulSet/db") == "patch await delete create");
  CHECK(findings_of(ran).empty());
  CHECK(cluster.audit().in_order("davit patch secrets " + in("davit-copy.statefulset.db"),
                                 "davit delete statefulsets " + in("db")));
  CHECK(each("pvc", "status.capacity.storage") == "2Gi 2Gi");
  const Json made = get("statefulset/db");
  CHECK(at(made, "metadata.uid") != at(old, "metadata.uid"));
  CHECK(at(made, "spec.template") == at(old, "spec.template"));
  CHECK(at(made, "spec.replicas") == 2);
  CHECK(eventually([&] {
    return occurrences(each("pods,pvc", "metadata.ownerReferences[].uid"), text_at(made, "metadata.uid")) == 4;
  }));
  CHECK_FALSE(has_stored_copy());
  CHECK(exited(diff(db.yaml()), 0));

  CHECK(finds(ended(davit("rollback -a app -y -o json")), "warning volume-claims StatefulSet/db", {"keeps 2Gi"}));
  CHECK(says(value("statefulset/db", "spec.volumeClaimTemplates"), "2Gi"));
  CHECK(uids("pods,pvc") == before);
}

TEST_CASE_FIXTURE(Upgrades, "a claim template's label changes with the image, and a field that left is removed") {
  REQUIRE(exited(
      deploy(Database{.metadata = ", labels: {chart: v1, old: x}", .spec = "replicas: 2, minReadySeconds: 1"}.yaml())));
  const std::string claims = uids("pvc");
  const Database next{.image = "db:2", .metadata = ", labels: {chart: v2}, annotations: {note: a}"};
  const Ran ran = deploy(next.yaml(), strictly + installer_for(next.yaml()) + " --history-max 0");
  CHECK(substeps_of(ran, "StatefulSet/db") == "patch delete create");
  CHECK(finds(ran, "note restart StatefulSet/db"));
  CHECK(uids("pvc") == claims);
  CHECK(value("pvc/data-db-1", "metadata.labels") == R"({"app":"db","chart":"v2"})");
  CHECK(each("pods", "spec.containers[].image") == "db:2 db:2");
  CHECK_FALSE(has(get("statefulset/db"), "spec.minReadySeconds"));
}

TEST_CASE_FIXTURE(Upgrades, "what keeps a volume from growing stops the plan before the first write") {
  cluster.apply(storage_class("fixed", false));
  Database db{.spec = "replicas: 1", .storage_class = "fixed"};
  REQUIRE(exited(deploy(db.yaml())));
  const std::string older = older_installer();
  db.size = "2Gi";
  cluster.audit();
  CHECK(
      fails_with(deploy(db.yaml(), "-o json"), "volume-claims StatefulSet/db", {"data-db-0", "allowVolumeExpansion"}));
  CHECK(refused(deploy(db.yaml(), older), {"lacks", "persistentvolumeclaims", "davit-copy.statefulset.db"}));
  CHECK(
      fails_with(deploy(Database{.size = "2Gi", .spec = "replicas: 1"}.yaml(), "-o json"), "rejected StatefulSet/db"));
  CHECK(cluster.audit().writes().empty());

  kubectl("annotate pvc/data-db-0 stand-in/offline=yes");
  CHECK(says(ended(deploy(db.yaml() + storage_class("fixed", true))).err, "when a pod next starts"));
  CHECK(each("pvc", "spec.resources.requests.storage") == "2Gi");
}

TEST_CASE_FIXTURE(Upgrades, "a volume that does not grow is waited for, and a rollback does not shrink a plain claim") {
  const auto app = [](const std::string& size) {
    return Database{.size = size, .spec = "replicas: 1"}.yaml() +
           object("v1", "PersistentVolumeClaim", "plain",
                  "spec: {accessModes: [ReadWriteOnce], storageClassName: growing, resources: {requests: {storage: " +
                      size + "}}}");
  };
  REQUIRE(exited(deploy(app("1Gi"))));
  kubectl("annotate pvc/data-db-0 stand-in/ignore=yes");
  const auto run = start("deploy -a app -y", app("2Gi"));
  REQUIRE(run->prints("data-db-0 has 1Gi"));
  kubectl("annotate pvc/data-db-0 stand-in/ignore-");
  CHECK(exited(run->wait()));
  CHECK(finds(ended(davit("rollback -a app -y -o json")), "warning volume-claims PersistentVolumeClaim/plain"));
  CHECK(each("pvc", "spec.resources.requests.storage") == "2Gi 2Gi");
}

TEST_CASE_FIXTURE(Upgrades,
                  "a size that the volume cannot reach is corrected, and a claim of a like name is left alone") {
  Database db{.spec = "replicas: 1"};
  REQUIRE(exited(deploy(db.yaml())));
  apply(
      object("v1", "PersistentVolumeClaim", "data-db-2026",
             "spec: {accessModes: [ReadWriteOnce], storageClassName: growing, resources: {requests: {storage: 1Gi}}}"));
  kubectl("wait pvc/data-db-2026 --for jsonpath={.status.phase}=Bound");
  kubectl("annotate pvc/data-db-0 stand-in/ignore=yes");
  db.size = "2Ti";
  const auto mistyped = start("deploy -a app -y", db.yaml());
  REQUIRE(mistyped->prints("data-db-0 has 1Gi"));
  kubectl(
      "patch pvc/data-db-0 --subresource status --type merge -p "
      R"({"status":{"allocatedResources":{"storage":"2Ti"},"allocatedResourceStatuses":{"storage":"ControllerResizeInfeasible"}}})");
  CHECK(refused(mistyped->wait(), {"cannot grow that far"}));
  db.size = "2Gi";
  const auto corrected = start("deploy -a app -y", db.yaml());
  REQUIRE(corrected->prints("data-db-0 has 1Gi"));
  kubectl("annotate pvc/data-db-0 stand-in/ignore-");
  CHECK(exited(corrected->wait()));
  CHECK(each("pvc", "spec.resources.requests.storage") == "2Gi 1Gi");
}

TEST_CASE_FIXTURE(Upgrades, "a set that admission refuses after its dry run has passed is put back as it was") {
  Database db{.spec = "replicas: 1"};
  REQUIRE(exited(deploy(db.yaml())));
  const std::string before = uids("pods,pvc");
  const std::string api = "admissionregistration.k8s.io/v1";
  cluster.apply(object(api, "ValidatingAdmissionPolicy", "late", R"yaml(spec:
  matchConstraints:
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], resources: [statefulsets], operations: [CREATE]}]
  validations:
  - expression: object.metadata.name == 'db'
  - expression: request.dryRun || !has(object.spec.volumeClaimTemplates[0].metadata.labels))yaml") +
                object(api, "ValidatingAdmissionPolicyBinding", "late",
                       "spec: {policyName: late, validationActions: [Deny], matchResources: {namespaceSelector: "
                       "{matchLabels: {kubernetes.io/metadata.name: " +
                           ns + "}}}}"));
  const std::string probe = workload("probe", {.kind = "StatefulSet"});
  REQUIRE(eventually([&] { return cluster.try_kubectl("create --dry-run=server -f - -n " + ns, probe).code != 0; }));
  db.metadata = ", labels: {a: b}";
  CHECK(refused(deploy(db.yaml()), {"it is back as it was"}));
  CHECK(exists("statefulset/db"));
  CHECK(uids("pods,pvc") == before);
  CHECK_FALSE(has_stored_copy());
}

TEST_CASE_FIXTURE(Upgrades, "a stuck StatefulSet takes its fix, from a deploy and from --rollback-on-failure") {
  REQUIRE(exited(deploy(Database{}.yaml())));
  const std::string first = value("pod/db-0", "metadata.uid");
  const std::string claims = uids("pvc");
  CHECK(exited(deploy(Database{.image = "crashing"}.yaml(), "--rollback-on-failure"), 1));
  CHECK(each("pods", "spec.containers[].image") == "db:1 db:1");
  CHECK(value("pod/db-0", "metadata.uid") == first);

  REQUIRE(exited(deploy(Database{.image = "unschedulable"}.yaml(), "--wait=false")));
  await_pod("db-1", "Unschedulable");
  const std::string fixed = Database{.image = "db:2"}.yaml();
  CHECK(finds(deploy(fixed, "--wait=false -o json" + older_installer()), "warning missing-rights StatefulSet/db"));
  const std::string installer = installer_for(fixed);
  cluster.audit();
  CHECK(substeps_of(deploy(fixed, strictly + installer), "StatefulSet/db") == "delete-if-stuck");
  CHECK(cluster.audit().matching("davit delete pods") == Words{"davit delete pods " + in("db-1")});
  CHECK(each("pods", "spec.containers[].image") == "db:2 db:2");
  CHECK(uids("pvc") == claims);
}

TEST_CASE_FIXTURE(Upgrades, "a set that names its strategy without a partition takes its fix too") {
  Database db{.image = "crashing", .spec = "replicas: 2, updateStrategy: {type: RollingUpdate}"};
  REQUIRE(exited(deploy(db.yaml(), "--wait=false")));
  await_pod("db-0", "CrashLoopBackOff");
  db.image = "db:2";
  CHECK(substeps_of(deploy(db.yaml(), strictly), "StatefulSet/db") == "patch delete-if-stuck");
  CHECK(each("pods", "spec.containers[].image") == "db:2 db:2");
  CHECK(exited(diff(db.yaml()), 0));
  db.spec = "replicas: 2, updateStrategy: {type: OnDelete}";
  CHECK(exited(deploy(db.yaml())));
}

TEST_CASE_FIXTURE(Upgrades, "a pod that is recovering, below a partition or under OnDelete is not deleted") {
  const auto app = [](const std::string& recovering, const std::string& failing) {
    return workload("slow", {.kind = "StatefulSet", .image = recovering}) +
           workload(
               "part",
               {.kind = "StatefulSet", .image = failing, .spec = "updateStrategy: {rollingUpdate: {partition: 1}}"}) +
           workload("manual", {.kind = "StatefulSet", .image = failing, .spec = "updateStrategy: {type: OnDelete}"});
  };
  REQUIRE(exited(deploy(app("recovering", "missing"), "--wait=false")));
  await_pod("slow-0", "running");
  for (const char* name : {"part-0", "manual-0"}) await_pod(name, "ImagePullBackOff");
  const std::string pods = uids("pods");
  const auto run = start("deploy -a app -y", app("db:2", "db:2"));
  REQUIRE(run->prints("StatefulSet/slow: "));
  CHECK(uids("pods") == pods);
  kubectl("annotate pod/slow-0 stand-in/finish=yes");
  REQUIRE(run->prints("ready    StatefulSet/slow"));
  CHECK(cluster.audit().matching("davit delete pods").empty());
}

TEST_CASE_FIXTURE(Upgrades, "under a new selector the Service always has a ready pod") {
  Website site;
  REQUIRE(exited(deploy(site.yaml())));
  const std::string installer = installer_for(site.yaml());
  const auto grants_replica_sets = [&](const std::string& flags) {
    return contains(ended(davit("rbac -a app -f - --offline --service-account ci " + flags, workload("api"))).out,
                    "replicasets");
  };
  CHECK_FALSE(grants_replica_sets(""));
  CHECK(grants_replica_sets("--apply-default-update-strategy fallback-on-replace"));
  const std::string since = moment();
  // Unrelated to the old one, narrower, wider with other labels, and wider with the same.
  for (const auto& [labels, selector] : {std::pair{"name: web", ""},
                                         {"name: web, tier: a", ""},
                                         {"name: web, tier: b", "name: web"},
                                         {"name: web, tier: b", "tier: b"}}) {
    CAPTURE(labels);
    const bool has_same_pods = site.labels == labels;
    const std::string pods = uids("pods");
    site.labels = labels;
    site.selector = selector;
    CHECK(action_of(deploy(site.yaml(), strictly + installer), "Deployment/web") == "replace");
    CHECK((uids("pods") == pods) == has_same_pods);
    CHECK(each("replicasets", "metadata.ownerReferences[].uid") == value("deployment/web", "metadata.uid"));
    CHECK(words(names("replicasets")).size() == 1);
    CHECK(eventually([&] { return words(names("pods")).size() == 2; }));
  }
  CHECK(always_served_since(since));
  CHECK(summary_of(deploy(site.yaml(), "-o json")) == "2 unchanged");
}

TEST_CASE_FIXTURE(Upgrades,
                  "if the pods of a new selector fail the old ones still serve, and a rollback takes them back") {
  REQUIRE(exited(deploy(Website{.may_be_replaced = false}.yaml())));
  const std::string pods = uids("pods");
  const std::string since = moment();
  CHECK(exited(deploy(Website{.labels = "name: web", .image = "crashing"}.yaml()), 1));
  CHECK(value("service/web", "spec.selector") == R"({"app":"web"})");
  CHECK(refused(davit("release -a app -y"), {"Deployment/web is not finished"}));
  CHECK(exited(davit("rollback -a app -y")));
  CHECK(uids("pods") == pods);
  CHECK(words(names("replicasets")).size() == 1);
  CHECK(always_served_since(since));
  CHECK(exited(diff(Website{.may_be_replaced = false}.yaml()), 0));

  REQUIRE(exited(deploy(Website{.labels = "name: web"}.yaml())));
  CHECK(exited(davit("rollback -a app -y")));
  CHECK(value("service/web", "spec.selector") == R"({"app":"web"})");
  CHECK(always_served_since(since));
  CHECK(exited(davit("release -a app -y")));
}

TEST_CASE_FIXTURE(Upgrades,
                  "where two generations cannot run at once, or rights are lacking, a replacement is downtime") {
  const std::string claim = object("v1", "PersistentVolumeClaim", "data",
                                   "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}");
  const std::string mount = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]";
  REQUIRE(exited(deploy(Website{.pod = mount}.yaml() + claim)));
  for (const Website& site :
       {Website{.labels = "a: b", .pod = mount}, Website{.labels = "a: b", .spec = "strategy: {type: Recreate}"}})
    CHECK(finds(diff(site.yaml() + claim, "-o json"), "warning downtime Deployment/web"));
  REQUIRE(exited(deploy(Website{}.yaml())));
  const Ran ran = deploy(Website{.labels = "a: b"}.yaml(), "-o json" + older_installer());
  CHECK(finds(ran, "warning missing-rights Deployment/web", {"replicasets"}));
  CHECK(finds(ran, "warning downtime Deployment/web"));
  CHECK(substeps_of(ran, "Deployment/web").empty());
}

TEST_CASE_FIXTURE(Upgrades,
                  "a CRD drops a stored version once its resources are rewritten, and never at the cost of a field") {
  REQUIRE(exited(deploy(gadgets("Gadget", {"v1beta1"}))));
  std::string resources;
  for (int i = 0; i < 3; ++i)
    resources += object("example.com/v1beta1", "Gadget", fmt::format("g{}", i), "spec: {size: big, colour: red}");
  apply(resources);
  const std::string before = uids("gadgets");
  const std::string flag = "--migrate-stored-versions";
  const std::string crd = "CustomResourceDefinition/gadgets.example.com";
  cluster.audit();
  CHECK(fails_with(deploy(gadgets("Gadget", {"v1"}), "-o json"), "crd-upgrade " + crd, {flag}));
  CHECK(fails_with(deploy(gadgets("Gadget", {"v1"}, "size"), "-o json " + flag), "crd-upgrade " + crd,
                   {"g2", "spec.colour"}));
  CHECK(refused(deploy(gadgets("Gadget", {"v1"}), flag + installer_for(gadgets("Gadget", {"v1"}))),
                {"lacks", "customresourcedefinitions/status"}));
  CHECK(cluster.audit().writes().empty());

  const std::string installer = installer_for(gadgets("Gadget", {"v1"}), flag);
  cluster.await_rights(words(installer).back(), "list gadgets -A");
  CHECK(substeps_of(deploy(gadgets("Gadget", {"v1"}), strictly + installer + " " + flag), crd) ==
        "patch rewrite patch");
  CHECK(value("crd/gadgets.example.com", "status.storedVersions") == R"(["v1"])");
  CHECK(uids("gadgets.v1.example.com") == before);
  CHECK(each("gadgets.v1.example.com", "spec.colour") == "red red red");
  CHECK_FALSE(contains(each("gadgets.v1.example.com", "metadata.managedFields[].apiVersion"), "v1beta1"));
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
