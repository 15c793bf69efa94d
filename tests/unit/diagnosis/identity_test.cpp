// A resource whose controller cleans up as an account, and what the diagnosis says when a part of that is gone.
#include "diagnosis/identity.hpp"

#include "unit/diagnosis/examined.hpp"

namespace davit::test {
namespace {

std::string denial_of(const std::string& verb, const std::string& resource, const std::string& group = "") {
  return R"(User "system:serviceaccount:ns:installer" cannot )" + verb + R"( resource ")" + resource +
         R"(" in API group ")" + group + R"(" in the namespace "ns")";
}

struct ActingResource : Examined {
  ActingResource() {
    exists(identity("ns", "installer") +
           custom("Bundle", "ns/site, finalizers: [example.com/clean-up]", "serviceAccountName: installer") +
           role("Role", "ns/operator", "{apiGroups: [example.com], resources: [bundles], verbs: [patch, update]}") +
           binding("RoleBinding", "ns/operator", "Role/operator", subject("ns", "operator")) +
           workload("ns/operator", {.kind = "Pod", .pod = "serviceAccountName: operator"}) +
           "status: {phase: Running, containerStatuses: [{name: main, state: {running: {}}}]}\n");
  }

  void fails_to_clean_up(const std::string& message) {
    deleted("Bundle/site");
    const Json condition = {{"type", "Ready"}, {"status", "False"}, {"message", message}};
    edit("Bundle/site", {{"status", {{"conditions", Json::array({condition})}}}});
  }
};

TEST_CASE_FIXTURE(ActingResource, "a missing account is a warning before the delete, and an error from its start") {
  CHECK(verdicts().empty());
  erase("ServiceAccount/installer");
  CHECK(verdicts() == "warning account-gone Bundle/site");
  CHECK(only_finding().advice().at(0).afterwards.empty());
  deleted("Bundle/site", std::chrono::seconds(0));
  CHECK(verdicts() == "error account-gone Bundle/site");
  CHECK(commands() == Words{"kubectl -n ns create serviceaccount installer"});
  CHECK(only_finding().advice().at(0).afterwards.size() == 1);
}

TEST_CASE_FIXTURE(ActingResource, "a binding whose role is gone is told from a binding that is gone") {
  deleted("Bundle/site");
  erase("Role/installer");
  CHECK(verdicts() == "error role-gone Bundle/site");
  erase("RoleBinding/installer");
  CHECK(verdicts() == "error binding-gone Bundle/site");
}

TEST_CASE_FIXTURE(ActingResource, "a cause that is only likely counts once the delete is a few seconds old") {
  erase("RoleBinding/installer");
  deleted("Bundle/site", diagnosis::likely_after - std::chrono::seconds(1));
  CHECK(verdicts().empty());
  deleted("Bundle/site", diagnosis::likely_after);
  CHECK(verdicts() == "error binding-gone Bundle/site");
}

TEST_CASE_FIXTURE(ActingResource, "what the caller may not read is not taken for gone") {
  deleted("Bundle/site");
  erase("ServiceAccount/installer");
  erase("RoleBinding/installer");
  denied_kinds = {"ServiceAccount", "RoleBinding"};
  CHECK(verdicts().empty());
  denied_kinds = {"RoleBinding"};
  CHECK(verdicts() == "error account-gone Bundle/site");
}

TEST_CASE_FIXTURE(ActingResource, "the advice grants just what was denied, and before it makes the account") {
  erase("ServiceAccount/installer");
  fails_to_clean_up(denial_of("delete", "secrets"));
  const Words advised = commands();
  REQUIRE(advised.size() == 3);
  CHECK(advised[0].ends_with(" --verb=delete --resource=secrets"));
  CHECK(advised[1].starts_with("kubectl -n ns create rolebinding "));
  CHECK(advised[2] == "kubectl -n ns create serviceaccount installer");
}

