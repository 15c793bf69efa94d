// Taking over the state that kapp itself left, from $DAVIT_TEST_DATA/fixtures/kapp-app.
#include "base/environment.hpp"
#include "object/selector.hpp"
#include "source/files.hpp"
#include "support/scenario.hpp"

namespace davit::test {
namespace {

// kapp's own objects, without what the server fills in. The controllers make the rest.
std::string written_by_kapp_in(const std::string& file) {
  std::string text;
  for (const Object& object : objects_at(file)) {
    if (is_among(object.id().kind, {"Endpoints", "ReplicaSet", "PersistentVolumeClaim"})) continue;
    Json body = object.body();
    body.erase("status");
    for (const char* key : {"uid", "resourceVersion", "managedFields", "creationTimestamp", "generation"}) {
      body["metadata"].erase(key);
    }
    if (object.id().kind == "Service") {
      for (const char* key : {"clusterIP", "clusterIPs"}) body["spec"].erase(key);
    }
    if (object.id().kind == "Job") {
      body["spec"].erase("selector");
      for (const std::string key : {"controller-uid", "job-name"}) {
        for (const char* prefix : {"", "batch.kubernetes.io/"}) {
          body["spec"]["template"]["metadata"]["labels"].erase(prefix + key);
        }
      }
    }
    text += to_json(body) + "\n";
  }
  return text;
}

}  // namespace

TEST_SUITE_BEGIN("real_kapp");

TEST_CASE_FIXTURE(
    Scenario, "kapp's app is taken over with the same pods, then has an empty plan, and updates and deletes cleanly") {
  if (public_manifests("").empty()) return;
  const std::string fixture = environment("DAVIT_TEST_DATA") + "/fixtures/kapp-app/";
  ns = "shop";
  cluster.kubectl("create namespace shop");
  kubectl("create --field-manager kapp -f -", written_by_kapp_in(fixture + "live.json"));
  REQUIRE(eventually([&] {
    return words(names("pods", "--field-selector status.phase!=Pending")).size() == 3 && exists("endpoints/web");
  }));
  const auto state = [&] {
    return kubectl(
        "get pods,replicasets,controllerrevisions,pvc,services -o "
        "jsonpath={.items[*].metadata.uid}{..clusterIP}{..selector}");
  };
  const std::string before = state();
  const std::string manifests = source::read_file(fixture + "manifests.yaml");

  cluster.audit();
  const Ran taken = deploy(manifests, "-a shop -c");
  REQUIRE(exited(taken));
  CHECK(says(taken.out, "7 to take over, 2 to delete."));
  CHECK(omits(taken.out, " -> "));
  const Audit audit = cluster.audit();
  CHECK(audit.in_order("davit patch statefulsets shop/store", "davit delete configmaps shop/shop-change-866f8"));
  for (const char* untouched : {"endpoints", "replicasets", "persistentvolumeclaims", "pods"}) {
    CHECK(omits(join(audit.writes(), "\n"), untouched));
  }
  CHECK(exited(diff(manifests, "-a shop"), 0));
  REQUIRE(exited(deploy(manifests, "-a shop")));
  CHECK(state() == before);
  CHECK(omits(kubectl("get configmaps,services,deployments,statefulsets,jobs,serviceaccounts -o yaml"),
              "kapp.k14s.io/original"));

  const std::string next = replace_all(replace_all(manifests, "colour: blue", "colour: green"), ", drop: \"2\"", "") +
                           workload("canary", {.pod_metadata = "annotations: {a: b}"}) + service("canary");
  REQUIRE(exited(deploy(next, "-a shop")));
  CHECK(names("configmaps", "-l davit/app") == "flags settings-ver-1 settings-ver-2");
  CHECK(value("configmap/flags", "data") == R"({"keep":"1"})");
  for (const std::string name : {"web", "canary"}) {
    const Json selector = at(get("service/" + name), "spec.selector");
    CHECK(selector.size() == 2);
    CHECK(has_labels(at(get("deployment/" + name), "spec.template.metadata.labels"), selector));
  }
  REQUIRE(exited(remove("-a shop")));
  CHECK(names("configmaps,secrets,services,deployments,statefulsets,jobs,pods,pvc") == "kube-root-ca.crt data-store-0");
}

TEST_SUITE_END();

}  // namespace davit::test
