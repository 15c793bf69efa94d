// The guard, against kubectl and against davit itself.
#include "source/files.hpp"
#include "support/scenario.hpp"

namespace davit::test {
namespace {

struct Guarded : Scenario {
  Guarded() { cluster.apply(source::read_file("examples/shop/crd.yaml")); }

  [[nodiscard]] bool is_guarded(const std::string& what) const {
    return contains(cluster.try_kubectl("delete --dry-run=server -n " + site + " " + what).err,
                    "Bundle/pages in " + site + " needs this");
  }

  void deploy_guarded() const {
    REQUIRE(exited(deploy(example, "--guard")));
    cluster.kubectl("wait --for condition=Ready --timeout 60s bundle/pages -n " + site);
    // The server takes up each policy in its own time.
    for (const std::string& what :
         Words{"serviceaccount/publisher", "secret/publisher-token", "role/publisher", "rolebinding/publisher",
               "namespace/" + site, "deployment/operator", "serviceaccount/operator",
               "clusterrole/" + site + "-operator", "clusterrolebinding/" + site + "-operator"}) {
      CAPTURE(what);
      REQUIRE(eventually([&] { return is_guarded(what); }));
    }
  }

  [[nodiscard]] std::string policies() const { return cluster.kubectl("get validatingadmissionpolicies -o json"); }

  std::string site = ns + "-site";
  std::string example = replace_all(source::read_file("examples/guard/site.yaml"), " site", " " + site);
};

TEST_SUITE_BEGIN("guard");

TEST_CASE_FIXTURE(Guarded, "kubectl delete -f cannot strand the resource, and works once it is gone") {
  deploy_guarded();
  CHECK(refused(cluster.try_kubectl("delete --timeout 60s -f -", example), {"Delete it first"}));
  CHECK(eventually([&] { return cluster.get("bundle/pages -n " + site).is_null(); }));
  CHECK(cluster.get("configmap/pages-content -n " + site).is_null());
  CHECK(eventually(
      [&] { return cluster.try_kubectl("delete --ignore-not-found --timeout 60s -f -", example).code == 0; }));
  CHECK_FALSE(exists("namespace/" + site));
  CHECK(exited(remove()));
  CHECK(omits(policies(), site));
}

TEST_CASE_FIXTURE(Guarded, "kubectl delete namespace is refused until the resource is gone, and nothing else is") {
  deploy_guarded();
  CHECK(refused(cluster.try_kubectl("delete namespace " + site), {"Bundle/pages in " + site}));
  CHECK(refused(cluster.try_kubectl("delete --raw /apis/rbac.authorization.k8s.io/v1/namespaces/" + site + "/roles"),
                {"Bundle/pages"}));
  cluster.apply(account(site + "/unrelated") + account(in("publisher")));
  cluster.kubectl("delete serviceaccount/unrelated -n " + site);
  kubectl("delete serviceaccount/publisher");
  cluster.kubectl("patch clusterrole/" + site + R"(-operator -p {"rules":[]})");

  cluster.kubectl("delete bundle/pages -n " + site);
  CHECK(eventually([&] { return cluster.try_kubectl("delete namespace --timeout 60s " + site).code == 0; }));
}

TEST_CASE_FIXTURE(Guarded, "the guard is remembered, and never stands in davit's way") {
  deploy_guarded();
  CHECK(exited(diff(example), 0));
  const std::string renamed = replace_all(example, "kind: RoleBinding\nmetadata: {name: publisher,",
                                          "kind: RoleBinding\nmetadata: {name: renamed,");
  CHECK(says(deploy(renamed).out, "1 deleted"));
  CHECK(eventually([&] { return is_guarded("rolebinding/renamed"); }));

  REQUIRE(exited(deploy(example, "--guard=false")));
  CHECK(omits(policies(), site));
  CHECK(exited(diff(example), 0));

  deploy_guarded();
  CHECK(exited(remove()));
  CHECK_FALSE(exists("namespace/" + site));
  CHECK(omits(policies(), site));
}

TEST_CASE_FIXTURE(Scenario, "davit guard prints policies that work without davit, and fail open without the CRD") {
  const std::string resource = custom("Errand", "errand", "run: {serviceAccount: runner}");
  cluster.apply(definition("Errand"));
  apply(account("runner") + resource);
  apply(run(words(davit_program() + " guard -f - -n " + ns), account("runner") + resource).out);
  const auto may_delete = [&] {
    return cluster.try_kubectl("delete --dry-run=server serviceaccount/runner -n " + ns).code == 0;
  };
  CHECK(eventually([&] { return !may_delete(); }));
  cluster.kubectl("delete crd errands.example.com");
  CHECK(eventually(may_delete));
}

}  // namespace
}  // namespace davit::test
