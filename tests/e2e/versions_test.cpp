// What differs between Kubernetes versions. This suite runs on the oldest supported one as well as on the newest.
#include "source/files.hpp"
#include "support/scenario.hpp"

namespace davit::test {
namespace {

const std::string broker = " -y -a app -f examples/removed-api";

TEST_SUITE_BEGIN("versions");

TEST_CASE_FIXTURE(Scenario, "the shop example deploys, shows an empty plan, and deletes in order") {
  const std::string app = " -a shop -n shop ";
  REQUIRE(exited(cluster.davit("deploy -y -f examples/shop" + app)));
  CHECK(exited(cluster.davit("diff --exit-code -f examples/shop" + app)));
  cluster.kubectl("wait --for condition=Ready --timeout 60s bundle/storefront -n shop");
  REQUIRE(exited(cluster.davit("delete -y" + app)));
  CHECK(cluster.audit().in_order("bundle-controller patch bundles shop/storefront",
                                 "davit delete serviceaccounts shop/installer"));
  CHECK_FALSE(exists("namespace/shop"));
}

TEST_CASE_FIXTURE(Scenario, "the removed-api example deploys whole where it can, and otherwise with --skip-unserved") {
  if (cluster.minor_version() < 25) {
    CHECK(says(davit("deploy" + broker).out, "4 created"));
    CHECK(exited(remove()));
    return;
  }
  CHECK(refused(davit("deploy" + broker),
                {"examples/removed-api/broker.yaml:9: PodSecurityPolicy/broker: policy/v1beta1 is not served",
                 "removed in 1.25; Pod Security Admission replaces it", "--skip-unserved"}));
  CHECK(cluster.audit().writes().empty());
  CHECK(says(davit("deploy --skip-unserved" + broker).out, "3 created"));
  CHECK(exists("rolebinding/broker"));
}

TEST_CASE_FIXTURE(Scenario, "an object is never pruned because its manifest was skipped") {
  const std::string spec = "spec: {minAvailable: 1}";
  REQUIRE(exited(deploy(object("policy/v1", "PodDisruptionBudget", "budget", spec) + account("one"))));
  const Ran ran =
      deploy(object("policy/v1alpha1", "PodDisruptionBudget", "budget", spec) + account("two"), "--skip-unserved");
  CHECK(says(ran.err, "It serves PodDisruptionBudget as policy/v1"));
  CHECK(exists("pdb/budget"));
  CHECK(says(remove().out, "2 deleted"));
}

TEST_CASE_FIXTURE(Scenario, "nor because its skipped manifest has an old group or a mistyped kind") {
  const std::string spec = "spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}";
  REQUIRE(exited(deploy(object("networking.k8s.io/v1", "Ingress", "web", spec) + config_map("conf") + account("web"))));
  CHECK(says(deploy(object("extensions/v1beta1", "Ingress", "web", spec) + object("v1", "ConfigMapp", "conf"),
                    "--skip-unserved")
                 .out,
             "1 deleted"));
  CHECK(exists("ingress/web"));
  CHECK(exists("configmap/conf"));
}

TEST_CASE_FIXTURE(Scenario, "an app still updates and deletes after one of its APIs is gone") {
  for (const bool update_first : {true, false}) {
    cluster.apply(definition("Fossil"));
    REQUIRE(exited(deploy(custom("Fossil", "old") + account("one"))));
    cluster.kubectl("delete crd fossils.example.com");
    if (update_first) CHECK(exited(deploy(account("one") + account("two"))));
    CHECK(exited(remove()));
    CHECK_FALSE(exists("configmap/davit.app"));
  }
}

TEST_CASE_FIXTURE(Scenario, "a new account waits for its generated token only where one is generated") {
  REQUIRE(exited(deploy(account("robot"))));
  const bool generates = cluster.minor_version() < 24;
  CHECK(has(get("serviceaccount/robot"), "secrets") == generates);
  if (!generates) CHECK(cluster.audit().matching("davit watch").empty());
  CHECK(exited(diff(account("robot")), 0));
  CHECK(omits(davit("service-account export robot"), "secrets"));
}

TEST_CASE_FIXTURE(Scenario, "the account example updates its fields, and keeps generated entries out of sight") {
  const std::string example = source::read_file("examples/account/builder.yaml");
  REQUIRE(exited(deploy(example)));
  CHECK(has(get("secret/builder-token"), "data.token"));
  kubectl(
      R"(patch serviceaccount/builder --type json --field-manager openshift -p [{"op":"add","path":"/imagePullSecrets/-","value":{"name":"builder-dockercfg-x7k2p"}},)"
      R"({"op":"add","path":"/secrets/-","value":{"name":"builder-dockercfg-x7k2p"}}])");
  CHECK(exited(diff(example), 0));

  const std::string changed =
      replace_all(replace_all(example, "Token: false", "Token: true"), "- name: registry", "- name: mirror");
  const Ran ran = deploy(changed, "-c");
  CHECK(says(ran.out, "automountServiceAccountToken: false -> true"));
  CHECK(omits(ended(ran).out, "dockercfg"));
  CHECK(at(get("serviceaccount/builder"), "imagePullSecrets") ==
        yaml("[{name: mirror}, {name: builder-dockercfg-x7k2p}]"));

  REQUIRE(exited(deploy(account("builder"))));
  const Json bare = get("serviceaccount/builder");
  CHECK_FALSE(has(bare, "automountServiceAccountToken"));
  CHECK(at(bare, "imagePullSecrets") == yaml("[{name: builder-dockercfg-x7k2p}]"));
  CHECK(says(to_json(at(bare, "secrets")), "builder-dockercfg-x7k2p"));
  CHECK(omits(to_json(at(bare, "secrets")), "\"builder-token\""));
  CHECK(exited(diff(account("builder")), 0));
}

TEST_CASE_FIXTURE(Scenario, "the installer example deploys and deletes with a token, confined to its namespace") {
  const std::string app = " -a app -f examples/installer";
  const std::string rbac = ended(davit("rbac --service-account installer" + app)).out;
  CHECK(omits(rbac, "ClusterRole"));
  apply(rbac);
  cluster.await_rights("system:serviceaccount:" + ns + ":installer", "get configmap/davit.app -n " + ns);
  const std::string as_installer =
      " --kubeconfig " + folder.write("kubeconfig", davit("service-account token installer --as-kubeconfig").out);
  REQUIRE(exited(cluster.davit("deploy -y" + app + as_installer)));
  CHECK(int_at(get("deployment/reporter"), "status.availableReplicas") == 1);
  CHECK(says(cluster.davit("inspect -a app" + as_installer).out, "1 of 1 ready"));
  CHECK(says(cluster.davit("delete -y -a app" + as_installer).out, "4 deleted"));
  CHECK(kubectl("get pods -o name").empty());
}

TEST_CASE_FIXTURE(Scenario, "the caller is recognised by its token") {
  const std::string manifests =
      account("ci") + binding("RoleBinding", "ci", "ClusterRole/cluster-admin", subject(ns, "ci")) + config_map("one");
  REQUIRE(exited(deploy(manifests)));
  cluster.await_rights("system:serviceaccount:" + ns + ":ci", "delete roles -n " + ns);
  const std::string kubeconfig = folder.write("kubeconfig", davit("service-account token ci --as-kubeconfig").out);
  CHECK(says(remove("--kubeconfig " + kubeconfig).out, "1 deleted, 2 released"));
}

TEST_CASE_FIXTURE(Scenario, "the guard is refused before 1.30") {
  const Ran ran = deploy(account("one"), "--guard");
  if (cluster.minor_version() < 30) {
    CHECK(refused(ran, {"came with Kubernetes 1.30", "nothing was changed"}));
  } else {
    CHECK(says(ran.err, "nothing to protect"));
  }
}

}  // namespace
}  // namespace davit::test
