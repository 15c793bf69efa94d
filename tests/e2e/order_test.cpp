// The case that davit exists for, as the audit log saw it.
#include "support/scenario.hpp"

namespace davit::test {
namespace {

enum class Removal : std::uint8_t { delete_app, prune, delete_files };

// The account lives in one Namespace of the app, and the resource's workload in another.
struct Story {
  Cluster& cluster;
  std::string name;
  bool cluster_scoped;
  bool crd_inside;

  [[nodiscard]] std::string kind() const { return cluster_scoped ? "ClusterBundle" : "Bundle"; }
  [[nodiscard]] std::string resource() const {
    return cluster_scoped ? "clusterbundles /" + name : "bundles " + name + "/" + name;
  }
  [[nodiscard]] std::string crd() const { return definition(kind(), cluster_scoped ? "Cluster" : "Namespaced"); }

  // The resource comes first, so that the order of the file cannot be what saves it.
  [[nodiscard]] std::string manifests() const {
    const std::string target = name + "-target";
    const std::string spec = "serviceAccountName: installer, namespace: " + name + ", targetNamespace: " + target;
    return custom(kind(), cluster_scoped ? name : name + "/" + name, spec) +
           binding("RoleBinding", target + "/installer", "Role/installer", subject(name, "installer")) +
           role("Role", target + "/installer", "{apiGroups: [''], resources: [configmaps], verbs: [create, delete]}") +
           account(name + "/installer") + name_space(name) + name_space(target) + (crd_inside ? crd() : "");
  }

  [[nodiscard]] Words needed() const {
    return {"serviceaccounts " + name + "/installer", "roles " + name + "-target/installer",
            "rolebindings " + name + "-target/installer", "namespaces /" + name, "namespaces /" + name + "-target"};
  }

  void deploy() const {
    cluster.audit();
    REQUIRE(exited(cluster.davit("deploy -y -f - -a " + name, manifests())));
    const Audit audit = cluster.audit();
    for (const std::string& each : needed()) CHECK(audit.in_order("davit patch " + each, "davit patch " + resource()));
    REQUIRE(
        eventually([&] { return !cluster.get("configmap -n " + name + "-target " + name + "-content").is_null(); }));
  }

  // Without waiting, so that only the waits that order itself needs are left.
  void remove(Removal how) const {
    const std::string flags = " -y --wait=false --wait-timeout 60s";
    cluster.audit();
    if (how == Removal::delete_app) REQUIRE(exited(cluster.davit("delete -a " + name + flags)));
    if (how == Removal::prune) REQUIRE(exited(cluster.davit("deploy -f - -a " + name + flags, config_map(name))));
    if (how == Removal::delete_files) REQUIRE(exited(cluster.davit("delete -f -" + flags, manifests())));
    const Audit audit = cluster.audit();
    CHECK(audit.in_order("bundle-controller delete configmaps " + name + "-target/" + name + "-content",
                         "davit delete " + needed().front()));
    for (const std::string& each : needed()) {
      CHECK(audit.in_order("bundle-controller patch " + resource(), "davit delete " + each));
    }
    if (crd_inside) {
      REQUIRE(eventually([&] { return cluster.get("crd " + lower(kind()) + "s.example.com").is_null(); }));
    }
  }
};

void play_all(Cluster& cluster, bool crd_inside) {
  int count = 0;
  for (const bool cluster_scoped : {false, true}) {
    for (const Removal how : {Removal::delete_app, Removal::prune, Removal::delete_files}) {
      const Story story{cluster, (crd_inside ? "inside-" : "outside-") + std::to_string(++count), cluster_scoped,
                        crd_inside};
      CAPTURE(story.name);
      if (!crd_inside) cluster.apply(story.crd());
      story.deploy();
      story.remove(how);
    }
  }
}

struct WithBundles : Scenario {
  WithBundles() { cluster.apply(definition("Bundle")); }

