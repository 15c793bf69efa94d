// Fields and data that belong to someone else, and the opt-ins that override that.
#include "support/scenario.hpp"

namespace davit::test {
namespace {

struct Others : Scenario {
  // As an autoscaler does it.
  void scale(int replicas) const {
    patch("deployment/web --subresource scale --field-manager kube-controller-manager",
          "spec: {replicas: " + std::to_string(replicas) + "}");
  }
  [[nodiscard]] std::int64_t replicas() const { return int_at(get("deployment/web"), "spec.replicas"); }
  [[nodiscard]] std::string uid(const std::string& what) const { return text_at(get(what), "metadata.uid"); }

  std::string autoscaler =
      object("autoscaling/v2", "HorizontalPodAutoscaler", "web",
             "spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}");
};

TEST_SUITE_BEGIN("others");

TEST_CASE_FIXTURE(Others, "replicas belong to an autoscaler, be it the app's, another's or KEDA's") {
  std::string own;
  std::string flags;
  SUBCASE("the app's") { own = autoscaler; }
  SUBCASE("another's") { apply(autoscaler); }
  SUBCASE("KEDA's") {
    cluster.apply(replace_all(definition("ScaledObject"), "example.com", "keda.sh"));
    apply(object("keda.sh/v1", "ScaledObject", "web", "spec: {scaleTargetRef: {name: web}}"));
  }
  SUBCASE("one that the user may not see") {
    apply(autoscaler);
    flags = user_with("{apiGroups: ['', apps], resources: [configmaps, deployments], verbs: [get, create, patch]}");
  }
  REQUIRE(exited(deploy(own + workload("web", {.spec = "replicas: 2"}), flags)));
  scale(5);
  CHECK(exited(diff(own + workload("web", {.spec = "replicas: 2"}), flags), 0));
  CHECK(says(deploy(own + workload("web", {.image = "app:2", .spec = "replicas: 2"}), flags).out, "1 updated"));
  CHECK(says(deploy(own + workload("web", {.image = "app:3"}), flags).out, "1 updated"));
  CHECK(replicas() == 5);
}

TEST_CASE_FIXTURE(Others, "handing replicas to a new autoscaler keeps them, and without one the manifest wins") {
  REQUIRE(exited(deploy(workload("web", {.spec = "replicas: 3"}))));
  kubectl("scale deployment/web --replicas 4");
  CHECK(says(deploy(workload("web", {.spec = "replicas: 3"})).out, "spec.replicas: 4 -> 3"));
  REQUIRE(exited(deploy(autoscaler + workload("web", {.image = "app:2"}))));
  CHECK(replicas() == 3);
}

TEST_CASE_FIXTURE(Others, "fields added by hand stay and are noted, until --revert-edits") {
  const std::string manifests = workload("web") + config_map("conf");
  REQUIRE(exited(deploy(manifests)));
  kubectl("set env deployment/web DEBUG=1");
  kubectl("rollout restart deployment/web");
  kubectl("label configmap/conf by=hand");
  patch("configmap/conf", "data: {extra: by-hand}");
  patch("configmap/conf --field-manager controller", "data: {injected: by-controller}");
  const Ran noted = diff(manifests);
  CHECK(exited(noted, 0));
  CHECK(
      says(noted.out,
           "Deployment/web keeps what was added by hand: spec.template.spec.containers[name=main].env[name=DEBUG]. "));
  CHECK(says(noted.out, "ConfigMap/conf keeps what was added by hand: data.extra. "));

  const Ran reverted = deploy(manifests, "--revert-edits");
  CHECK(says(reverted.out, "data.extra: by-hand -> (none)"));
  CHECK(says(reverted.out, "DEBUG"));
  CHECK(at(get("configmap/conf"), "data") == yaml("{a: b, injected: by-controller}"));
  CHECK(has(get("configmap/conf"), "metadata.labels.by"));
  const std::string pod_template = to_json(at(get("deployment/web"), "spec.template"));
  CHECK(omits(pod_template, "DEBUG"));
  CHECK(says(pod_template, "restartedAt"));
  CHECK(omits(diff(manifests, "--revert-edits"), "web"));
}

TEST_CASE_FIXTURE(Others,
                  "after --take-over from kubectl, a key dropped from the manifest goes, and nothing restarts") {
  const std::string link = "robot, annotations: {eks.amazonaws.com/role-arn: arn}";
  std::string mode;
  SUBCASE("client-side") { mode = "--server-side=false"; }
  SUBCASE("server-side") { mode = "--server-side"; }
  kubectl("apply -f - " + mode,
          config_map("conf", "a: b, dropped: x, later: z") + workload("web") + service("web") + account(link));
  kubectl("rollout status deployment/web");
  const std::string pods = kubectl("get pods -o name");
  const std::string address = text_at(get("service/web"), "spec.clusterIP");
  const std::string rest = workload("web") + service("web") + account("robot");

  const Ran taken = deploy(config_map("conf", "a: b, later: z") + rest, "--take-over -c");
  CHECK(says(taken.out, "4 taken over"));
  CHECK(says(taken.out, "data.dropped: x -> (none)"));
  CHECK(occurrences(taken.out, " -> ") == 1);
  CHECK(exited(diff(config_map("conf", "a: b, later: z") + rest), 0));
  REQUIRE(exited(deploy(config_map("conf") + rest)));
  CHECK(at(get("configmap/conf"), "data") == yaml("a: b"));
  CHECK(kubectl("get pods -o name") == pods);
  CHECK(text_at(get("service/web"), "spec.clusterIP") == address);
  CHECK(says(to_json(at(get("serviceaccount/robot"), "metadata.annotations")), "role-arn"));
  CHECK(says(remove().out, "4 deleted"));
}

TEST_CASE_FIXTURE(Others, "an object is replaced only on opt-in, and only for a real immutable field") {
  const std::string opted_in = "job, annotations: {kapp.k14s.io/update-strategy: fallback-on-replace}";
  const std::string flag = "--apply-default-update-strategy fallback-on-replace";
  REQUIRE(exited(deploy(workload("job", {.kind = "Job"}))));
  const std::string first = uid("job/job");
  CHECK(refused(deploy(workload("job", {.kind = "Job", .image = "app:2"})),
                {"spec.template: field is immutable", "kapp.k14s.io/update-strategy: fallback-on-replace"}));
  CHECK(refused(deploy(workload("job", {.kind = "Job", .image = "app:2", .spec = "backoffLimit: -1"}), flag),
                {"backoffLimit"}));
  CHECK(says(deploy(workload(opted_in, {.kind = "Job"})).out, "1 updated"));
  CHECK(uid("job/job") == first);

  const Ran ran = deploy(workload(opted_in, {.kind = "Job", .image = "app:2"}));
  CHECK(says(ran.out, "! replace  Job/job"));
  CHECK(says(ran.out, "image: app:1 -> app:2"));
  CHECK(uid("job/job") != first);
  CHECK(says(deploy(workload("job", {.kind = "Job", .image = "app:3"}), flag).out, "1 replaced"));
  CHECK(refused(deploy(config_map("c, annotations: {kapp.k14s.io/update-strategy: nope}")), {"no strategy \"nope\""}));
}

TEST_CASE_FIXTURE(Others, "a StatefulSet's claims are kept and listed, and keep their Namespace") {
  const std::string data = ns + "-data";
  const std::string claims =
      "volumeClaimTemplates: [{metadata: {name: disk}, spec: {accessModes: [ReadWriteOnce], resources: {requests: "
      "{storage: 1Gi}}}}]";
  REQUIRE(exited(deploy(name_space(data) + workload(data + "/db", {.kind = "StatefulSet", .spec = claims}))));
  const Ran ran = remove();
  CHECK(exited(ran));
  CHECK(says(ran.err, "its claims hold data, and are not deleted with it: disk-db-0"));
  CHECK(says(ran.err, "kept, because it holds PersistentVolumeClaim/disk-db-0"));
  CHECK_FALSE(has(cluster.get("pvc/disk-db-0 -n " + data), "metadata.deletionTimestamp"));
}

TEST_CASE_FIXTURE(Others, "nothing is replaced if that would delete claims, or if the new object could not be made") {
  const auto database = [](const std::string& name) {
    return workload("db",
                    {.kind = "StatefulSet",
                     .spec = "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}, serviceName: " + name});
  };
  REQUIRE(exited(deploy(database("one") + service("web"))));
  cluster.audit();
  CHECK(refused(deploy(database("two") + service("web", "clusterIP: 127.99.0.1"),
                       "--apply-default-update-strategy fallback-on-replace"),
                {"StatefulSet/db", "Service/web: spec.clusterIPs"}));
  CHECK(cluster.audit().writes().empty());
  CHECK(says(remove("--diff-run").err, "its claims, with their data, are deleted with it"));
}

TEST_CASE_FIXTURE(Others, "a claim that a remaining workload mounts is released, not pruned") {
  const std::string web = workload(
      "web",
      {.pod = "volumes: [{name: a, persistentVolumeClaim: {claimName: data}}, {name: b, configMap: {name: conf}}]"});
  REQUIRE(exited(deploy(web + config_map("conf") +
                        object("v1", "PersistentVolumeClaim", "data",
                               "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"))));
  const Ran ran = deploy(web);
  CHECK(says(ran.out, "= release  PersistentVolumeClaim/data"));
  CHECK(says(ran.err, "it is pruned, but Deployment/web still names it"));
}

TEST_CASE_FIXTURE(Others, "a copy of a record gives no hold on the original's objects") {
  REQUIRE(exited(deploy(config_map("one"))));
  REQUIRE(exited(
      cluster.davit("deploy -y -a copy -f - --into-ns kube-public", kubectl("get configmap/davit.app -o yaml"))));
  CHECK(refused(cluster.davit("delete -y -a app -n kube-public"), {"is a copy of the record of the app " + in("app")}));
  CHECK(exists("configmap/one"));
}

TEST_CASE_FIXTURE(Others, "an object that asks to be left behind is released") {
  REQUIRE(exited(deploy(config_map("one, annotations: {helm.sh/resource-policy: keep}") +
                        config_map("two, annotations: {kapp.k14s.io/delete-strategy: orphan}"))));
  CHECK(says(remove().out, "2 released"));
  CHECK(exists("configmap/two"));
}

TEST_CASE_FIXTURE(Others, "an object that moves between two API groups is not pruned") {
  const std::string common =
      "eventTime: '2024-01-01T00:00:00.000000Z'\nreportingInstance: i\naction: a\nreason: r\ntype: Normal\n";
  REQUIRE(exited(deploy(object(
      "v1", "Event", "moved", common + "reportingComponent: example.com/c\ninvolvedObject: {namespace: " + ns + "}"))));
  const std::string before = uid("event/moved");
  const std::string moved = object("events.k8s.io/v1", "Event", "moved",
                                   common + "reportingController: example.com/c\nregarding: {namespace: " + ns + "}");
  REQUIRE(exited(deploy(moved)));
  CHECK(uid("event/moved") == before);
  CHECK(says(remove().out, "1 deleted"));
}

}  // namespace
}  // namespace davit::test
