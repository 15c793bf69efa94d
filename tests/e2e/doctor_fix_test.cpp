// doctor --fix, the last resort, and what the doctor finds in davit's own records.
#include <csignal>

#include "support/doctor.hpp"
#include "support/documents.hpp"

namespace davit::test {
namespace {

std::string foreign_kind(const std::string& kind, const std::string& group) {
  return replace_all(definition(kind), "example.com", group);
}

}  // namespace

TEST_SUITE_BEGIN("doctor_fix");

TEST_CASE_FIXTURE(DoctorScenario, "what an app still wants comes back for good, and adds no revision") {
  REQUIRE(exited(deploy(identity(ns, "installer") + bundle() + config_map("edited"))));
  patch("configmap/edited", "data: {a: by-hand}");
  strand("serviceaccount/installer rolebinding/installer");
  cluster.audit();
  CHECK(refused(davit("doctor --fix"), {"ServiceAccount/installer gains create, delete on configmaps", "--yes"}));
  CHECK(exited(davit("doctor --fix --diff-run"), 3));
  CHECK(cluster.audit().writes().empty());
  cure(finding("account-gone"), "bundle/site");
  CHECK(summary_of(davit("diff -a app -o json")) == "1 create, 3 unchanged, 1 update");
  CHECK(list_at(json_of(davit("history -a app -o json")), "revisions").size() == 1);
}

TEST_CASE_FIXTURE(DoctorScenario, "a delete shows the chain while it waits, and a fix beside it lets it finish") {
  REQUIRE(exited(deploy(identity(ns, "installer") + bundle())));
  strand("serviceaccount/installer role/installer rolebinding/installer");
  const auto deleting = start("delete -a app -y");
  REQUIRE(deleting->prints("it cleans up as ServiceAccount/installer, which is gone"));
  REQUIRE(deleting->prints("For a way out: davit doctor bundle.example.com/site -n " + ns));
  const Ran fixed = davit("doctor bundle.example.com/site --fix -y");
  CHECK(exited(fixed));
  CHECK(says(fixed.out, "and then delete again"));
  CHECK(exited(deleting->wait()));
  CHECK(names("configmaps,serviceaccounts,roles,rolebindings") == "kube-root-ca.crt default");
}

TEST_CASE_FIXTURE(DoctorScenario,
                  "rights beyond the history's namespace need a flag, and go again with the Namespace") {
  const std::string team = ns + "-team";
  REQUIRE(exited(deploy(name_space(team) + identity(team, "installer") +
                        replace_all(bundle(", impersonates: true"), "name: site", "name: site, namespace: " + team))));
  ns = team;
  strand("rolebinding/installer");
  strand_namespace();
  const Json found = finding("account-gone", "namespace/" + team);
  cluster.audit();
  const Ran careful = davit("doctor namespace/" + team + " --fix -y");
  CHECK(exited(careful, 3));
  CHECK(says(careful.err, "--beyond-namespace"));
  CHECK(cluster.audit().writes().empty());
  const Ran fixed = follow(found.at("advice").at(0));
  CHECK(exited(fixed));
  CHECK(says(fixed.out, "gains create, delete on configmaps cluster-wide"));
  CHECK_FALSE(exists("namespace/" + team));
  CHECK(omits(names("clusterroles,clusterrolebindings"), "clean-up"));
}

TEST_CASE_FIXTURE(DoctorScenario, "a fix from files that is killed leaves no rights once the resource is gone") {
  const std::string manifests =
      identity(ns, "installer") + replace_all(bundle(), "name: site", "name: site, finalizers: [example.com/slow]");
  apply(manifests);
  strand("serviceaccount/installer role/installer rolebinding/installer");
  const auto fixing = start("doctor --fix -y", manifests);
  REQUIRE(fixing->prints("Waiting until"));
  fixing->signal(SIGKILL);
  CHECK(says(text_at(finding("unfinished-fix"), "message"), "RoleBinding/installer"));
  REQUIRE(goes("configmap/site-content"));
  patch("bundle/site", "metadata: {finalizers: null}");
  CHECK(goes("rolebinding/installer"));
  cure(finding("unfinished-fix"), "serviceaccount/installer");
  CHECK(names("configmaps,roles") == "kube-root-ca.crt");
}

TEST_CASE_FIXTURE(DoctorScenario, "Ctrl-C at the second question of a fix takes away what the first has granted") {
  const std::string manifests = identity(ns, "installer") + identity(ns, "second") +
                                replace_all(bundle(), "name: site", "name: site, finalizers: [example.com/slow]");
  apply(manifests);
  strand("serviceaccount/installer role/installer rolebinding/installer");
  const auto fixing = start("doctor --fix", manifests, Process::Input::terminal);
  REQUIRE(fixing->prints("Continue?"));
  // The resource turns out to need another account.
  kubectl("delete serviceaccount/second role/second rolebinding/second");
  patch("bundle/site", "spec: {serviceAccountName: second}");
  fixing->type("y\n");
  REQUIRE(eventually([&] { return occurrences(fixing->so_far().all(), "Continue?") == 2; }));
  REQUIRE(exists("rolebinding/installer"));
  fixing->signal(SIGINT);
  CHECK(exited(fixing->wait(), 130));
  CHECK(names("serviceaccounts,roles,rolebindings") == "default");
  patch("bundle/site", "metadata: {finalizers: null}");
}

TEST_CASE_FIXTURE(DoctorScenario,
                  "a controller that was pruned runs again from an earlier revision, until it is done") {
  const std::string controller =
      account("operator") +
      role("Role", "operator", "{apiGroups: [example.com], resources: [disks], verbs: [get, patch]}") +
      binding("RoleBinding", "operator", "Role/operator", subject(ns, "operator")) + secret("login") +
      workload("operator",
               {.pod = "serviceAccountName: operator", .container = "envFrom: [{secretRef: {name: login}}]"});
  REQUIRE(exited(deploy(definition("Disk") + controller + config_map("unrelated"))));
  REQUIRE(exited(deploy(definition("Disk"))));
  apply(custom("Disk", "data, finalizers: [example.com/detach]"));
  kubectl("delete --wait=false disk/data");
  CHECK(says(text_at(finding("no-controller"), "hint"), "--fix --beyond-namespace"));
  const auto fixing = start("doctor disk/data --fix --beyond-namespace -y");
  REQUIRE(fixing->prints("Waiting until"));
  CHECK(names("secrets,configmaps,deployments", "-l davit/app") == "login operator");
  cluster.await_rights("system:serviceaccount:" + ns + ":operator", "patch disks.example.com -n " + ns);
  kubectl(R"(patch disk/data --type merge -p {"metadata":{"finalizers":null}} --as system:serviceaccount:)" + ns +
          ":operator");
  const Ran ran = fixing->wait();
  CHECK(exited(ran));
  CHECK(omits(ran.all(), "hunter22"));
  CHECK(names("secrets,serviceaccounts,roles,deployments", "-l davit/app").empty());
}

TEST_CASE_FIXTURE(DoctorScenario, "a forged record of a fix deletes nothing of another app") {
  REQUIRE(exited(deploy(config_map("precious"))));
  Json record = get("configmap/davit.app");
  Json app = parse_json(text_at(record, "data.app")).value_or(Json());
  app["name"] = in("fix.1");
  app["settings"]["labels"]["davit/fix"] = ns;
  record["data"]["app"] = to_json(app);
  record["metadata"] = {{"name", "davit.fix.1"}, {"labels", at(record, "metadata.labels")}};
  apply(to_json(record));
  CHECK(refused(davit("doctor --fix -y"), {"which no fix has made"}));
  CHECK(exists("configmap/precious"));
  kubectl("delete configmap/davit.fix.1");
}

TEST_CASE_FIXTURE(DoctorScenario, "the last resort lists what it orphans, with the commands that delete it") {
  cluster.apply(foreign_kind("Kustomization", "kustomize.toolkit.fluxcd.io") + foreign_kind("App", "kappctrl.k14s.io"));
  const std::string outside = std::exchange(ns, ns + "-team");
  cluster.create_namespace(ns);
  cluster.apply(role(
      "Role",
      outside +
          "/system:reader, labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: " +
          ns + "}",
      ""));
  REQUIRE(exited(deploy(config_map(outside + "/made"), "-a web.app")));
  const std::string label =
      "davit/app=" + text_of(member(at(cluster.get("configmap/made -n " + outside), "metadata.labels"), "davit/app"));
  apply(object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "apps, finalizers: [finalizers.fluxcd.io]",
               "spec: {serviceAccountName: reconciler, prune: true}") +
        object("kappctrl.k14s.io/v1", "App", "web, finalizers: [finalizers.kapp-ctrl.k14s.io/delete]",
               "spec: {serviceAccountName: installer}"));
  patch("kustomization/apps --subresource status",
        "status: {inventory: {entries: [{id: " + outside + "_system__reader_rbac.authorization.k8s.io_Role}]}}");
  patch("app/web --subresource status", "status: {deploy: {kapp: {associatedResources: {label: " + label + "}}}}");
  strand_namespace();
  const Json found = finding("account-gone");
  REQUIRE_FALSE(exists("configmap/davit.web.app"));
  CHECK(omits(text_at(found, "hint"), "--serviceaccount=" + ns + ":installer"));
  const std::string command = "doctor namespace/" + ns + " --dangerous-remove-finalizers";
  CHECK(eventually([&] { return contains(davit(command).out, "To remove from Kustomization"); }));
  CHECK(refused(davit(command),
                {"That orphans Role/system:reader in " + outside, "That orphans the app web.app", "--yes"}));
  const Ran ran = davit(command + " -y -o json");
  REQUIRE(exited(ran));
  CHECK_FALSE(exists("namespace/" + ns));
  const Json document = json_of(ran);
  for (const Json& each : list_at(document, "removals")) CHECK(exited(follow(each.at("orphans"))));
  ns = outside;
  CHECK(names("configmaps,roles") == "kube-root-ca.crt");
}

