// The permission check, and the RBAC that davit generates.
#include "support/scenario.hpp"

namespace davit::test {
namespace {

struct Permissions : Scenario {
  void install_rbac(const std::string& manifests, const std::string& flags = "") const {
    const Ran ran = davit("rbac -a app -f - --service-account installer " + flags, manifests);
    REQUIRE(exited(ran));
    cluster.apply(ran.out);
  }

  [[nodiscard]] bool may(const std::string& action) const {
    return cluster.try_kubectl("auth can-i -n " + ns + " " + action + " --as " + installer).code == 0;
  }

  std::string installer = "system:serviceaccount:" + ns + ":installer";
};

TEST_SUITE_BEGIN("permissions");

TEST_CASE_FIXTURE(Permissions, "an administrator's rights are checked in one request") {
  REQUIRE(exited(deploy(identity(ns, "one"))));
  const Audit audit = cluster.audit();
  CHECK(audit.matching("davit create selfsubjectaccess") == Words{"davit create selfsubjectaccessreviews /"});
  CHECK(audit.matching("davit create selfsubjectrules").empty());
}

TEST_CASE_FIXTURE(Permissions,
                  "all that is missing, escalation included, is listed as RBAC that can be applied as it is") {
  const std::string manifests = identity(ns, "one") + workload("web") + name_space(ns + "-new") +
                                secret(ns + "-new/inside") +
                                binding("RoleBinding", "viewer", "ClusterRole/view", subject(ns, "one"));
  const auto grant_what_is_missing = [&](const Ran& ran) {
    REQUIRE(refused(ran, {"someone lacks", "nothing was changed"}));
    CHECK(cluster.audit().writes().empty());
    cluster.apply(ran.err.substr(ran.err.find("---\n")));
  };
  grant_what_is_missing(deploy(manifests, "--as someone"));
  cluster.await_rights("someone", "create deployment/web -n " + ns);
  REQUIRE(exited(deploy(manifests, "--as someone")));

  cluster.audit();
  grant_what_is_missing(remove("--as someone"));
  cluster.await_rights("someone", "delete deployment/web -n " + ns);
  CHECK(exited(remove("--as someone")));
  CHECK_FALSE(exists("deployment/web"));
}

TEST_CASE_FIXTURE(Permissions, "a role that grants more than the caller holds is refused with just what is lacking") {
  const std::string as_user = user_with(
      "{apiGroups: ['', rbac.authorization.k8s.io], resources: [configmaps, roles], verbs: [get, create, patch]}");
  const Ran ran =
      deploy(role("Role", "reader", "{apiGroups: [''], resources: [configmaps, secrets], verbs: [get]}"), as_user);
  CHECK(refused(ran, {"lacks 1 right", "- secrets"}));
  CHECK(omits(ran.err, "configmaps"));
}

TEST_CASE_FIXTURE(Permissions,
                  "without list and watch, objects are fetched by name, and a workload still goes after its pods") {
  const std::string as_user = user_with(
      "{apiGroups: ['', apps], resources: [configmaps, deployments, serviceaccounts], verbs: [get, create, patch, "
      "delete]}");
  const std::string manifests =
      config_map("one") + config_map("two") + config_map("three") + account("web") +
      workload("web", {.pod = "serviceAccountName: web", .pod_metadata = "finalizers: [test/hold]"});
  REQUIRE(exited(deploy(manifests, as_user)));
  CHECK(exited(diff(manifests, as_user), 0));
  const auto deleting = start("delete -a app -y" + as_user);
  REQUIRE(deleting->prints("foregroundDeletion"));
  CHECK(exists("serviceaccount/web"));
  patch(std::string(trim(kubectl("get pods -o name"))), "metadata: {finalizers: null}");
  CHECK(says(deleting->wait().out, "5 deleted"));
  CHECK_FALSE(exists("configmap/two"));
}

TEST_CASE_FIXTURE(Permissions, "generated RBAC is held to names, and covers what will be pruned") {
  REQUIRE(exited(deploy(secret("old") + config_map("kept"))));
  install_rbac(config_map("kept", "a: c") + service("new"));
  cluster.await_rights(installer, "delete secret/old -n " + ns);
  CHECK_FALSE(may("get secret/other"));
  CHECK_FALSE(may("create service/other"));
  CHECK_FALSE(may("list configmaps"));
  CHECK(says(deploy(config_map("kept", "a: c") + service("new"), "--as " + installer).out,
             "1 created, 1 updated, 1 deleted"));
}

TEST_CASE_FIXTURE(Permissions, "generated RBAC suffices for the guard and for a Job that deletes itself") {
  cluster.apply(definition("Bundle"));
  const std::string manifests = identity(ns, "runner") + custom("Bundle", "site", "serviceAccountName: runner") +
                                workload("once", {.kind = "Job", .spec = "ttlSecondsAfterFinished: 0"});
  install_rbac(manifests, "--guard");
  cluster.await_rights(installer, "create job/once -n " + ns);
  const Ran ran = deploy(manifests, "--guard --as " + installer);
  CHECK(exited(ran));
  CHECK(says(ran.err, "ready    Job/once: complete"));
  CHECK(exited(remove("--as " + installer)));
}

TEST_CASE_FIXTURE(Permissions,
                  "an installer can roll back and explain a failure only if it is made for that, and is told first") {
  const std::string broken = workload("job", {.kind = "Job", .image = "failing", .spec = "backoffLimit: 0"});
  const std::string flags = "--rollback-on-failure --as " + installer;
  REQUIRE(exited(deploy(identity(ns, "old"))));
  install_rbac(broken);
  cluster.await_rights(installer, "create job/job -n " + ns);
  cluster.audit();
  CHECK(refused(deploy(broken, flags), {"lacks", "- secrets", "nothing was changed"}));
  CHECK(cluster.audit().writes().empty());

  CHECK(says(davit("rbac -a app -f - --service-account installer --for rollback", broken).err,
             "may read every Secret in " + ns));
  install_rbac(broken, "--for deploy,rollback,diagnose");
  cluster.await_rights(installer, "list events -n " + ns);
  CHECK(refused(deploy(broken, flags), {"exit code 1", "Rolling back to revision 1", "1 deleted"}));
  REQUIRE(exited(deploy(config_map("kept"))));
  install_rbac(config_map("kept"), "--for rollback");
  cluster.await_rights(installer, "create configmap/kept -n " + ns);
  CHECK(says(davit("rollback -a app -y --as " + installer).out, "3 created, 1 deleted"));
}

TEST_CASE_FIXTURE(Permissions, "an account for previews sees changes and drift, and has no verb that writes") {
  const std::string manifests = identity(ns, "web") + config_map("settings");
  REQUIRE(exited(deploy(manifests)));
  install_rbac(manifests, "--for preview");
  cluster.await_rights(installer, "get secrets -n " + ns);
  for (const Json& rule : get("role/davit:" + ns + ":app:installer").at("rules").get<std::vector<Json>>())
    CHECK(texts_at(rule, "verbs") == Words{"get"});
  CHECK(exited(diff(manifests, "--as " + installer), 0));
  patch("configmap/settings", "data: {a: edited}");
  CHECK(says(davit("diff -a app --as " + installer).out, "edited -> b"));
  CHECK(refused(davit("rbac -a app -f - --service-account installer --for rolback", manifests), {"There are deploy"}));
}

TEST_CASE_FIXTURE(Permissions, "--for-controller lets the account create and manage a bundle as a controller does") {
  const std::string bundle = identity(ns, "operator") + workload("operator");
  install_rbac(bundle, "--for-controller");
  cluster.await_rights(installer, "create deployments -n " + ns);
  for (const std::string verb : {"create", "replace", "delete"}) kubectl(verb + " -f - --as " + installer, bundle);
  CHECK(may("list configmaps"));
  CHECK_FALSE(may("delete deployment/other"));
  CHECK_FALSE(may("list secrets"));
}

TEST_CASE_FIXTURE(Permissions, "--for-controller covers what OLM makes of a ClusterServiceVersion") {
  const std::string rule = "{apiGroups: [''], resources: [secrets], verbs: [get]}";
  install_rbac(object("operators.coreos.com/v1alpha1", "ClusterServiceVersion", "operator.v1", R"(spec:
  install:
    spec:
      deployments: [{name: manager, spec: {template: {spec: {serviceAccountName: manager}}}}]
      permissions: [{serviceAccountName: manager, rules: [{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [update]}]}]
      clusterPermissions: [{serviceAccountName: manager, rules: [)" + rule + "]}]") +
                   service("metrics"),
               "--for-controller");
  cluster.await_rights(installer, "create deployments -n " + ns);
  const std::string generated = "operator.v1-" + ns;
  kubectl("create -f - --as " + installer,
          account("manager") + workload("manager") + service("metrics") +
              role("ClusterRole", generated,
                   rule + ", {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [update]}") +
              binding("ClusterRoleBinding", generated, "ClusterRole/" + generated, subject(ns, "manager")));
  const std::string rbac = to_json(get("clusterrole/davit:" + ns + ":app:installer"));
  CHECK(says(rbac, R"("resourceNames":["app"],"resources":["clusterextensions/finalizers"])"));
  CHECK(omits(rbac, "clusterserviceversions"));
  CHECK(omits(rbac, "*"));
}

}  // namespace
}  // namespace davit::test