  [[nodiscard]] std::string bundle() const { return custom("Bundle", "site", "serviceAccountName: installer"); }
  [[nodiscard]] std::string finalized() const { return "bundle-controller patch bundles " + in("site"); }
};

TEST_SUITE_BEGIN("order");

// The other cases leave the CRD behind, so this comes first.
TEST_CASE("a custom resource comes after its account and is gone before it, with its CRD in the app") {
  play_all(Cluster::shared(), true);
}

TEST_CASE("a custom resource comes after its account and is gone before it, with its CRD outside") {
  play_all(Cluster::shared(), false);
}

TEST_CASE_FIXTURE(WithBundles, "control: kubectl delete -f strands the resource; davit says what to restore") {
  const std::string manifests = identity(ns, "installer") + bundle();
  REQUIRE(exited(deploy(manifests)));
  await_ready("bundle/site");
  kubectl("delete --wait=false -f -", manifests);
  REQUIRE(eventually([&] { return contains(to_json(get("bundle/site")), "DeleteFailed"); }));
  CHECK(exists("configmap/site-content"));

  CHECK(refused(remove("--wait-timeout 1s"), {"Bundle/site", "held by the finalizer example.com/clean-up",
                                              "it is stuck because ServiceAccount/installer, which it acts as, is gone",
                                              "davit doctor bundle.example.com/site"}));
  SUBCASE("and a deploy is the repair") {
    const std::string old_uid = text_at(get("bundle/site"), "metadata.uid");
    REQUIRE(exited(deploy(manifests)));
    CHECK(text_at(get("bundle/site"), "metadata.uid") != old_uid);
  }
}

TEST_CASE_FIXTURE(WithBundles, "delete -f is safe for objects that kubectl made") {
  const std::string manifests = identity(ns, "installer") + bundle();
  apply(manifests);
  await_ready("bundle/site");
  REQUIRE(exited(davit("delete -y -f -", manifests + config_map("never-made") + custom("Unknown", "kind"))));
  CHECK(cluster.audit().in_order(finalized(), "davit delete serviceaccounts " + in("installer")));
  CHECK_FALSE(exists("configmap/site-content"));
  CHECK(says(davit("delete -y -f -", manifests).out, "Nothing to delete"));
}

TEST_CASE_FIXTURE(WithBundles, "an update that takes rights from a pruned resource waits until it is gone") {
  REQUIRE(exited(deploy(identity(ns, "installer") + bundle())));
  await_ready("bundle/site");
  cluster.audit();
  REQUIRE(exited(deploy(account("installer") +
                        role("Role", "installer", "{apiGroups: [''], resources: [configmaps], verbs: [get]}") +
                        binding("RoleBinding", "installer", "Role/installer", subject(ns, "other")))));
  const Audit audit = cluster.audit();
  CHECK(audit.in_order(finalized(), "davit patch roles " + in("installer")));
  CHECK(audit.in_order(finalized(), "davit patch rolebindings " + in("installer")));
}

TEST_CASE_FIXTURE(WithBundles, "so does one that takes a role out of an aggregate, or binds another role") {
  const auto rbac = [&](const std::string& label, const std::string& bound) {
    return account("installer") +
           binding("RoleBinding", "installer", "ClusterRole/" + bound, subject(ns, "installer")) +
           role("ClusterRole", ns, "") + "aggregationRule: {clusterRoleSelectors: [{matchLabels: {of: " + ns +
           "}}]}\n" +
           role("ClusterRole", ns + "-part, labels: {of: " + label + "}",
                "{apiGroups: [''], resources: [configmaps], verbs: [create, delete]}");
  };
  REQUIRE(exited(deploy(rbac(ns, ns) + bundle())));
  await_ready("bundle/site");
  cluster.audit();
  REQUIRE(exited(deploy(rbac("other", "view"), "--apply-default-update-strategy fallback-on-replace")));
  const Audit audit = cluster.audit();
  CHECK(audit.in_order(finalized(), "davit patch clusterroles /" + ns + "-part"));
  CHECK(audit.in_order(finalized(), "davit delete rolebindings " + in("installer")));
}

TEST_CASE_FIXTURE(WithBundles, "an operator, its RBAC and the Secrets outlive the resources that it finalizes") {
  REQUIRE(exited(deploy(identity(ns, "installer") + bundle() + secret("credentials") + account("operator") +
                        role("Role", "operator", "{apiGroups: [example.com], resources: [bundles], verbs: [patch]}") +
                        binding("RoleBinding", "operator", "Role/operator", subject(ns, "operator")) +
                        workload("operator", {.pod = "serviceAccountName: operator"}))));
  await_ready("bundle/site");
  REQUIRE(exited(remove()));
  const Audit audit = cluster.audit();
  CHECK(audit.in_order(finalized(), "davit delete deployments " + in("operator")));
  CHECK(audit.in_order(finalized(), "davit delete secrets " + in("credentials")));
  CHECK(audit.in_order("davit delete deployments " + in("operator"), "davit delete rolebindings " + in("operator")));
}

TEST_CASE_FIXTURE(Scenario, "a workload is gone only when its pods are") {
  const std::string manifests =
      account("web") + workload("web", {.pod = "serviceAccountName: web", .pod_metadata = "finalizers: [test/hold]"});
  REQUIRE(exited(deploy(manifests)));
  const auto deleting = start("delete -a app -y");
  REQUIRE(deleting->prints("is held by the finalizer test/hold"));
  CHECK(exists("serviceaccount/web"));
  patch(std::string(trim(kubectl("get pods -o name"))), "metadata: {finalizers: null}");
  CHECK(exited(deleting->wait()));
  CHECK_FALSE(exists("serviceaccount/web"));
}

TEST_CASE_FIXTURE(Scenario, "a failure stops what depends on it, and pruning, but nothing else") {
  REQUIRE(exited(deploy(config_map("old"))));
  const std::string after_job =
      "after, annotations: {config.kubernetes.io/depends-on: batch/namespaces/" + ns + "/Job/migrate}";
  const Ran ran = deploy(workload("migrate", {.kind = "Job", .image = "failing", .spec = "backoffLimit: 0"}) +
                         config_map(after_job) + config_map("stranger"));
  CHECK(refused(
      ran, {"Job/migrate: BackoffLimitExceeded", "container main: exit code 1", "1 created, 1 failed, 2 not started"}));
  CHECK(exists("configmap/stranger"));
  CHECK(exists("configmap/old"));
  CHECK_FALSE(exists("configmap/after"));
}

TEST_CASE_FIXTURE(Scenario, "a step starts as soon as its own prerequisites are met") {
  const auto needing = [&](const std::string& name, const std::string& target) {
    return config_map(name + ", annotations: {config.kubernetes.io/depends-on: /namespaces/" + ns + "/" + target + "}");
  };
  const auto deploying =
      start("deploy -a app -y", service("slow, annotations: {stand-in/ignore: ''}", "type: LoadBalancer") +
                                    needing("held", "Service/slow") + config_map("one") +
                                    needing("two", "ConfigMap/one") + needing("three", "ConfigMap/two"));
  REQUIRE(deploying->prints("created  ConfigMap/three"));
  CHECK_FALSE(exists("configmap/held"));
  patch("service/slow --subresource status", "status: {loadBalancer: {ingress: [{ip: 127.78.0.2}]}}");
  CHECK(exited(deploying->wait()));
  CHECK(exists("configmap/held"));
}

TEST_CASE_FIXTURE(Scenario, "a change rule can put a delete before an apply") {
  const auto on_port = [](const std::string& name) {
    return service(name, "type: NodePort, ports: [{port: 80, nodePort: 30080}]");
  };
  REQUIRE(exited(deploy(on_port("old, annotations: {kapp.k14s.io/change-group: ports}"))));
  REQUIRE(exited(deploy(on_port("new, annotations: {kapp.k14s.io/change-rule: upsert after deleting ports}"))));
  CHECK(cluster.audit().in_order("davit delete services " + in("old"), "davit patch services " + in("new")));
}

TEST_CASE_FIXTURE(Scenario, "a token Secret comes after its account, and so is not deleted by the cluster") {
  REQUIRE(exited(deploy(token_secret("token", "robot") + account("robot"))));
  CHECK(has(get("secret/token"), "data.token"));
  CHECK(cluster.audit().in_order("davit patch serviceaccounts " + in("robot"), "davit patch secrets " + in("token")));
}

}  // namespace
}  // namespace davit::test