TEST_CASE_FIXTURE(DoctorScenario, "a lost record is rebuilt from the marks, and then prunes and releases as before") {
  apply(account("adopted"));
  REQUIRE(exited(deploy(account("adopted") + workload("web") + service("web") + config_map("default/of-" + ns))));
  kubectl("delete configmap/davit.app");
  REQUIRE(exited(follow(finding("missing-record").at("advice").at(0))));
  CHECK(says(deploy(workload("web") + hook_job("once", "pre-install")).out, "2 deleted, 1 released"));
  CHECK_FALSE(exists("job/once"));
}

TEST_CASE_FIXTURE(DoctorScenario, "a lost IAM link and lost revisions are found, and put right") {
  REQUIRE(exited(deploy(account("web"), "--sa-annotation web:eks.amazonaws.com/role-arn=it's$(odd)")));
  const std::string remove_link = "annotate serviceaccount/web eks.amazonaws.com/role-arn-";
  kubectl(remove_link);
  kubectl("delete secrets -l davit/revision");
  REQUIRE(exited(follow(finding("iam-link", "serviceaccount/web").at("advice").at(0))));
  REQUIRE(exited(follow(finding("missing-revision").at("advice").at(0))));
  CHECK(at(json_of(davit("history -a app -o json")).at("revisions").at(0), "stored") == false);
  kubectl(remove_link);
  CHECK(exited(davit("doctor --fix -y"), 3));
  CHECK(exited(davit("doctor --fix --beyond-namespace -y")));
  CHECK(says(to_json(get("serviceaccount/web")), "it's$(odd)"));
}

TEST_CASE_FIXTURE(DoctorScenario, "a run that is under way is no finding; one that is dead or unfinished is") {
  const QuickTakeover quick;
  const std::string manifests = service("slow, annotations: {stand-in/ignore: ''}", "type: LoadBalancer");
  const auto deploying = start("deploy -a app -y", manifests);
  REQUIRE(deploying->prints("no load balancer address yet"));
  CHECK(exited(davit("doctor")));
  deploying->signal(SIGKILL);
  const Ran freed = davit("doctor --fix -y");
  CHECK(says(freed.out, "is locked by a run that is dead"));
  CHECK_FALSE(has(get("configmap/davit.app"), "data.lock"));
  CHECK(says(text_at(finding("unfinished-run"), "hint"), "Run that deploy again"));
  REQUIRE(exited(deploy(manifests + config_map("held, finalizers: [example.com/hold]"), "--wait=false")));
  CHECK(exited(davit("doctor")));
  REQUIRE(exited(remove("--wait=false")));
  patch("configmap/held", "metadata: {finalizers: null}");
  cure(finding("unfinished-run"), "configmap/davit.app");
}

TEST_SUITE_END();

}  // namespace davit::test