TEST_CASE_FIXTURE(ActingResource, "a denial of what has been granted since is no cause") {
  fails_to_clean_up(denial_of("delete", "secrets"));
  CHECK(verdicts() == "error binding-gone Bundle/site");
  fails_to_clean_up(denial_of("delete", "configmaps"));
  CHECK(verdicts().empty());
}

TEST_CASE_FIXTURE(ActingResource, "in a Terminating Namespace, only a controller that may impersonate gets a binding") {
  erase("RoleBinding/installer");
  fails_to_clean_up(denial_of("delete", "configmaps"));
  deleted("Namespace/ns");
  CHECK(verdicts() == "error binding-gone Namespace/ns");
  CHECK(commands().empty());
  exists(role("ClusterRole", "acts", "{apiGroups: [''], resources: [serviceaccounts], verbs: [impersonate]}") +
         binding("ClusterRoleBinding", "acts", "ClusterRole/acts", subject("ns", "operator")));
  CHECK(commands().at(1).starts_with("kubectl create clusterrolebinding "));
}

TEST_CASE_FIXTURE(ActingResource, "a controller without a running pod is likely gone, unless pods cannot be seen") {
  deleted("Bundle/site");
  CHECK(verdicts().empty());
  erase("Pod/operator");
  exists(workload("ns/operator", {.spec = "replicas: 0", .pod = "serviceAccountName: operator"}));
  CHECK(verdicts() == "error no-controller Bundle/site");
  CHECK(commands() == Words{"kubectl -n ns scale deployment.apps/operator --replicas=1"});
  denied_kinds = {"Pod"};
  CHECK(verdicts().empty());
}

TEST_CASE_FIXTURE(ActingResource, "a delete without a known cause is a note if it is named, and stuck once it is old") {
  deleted("Bundle/site");
  scope.objects = {id("Bundle/site")};
  CHECK(verdicts() == "note stuck Bundle/site");
  deleted("Bundle/site", diagnosis::usual_stuck_after);
  CHECK(verdicts() == "error stuck Bundle/site");
}

TEST_CASE("no wildcard, escalation or other account's denial in a status becomes advice") {
  const auto is_taken_up = [](const std::string& message) {
    return diagnosis::denial_in({message}, {"", "ServiceAccount", "ns", "installer"}).has_value();
  };
  const std::string rbac_api = "rbac.authorization.k8s.io";
  CHECK(is_taken_up(denial_of("delete", "rolebindings", rbac_api)));
  CHECK_FALSE(is_taken_up(denial_of("create", "rolebindings", rbac_api)));
  CHECK_FALSE(is_taken_up(denial_of("impersonate", "users")));
  CHECK_FALSE(is_taken_up(denial_of("*", "secrets")));
  CHECK_FALSE(is_taken_up(denial_of("delete", "*")));
  CHECK_FALSE(is_taken_up(replace_all(denial_of("delete", "secrets"), "installer", "other")));
}

TEST_CASE_FIXTURE(ActingResource, "no right is advised on a guess") {
  erase("ServiceAccount/installer");
  erase("RoleBinding/installer");
  deleted("Bundle/site");
  CHECK(commands() == Words{"kubectl -n ns create serviceaccount installer"});
}

TEST_CASE_FIXTURE(Examined, "a Flux resource whose account is gone is foretold orphans, and no hang") {
  std::string type;
  SUBCASE("Kustomization") { type = "kustomize.toolkit.fluxcd.io/v1 Kustomization"; }
  SUBCASE("HelmRelease") { type = "helm.toolkit.fluxcd.io/v2 HelmRelease"; }
  exists(account("ns/other") +
         object(words(type).at(0), words(type).at(1), "ns/apps", "spec: {serviceAccountName: gone}"));
  CHECK(only_finding().code() == diagnosis::Code::account_gone);
  CHECK(only_finding().chain.text.ends_with("will leave orphans when it is deleted"));
}

}  // namespace
}  // namespace davit::test
