// A good input passes, a bad one does not, and the hint that comes with a refusal works.
#include "observe/app_state.hpp"
#include "support/documents.hpp"

namespace davit::test {
namespace {

const std::string fallback = kapp({{"update-strategy", "fallback-on-replace"}});

TEST_SUITE_BEGIN("refusals");

TEST_CASE_FIXTURE(Scenario, "a null in a custom resource is dropped, unless its schema allows it") {
  cluster.apply(versioned_definition(
      "Pump",
      {{"v1",
        "properties: {tolerations: {type: array, items: {type: string}}, limit: {type: string, nullable: true}}"}}));
  const std::string pump = custom("Pump", "one", "tolerations: null, limit: null");
  REQUIRE(exited(deploy(pump)));
  CHECK(value("pump/one", "spec") == R"({"limit":null})");
  REQUIRE(exited(deploy(custom("Pump", "one", "tolerations: [a], limit: null"))));
  REQUIRE(exited(deploy(pump)));
  CHECK(value("pump/one", "spec") == R"({"limit":null})");
  CHECK(exited(diff(pump), 0));
}

TEST_CASE_FIXTURE(Scenario, "going back from a rollout that passed its deadline succeeds") {
  const auto web = [](const std::string& image) {
    return workload("web", {.image = image, .spec = "progressDeadlineSeconds: 4"});
  };
  REQUIRE(exited(deploy(workload("web"))));
  CHECK(refused(deploy(web("missing")), {"ProgressDeadlineExceeded"}));
  CHECK(exited(davit("rollback -a app -y")));
  CHECK(text_at(json_of(davit("history -a app -o json")).at("revisions").back(), "outcome") == "succeeded");
}

TEST_CASE_FIXTURE(Scenario, "the fallback replaces whatever words the server objects in") {
  cluster.apply(versioned_definition("Disk", {{"v1",
                                               "properties: {zone: {type: string, x-kubernetes-validations: [{rule: "
                                               "self == oldSelf, message: choose once}]}}"}}));
  const auto manifests = [&](const std::string& number, const std::string& marks) {
    return object("storage.k8s.io/v1", "StorageClass", ns + marks,
                  "provisioner: a.example.com\nparameters: {tier: t" + number + "}") +
           object("scheduling.k8s.io/v1", "PriorityClass", ns + marks, "value: " + number) +
           custom("Disk", "one" + marks, "zone: z" + number) +
           object("v1", "PersistentVolume", ns + marks,
                  "spec: {accessModes: [ReadWriteOnce], storageClassName: none, capacity: {storage: 1Gi}, hostPath: "
                  "{path: /p" +
                      number + "}}");
  };
  REQUIRE(exited(deploy(manifests("1", ""))));
  const Ran unasked = deploy(manifests("2", ""), "-o json");
  CHECK(refused(unasked, {"choose once", "deletes its data"}));
  CHECK(occurrences(to_json(at(json_of(unasked), "errors")), "kapp.k14s.io/update-strategy: fallback-on-replace") == 3);
  CHECK(summary_of(deploy(manifests("2", fallback), "-o json")) == "4 replace");
  CHECK(value("disk/one", "spec.zone") == "z2");
  CHECK(exited(remove()));
}

TEST_CASE_FIXTURE(Scenario, "the fallback never replaces on a denial, or for a manifest that is bad in itself") {
  const Webhook webhook(cluster);
  REQUIRE(exited(deploy(config_map("one" + fallback))));
  CHECK(refused(deploy(config_map("one, labels: {verdict: deny}" + fallback)), {"not on my watch"}));
  CHECK(fails_with(deploy(config_map("one" + fallback, "'bad key': b"), "-o json"), "rejected ConfigMap/one",
                   {"bad key"}));
  CHECK(cluster.audit().matching("davit delete").empty());
}

TEST_CASE_FIXTURE(Scenario, "a clash with a field that was set by hand names it, and the flag that cures it") {
  const std::string web = workload(
      "web",
      {.spec = "replicas: 0", .container = "env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]"});
  REQUIRE(exited(deploy(web)));
  kubectl("set env deployment/web A=plain");
  CHECK(fails_with(deploy(web, "-o json"), "rejected Deployment/web",
                   {"kubectl-set", "env[name=A].value", "--revert-edits"}));
  CHECK(exited(deploy(web, "--revert-edits")));
  CHECK(omits(value("deployment/web", "spec"), "plain"));
}

TEST_CASE_FIXTURE(Scenario, "a resource moves to a version that has one more field, with a default") {
  const std::string size = "size: {type: integer}";
  cluster.apply(versioned_definition("Valve", {{"v1beta1", "properties: {" + size + "}"}}));
  REQUIRE(exited(deploy(object("example.com/v1beta1", "Valve", "one", "spec: {size: 1}"))));
  kubectl("label valves.v1beta1.example.com/one by=other");
  cluster.apply(
      versioned_definition("Valve", {{"v1beta1", "properties: {" + size + "}"},
                                     {"v1", "properties: {" + size + ", mode: {type: string, default: auto}}"}}));
  REQUIRE(eventually([&] { return cluster.try_kubectl("get --raw /apis/example.com/v1/valves").code == 0; }));
  for (const std::string spec : {"size: 2", "size: 3, mode: manual"})
    CHECK(exited(deploy(custom("Valve", "one", spec))));
  CHECK(value("valves.v1.example.com/one", "spec") == R"({"mode":"manual","size":3})");
}

TEST_CASE_FIXTURE(Scenario, "a StatefulSet can go to OnDelete") {
  REQUIRE(exited(deploy(workload("db", {.kind = "StatefulSet", .spec = "replicas: 0"}))));
  CHECK(
      exited(deploy(workload("db", {.kind = "StatefulSet", .spec = "replicas: 0, updateStrategy: {type: OnDelete}"}))));
  CHECK(value("statefulset/db", "spec.updateStrategy") == R"({"type":"OnDelete"})");
}

TEST_CASE_FIXTURE(Scenario, "a bad label is refused before any write") {
  CHECK(refused(deploy(config_map("one"), "--labels team=a+b"), {"team=a+b", "not a valid label"}));
  CHECK(cluster.audit().writes().empty());
}

TEST_CASE_FIXTURE(Scenario, "an app's name can be as long as a ConfigMap's allows") {
  const std::string app = " -y -a " + std::string(247, 'a');
  for (const char* data : {"a: first", "a: second"})
    REQUIRE(exited(davit("deploy -f -" + app, config_map("one", data))));
  CHECK(exited(davit("rollback" + app)));
  CHECK(value("configmap/one", "data.a") == "first");
  CHECK(exited(davit("delete" + app)));
  CHECK(refused(davit("deploy -f -" + app + "a", config_map("one")), {"247 characters"}));
}

TEST_CASE_FIXTURE(Scenario, "a preview says what it may not read, and predicts no hook from that") {
  const std::string manifests =
      secret("login") + workload("migrate, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}", {.kind = "Job"});
  REQUIRE(exited(deploy(manifests)));
  const Ran ran =
      diff(manifests, user_with("{apiGroups: ['', batch], resources: [configmaps, jobs], verbs: [get, list]}"));
  CHECK(says(ran.out, "Not compared, because you may not read it: Secret/login"));
  CHECK(omits(ran, "replace", 3));
}

TEST_CASE_FIXTURE(Scenario,
                  "a claim is not awaited if the class that is default by the beta annotation binds on first use") {
  const std::string lazy = object("storage.k8s.io/v1", "StorageClass",
                                  "lazy, annotations: {storageclass.beta.kubernetes.io/is-default-class: 'true'}",
                                  "provisioner: a.example.com\nvolumeBindingMode: WaitForFirstConsumer");
  apply(lazy);
  CHECK(exited(deploy(object("v1", "PersistentVolumeClaim", "data, annotations: {stand-in/ignore: ''}",
                             "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"),
                      "--wait-timeout 5s")));
  kubectl("delete storageclass/lazy");
}

TEST_CASE_FIXTURE(Scenario, "an app whose record is in default is found there from a pod of another namespace") {
  kube::Client client(std::make_shared<kube::Cluster>(kube::load_config({.kubeconfig = cluster.path("kubeconfig")})));
  const auto lives_in_default = [&] { return observe::lives_in_default(client, {.name = "app"}, ns); };
  CHECK_FALSE(lives_in_default());
  REQUIRE(exited(cluster.davit("deploy -a app -n default -y -f -", config_map("one"))));
  CHECK(lives_in_default());
  REQUIRE(exited(deploy(config_map("one"))));
  CHECK_FALSE(lives_in_default());
  CHECK(exited(cluster.davit("delete -a app -n default -y")));
}

TEST_CASE_FIXTURE(Scenario, "a new selector is refused before any write, also together with Recreate") {
  const std::string recreating = workload("web", {.spec = "replicas: 0, strategy: {type: Recreate}"});
  REQUIRE(exited(deploy(workload("web", {.spec = "replicas: 0"}))));
  cluster.audit();
  const std::string moved = replace_all(recreating, "app: web", "app: next") + config_map("one");
  CHECK(fails_with(deploy(moved, "-o json"), "rejected Deployment/web", {"spec.selector", "fallback-on-replace"}));
  CHECK(
      fails_with(deploy(replace_all(recreating, "replicas: 0", "replicas: -1"), "-o json"), "rejected Deployment/web"));
  CHECK(cluster.audit().writes().empty());
  CHECK(action_of(deploy(recreating, "-o json"), "Deployment/web") == "update");
}

TEST_CASE_FIXTURE(Scenario, "a Service that is no longer to be headless is refused, or replaced") {
  REQUIRE(exited(deploy(service("db", "clusterIP: None"))));
  CHECK(fails_with(deploy(service("db"), "-o json"), "rejected Service/db", {"spec.clusterIP", "fallback-on-replace"}));
  CHECK(action_of(deploy(service("db" + fallback), "-o json"), "Service/db") == "replace");
  CHECK(value("service/db", "spec.clusterIP") != "None");
}

TEST_CASE_FIXTURE(Scenario, "a format that the server does not know in a CRD is no warning") {
  const std::string crd = versioned_definition("Link", {{"v1", "properties: {to: {type: string, format: url}}"}});
  CHECK(omits(diff(crd), "warning", 3));
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
