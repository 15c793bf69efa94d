// Public manifest sets, installed by an account that has only the RBAC that davit generated.
#include "support/scenario.hpp"

namespace davit::test {
namespace {

struct Set {
  std::string name;
  std::string its_namespace;
  std::string deploy_flags;
};

void install_and_remove(const Set& set, const std::string& mode) {
  const std::string manifests = public_manifests(set.name);
  if (manifests.empty()) return;
  const Scenario scenario;
  const Cluster& cluster = scenario.cluster;
  const std::string user = "system:serviceaccount:" + scenario.ns + ":installer";
  const Ran rbac = scenario.davit("rbac -a app --service-account installer -f " + manifests + " " + mode);
  REQUIRE(exited(rbac));
  cluster.apply(rbac.out + role("ClusterRole", "unrelated", ""));
  cluster.await_rights(user, "get configmap/davit.app -n " + scenario.ns);

  REQUIRE(exited(
      scenario.davit("deploy -a app -y --wait-timeout 3m -f " + manifests + " " + set.deploy_flags + " --as " + user)));
  // olm-v1's own roles grant this, so whoever holds their rights has it too.
  if (set.name != "olm-v1" || !mode.empty()) {
    for (const std::string verb : {"patch", "update", "delete", "escalate", "bind"}) {
      CHECK(exited(cluster.try_kubectl("auth can-i " + verb + " clusterrole/unrelated --as " + user), 1));
    }
    CHECK(refused(cluster.try_kubectl("label clusterrole/unrelated a=b --as " + user), {"forbidden"}));
  }

  const Ran removed = scenario.remove("--wait-timeout 3m --as " + user);
  REQUIRE(exited(removed));
  CHECK(says(removed.out, "it may hold others' objects"));
  CHECK(says(removed.out, " deleted, 1 released"));
  CHECK(omits(cluster.kubectl("get -A -o name -l davit/app "
                              "ns,crd,clusterroles,clusterrolebindings,roles,rolebindings,sa,deploy,cm,secrets"),
              "/"));
  cluster.kubectl("delete namespace " + set.its_namespace);
}

void in_both_modes(const Set& set) {
  for (const std::string mode : {"", "--escalate"}) {
    CAPTURE(mode);
    install_and_remove(set, mode);
  }
}

TEST_SUITE_BEGIN("real_rbac");

TEST_CASE("olm-v1 with generated RBAC") { in_both_modes({"olm-v1", "argocd", "--wait=false"}); }
TEST_CASE("ingress-nginx with generated RBAC") { in_both_modes({"ingress-nginx", "ingress-nginx", ""}); }
TEST_CASE("kube-prometheus with generated RBAC") { in_both_modes({"kube-prometheus", "monitoring", "--wait=false"}); }

}  // namespace
}  // namespace davit::test
