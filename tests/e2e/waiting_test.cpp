// Waiting for readiness, against the real controllers.
#include <csignal>

#include "support/scenario.hpp"

namespace davit::test {
namespace {

std::string claim(const std::string& name, const std::string& spec = "") {
  return object("v1", "PersistentVolumeClaim", name,
                "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, " + spec + "}");
}

struct WithWidgets : Scenario {
  WithWidgets() {
    cluster.apply(
        definition("Widget", "Namespaced",
                   "conditions: {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}"));
  }

  void report(const std::string& status) const { patch("widget/one --subresource status", "status: {" + status + "}"); }
};

TEST_SUITE_BEGIN("waiting");

TEST_CASE_FIXTURE(Scenario, "each built-in kind is awaited by watch, on create and on update") {
  for (const std::string image : {"app:1", "app:2"}) {
    const Ran ran =
        deploy(workload("deployment", {.image = image, .spec = "replicas: 3"}) +
               workload("set", {.kind = "StatefulSet", .image = image, .spec = "replicas: 2"}) +
               workload("daemons", {.kind = "DaemonSet", .image = image}) + workload("job", {.kind = "Job"}) +
               account("runner") + workload("pod", {.kind = "Pod", .pod = "serviceAccountName: runner"}) +
               service("balanced", "type: LoadBalancer") + claim("data"));
    REQUIRE(exited(ran));
    CHECK(int_at(get("deployment/deployment"), "status.updatedReplicas") == 3);
    CHECK(int_at(get("statefulset/set"), "status.updatedReplicas") == 2);
    CHECK(int_at(get("daemonset/daemons"), "status.updatedNumberScheduled") == 1);
    CHECK(says(ran.err, "ready    Deployment/deployment: 3 of 3 ready"));
    CHECK_FALSE(cluster.audit().matching("davit watch deployments").empty());
  }
  CHECK(int_at(get("job/job"), "status.succeeded") == 1);
  CHECK(text_at(get("pvc/data"), "status.phase") == "Bound");
  CHECK(has(get("service/balanced"), "status.loadBalancer.ingress"));
}

TEST_CASE_FIXTURE(Scenario, "a deploy whose pods never come up names the cause, and fails again when retried") {
  const std::string manifests = workload("web", {.image = "missing:1", .spec = "replicas: 2"});
  REQUIRE(exited(deploy(manifests, "--wait=false")));
  REQUIRE(eventually([&] { return occurrences(kubectl("get pods"), "ImagePullBackOff") == 2; }));
  for (int attempt = 0; attempt < 2; ++attempt) {
    CHECK(refused(deploy(manifests, "--wait-timeout 1s"),
                  {"Deployment/web: not ready after 1s", "and 1 more: container main: ImagePullBackOff"}));
  }
  CHECK(refused(deploy(workload("web", {.image = "missing:2"}), "--wait-timeout 1s"), {"not ready after 1s"}));
  CHECK(says(davit("list").out, "failed"));
  CHECK(exited(deploy(workload("web"))));
  CHECK(says(davit("list").out, "succeeded"));
}

TEST_CASE_FIXTURE(Scenario,
                  "a StatefulSet with a partition or OnDelete does not wait for pods that are meant to stay") {
  for (const std::string image : {"app:1", "app:2"}) {
    REQUIRE(exited(deploy(
        workload("parted", {.kind = "StatefulSet",
                            .image = image,
                            .spec = "replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}"}) +
        workload("manual", {.kind = "StatefulSet", .image = image, .spec = "updateStrategy: {type: OnDelete}"}))));
  }
  CHECK(says(to_json(at(get("pod/parted-2"), "spec")), "app:2"));
  CHECK(says(to_json(at(get("pod/parted-1"), "spec")), "app:1"));
  CHECK(says(to_json(at(get("pod/manual-0"), "spec")), "app:1"));
}

TEST_CASE_FIXTURE(Scenario, "a claim that binds on first use is not awaited, and any other is") {
  const std::string unbound = "data, annotations: {stand-in/ignore: ''}";
  const std::string lazy =
      object("storage.k8s.io/v1", "StorageClass", "lazy", "provisioner: none\nvolumeBindingMode: WaitForFirstConsumer");
  CHECK(exited(deploy(lazy + claim(unbound, "storageClassName: lazy"))));
  CHECK(exited(deploy(lazy + claim(unbound, "storageClassName: lazy"))));
  CHECK(refused(davit("deploy -a eager -y --wait-timeout 1s -f -", claim("eager-" + unbound)),
                {"not bound to a volume"}));
}

TEST_CASE_FIXTURE(
    Scenario, "a Job that deletes itself is judged by its last state, and runs again only if it failed or changed") {
  const auto job = [](const std::string& image) {
    return workload("once", {.kind = "Job", .image = image, .spec = "ttlSecondsAfterFinished: 0, backoffLimit: 0"});
  };
  const auto deploy_and_let_go = [&](const std::string& image) {
    Ran ran = deploy(job(image));
    REQUIRE(eventually([&] { return !exists("job/once"); }));
    return ran;
  };
  CHECK(refused(deploy_and_let_go("failing"), {"BackoffLimitExceeded"}));
  CHECK(refused(deploy_and_let_go("failing"), {"BackoffLimitExceeded"}));
  CHECK(exited(deploy(job("failing"), "--wait=false")));
  REQUIRE(eventually([&] { return !exists("job/once"); }));
  CHECK(exited(diff(job("failing")), 3));
  CHECK(says(deploy_and_let_go("app:1").out, "1 created"));
  CHECK(says(deploy_and_let_go("app:1").out, "No changes"));
  CHECK(says(deploy_and_let_go("app:2").out, "1 created"));
}

TEST_CASE_FIXTURE(WithWidgets, "a custom resource is awaited by its conditions, for the current generation") {
  REQUIRE(exited(deploy(custom("Widget", "one", "size: 1"))));
  report("observedGeneration: 1, conditions: [{type: Ready, status: 'True'}]");
  const auto deploying = start("deploy -a app -y", custom("Widget", "one", "size: 2"));
  REQUIRE(deploying->prints("its controller has not seen this version yet"));
  report(
      "observedGeneration: 2, conditions: [{type: Ready, status: 'True'}, {type: Reconciling, status: 'True', reason: "
      "Resizing}]");
  REQUIRE(deploying->prints("Widget/one: Resizing"));
  report("conditions: [{type: Ready, status: 'True'}]");
  CHECK(exited(deploying->wait()));

  report("conditions: [{type: Stalled, status: 'True', reason: BadSize, message: too big}]");
  CHECK(refused(deploy(custom("Widget", "one", "size: 2")), {"Widget/one: BadSize: too big"}));
}

TEST_CASE_FIXTURE(WithWidgets, "a first status is awaited when something needs the resource ready") {
  const std::string after =
      "after, annotations: {config.kubernetes.io/depends-on: example.com/namespaces/" + ns + "/Widget/one}";
  const auto deploying = start("deploy -a app -y", custom("Widget", "one") + config_map(after));
  REQUIRE(deploying->prints("no status from its controller yet"));
  CHECK_FALSE(exists("configmap/after"));
  report("conditions: [{type: Ready, status: 'True'}]");
  CHECK(exited(deploying->wait()));
}

TEST_CASE_FIXTURE(Scenario, "a Namespace that stays terminating ends in an error that names the blocker") {
  const std::string stuck = ns + "-stuck";
  REQUIRE(exited(deploy(name_space(stuck))));
  cluster.apply(config_map(stuck + "/held, finalizers: [test/hold]"));
  const auto deleting = start("delete -a app -y --dangerous-delete-foreign");
  REQUIRE(deleting->prints("test/hold in 1 resource instances"));
  deleting->signal(SIGINT);
  CHECK(exited(deleting->wait(), 130));
  CHECK(refused(remove("--wait-timeout 1s"), {"Namespace/" + stuck + ": not gone after 1s", "test/hold"}));
  CHECK(has(cluster.get("configmap/held -n " + stuck), "metadata.finalizers"));
}

TEST_CASE_FIXTURE(Scenario, "what is not seen to be gone stays in the record") {
  REQUIRE(exited(deploy(config_map("held"))));
  patch("configmap/held", "metadata: {finalizers: [test/hold]}");
  CHECK(says(remove("--wait=false").out, "1 being deleted"));
  CHECK(says(davit("list").out, "deleting"));
  patch("configmap/held", "metadata: {finalizers: null}");
  CHECK(exited(remove()));
  CHECK_FALSE(exists("configmap/davit.app"));
}

}  // namespace
}  // namespace davit::test
