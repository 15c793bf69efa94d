// Nothing is lost that was to be kept: objects, running hooks, history and saved plans.
#include "source/files.hpp"
#include "support/documents.hpp"

namespace davit::test {
namespace {

TEST_SUITE_BEGIN("keeping");

TEST_CASE_FIXTURE(Scenario, "other tools' marks keep an object from being pruned or deleted") {
  const std::string kept =
      config_map("argo, annotations: {argocd.argoproj.io/sync-options: 'Prune=false,Delete=false'}") +
      config_map("detach, annotations: {client.lifecycle.config.k8s.io/deletion: detach}") +
      config_map("flux, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}") +
      config_map("flux-label, labels: {kustomize.toolkit.fluxcd.io/prune: disabled}") +
      config_map("helm, annotations: {helm.sh/resource-policy: ' Keep '}") +
      config_map("on-remove, annotations: {cli-utils.sigs.k8s.io/on-remove: keep}");
  REQUIRE(exited(deploy(kept + account("other"))));
  CHECK(summary_of(diff(account("other"), "-o json")) == "6 release, 1 unchanged");
  CHECK(summary_of(remove("-o json")) == "1 delete, 6 release");
  CHECK(names("configmaps") == "argo detach flux flux-label helm kube-root-ca.crt on-remove");
}

TEST_CASE_FIXTURE(Scenario, "other tools' marks keep an object from being written") {
  const auto manifests = [](const std::string& data) {
    return config_map("once, annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}", data) +
           config_map("ignored, annotations: {kustomize.toolkit.fluxcd.io/ssa: Ignore}", data) +
           object("fn.example.com/v1", "Settings", "local, annotations: {config.kubernetes.io/local-config: 'true'}");
  };
  REQUIRE(exited(deploy(manifests("a: first"))));
  REQUIRE(exited(deploy(manifests("a: second"))));
  CHECK(value("configmap/once", "data.a") == "first");
  CHECK_FALSE(exists("configmap/ignored"));
}

TEST_CASE_FIXTURE(Scenario, "no hook of Argo CD runs out of its turn") {
  std::string manifests = config_map("settings");
  for (const std::string hook : {"PreSync", "PostSync", "SyncFail", "PostDelete", "Skip"}) {
    manifests += workload(lower(hook) + ", annotations: {argocd.argoproj.io/hook: " + hook + "}", {.kind = "Job"});
  }
  const Ran ran = deploy(manifests);
  REQUIRE(exited(ran));
  CHECK(omits(ran.err, "Job/postdelete"));
  CHECK(names("jobs") == "postsync presync");
  const Audit audit = cluster.audit();
  CHECK(audit.in_order("davit patch jobs " + in("presync"), "davit patch configmaps " + in("settings")));
  CHECK(audit.in_order("davit patch configmaps " + in("settings"), "davit patch jobs " + in("postsync")));
  CHECK(exited(diff(manifests), 0));
}

TEST_CASE_FIXTURE(Scenario, "a hook Pod runs to its end, even past the deploy that started it") {
  const std::string manifests =
      config_map("settings") +
      workload(
          "migrate, annotations: {helm.sh/hook: pre-install, helm.sh/hook-delete-policy: 'hook-succeeded,hook-failed'}",
          {.kind = "Pod", .image = "endless", .pod = "restartPolicy: Never"});
  CHECK(refused(deploy(manifests, "--wait-timeout 2s"), {"Pod/migrate: not ready after 2s"}));
  await_ready("pod/migrate");
  const auto again = start("deploy -a app -y", manifests);
  REQUIRE(again->prints("Pod/migrate: running"));
  CHECK_FALSE(exists("configmap/settings"));
  CHECK(cluster.audit().matching("davit delete pods").empty());
  kubectl("annotate pod/migrate stand-in/finish=now");
  CHECK(exited(again->wait()));
  CHECK(exists("configmap/settings"));
  CHECK_FALSE(exists("pod/migrate"));
}

TEST_CASE_FIXTURE(Scenario, "an adopted object stays adopted, and one's own stays one's own, without their marks") {
  const std::string manifests = config_map("adopted") + config_map("own");
  apply(config_map("adopted"));
  REQUIRE(exited(deploy(manifests)));
  patch("configmap/adopted", "metadata: {annotations: null}");
  kubectl("replace --validate=false -f -", config_map("own"));
  SUBCASE("after a deploy") { CHECK(summary_of(deploy(manifests, "-o json")) == "2 update"); }
  SUBCASE("after a rename") {
    REQUIRE(exited(davit("rename -a app --new-name other -y")));
    REQUIRE(exited(davit("deploy -a app --prev-app other -y -f -", manifests)));
  }
  CHECK(summary_of(remove("-o json")) == "1 delete, 1 release");
  CHECK(names("configmaps") == "adopted kube-root-ca.crt");
}

TEST_CASE_FIXTURE(Scenario, "a copy of an app's objects in another namespace is adopted, and the original left alone") {
  REQUIRE(exited(deploy(config_map("one"))));
  const Scenario copy;
  Json body = get("configmap/one");
  for (const char* key : {"uid", "resourceVersion", "managedFields", "namespace"}) body["metadata"].erase(key);
  copy.apply(to_json(body));
  const Ran ran = copy.deploy(config_map("one"), "-o json");
  CHECK(summary_of(ran) == "1 adopt");
  CHECK(omits(ran, "--app-namespace"));
  CHECK(exited(diff(config_map("one")), 0));
}

TEST_CASE_FIXTURE(Scenario, "objects that are restored without their record are recognised, and that is said") {
  REQUIRE(exited(deploy(config_map("one"))));
  Json body = get("configmap/one");
  for (const char* key : {"uid", "resourceVersion", "managedFields"}) body["metadata"].erase(key);
  kubectl("delete configmap/one configmap/davit.app");
  kubectl("create --field-manager restore --validate=false -f -", to_json(body));
  const Ran ran = deploy(config_map("one"), "-o json");
  CHECK(exited(ran));
  CHECK(finds(ran, "warning missing-record"));
  CHECK(summary_of(remove("-o json")) == "1 delete");
}

TEST_CASE_FIXTURE(Scenario, "a bound claim is unchanged by an empty volumeName, and no hint offers to replace it") {
  const auto claim = [](const std::string& mode) {
    return object("v1", "PersistentVolumeClaim", "data",
                  "spec: {volumeName: '', accessModes: [" + mode + "], resources: {requests: {storage: 1Gi}}}");
  };
  REQUIRE(exited(deploy(claim("ReadWriteOnce"))));
  CHECK(exited(diff(claim("ReadWriteOnce")), 0));
  const Ran ran = deploy(claim("ReadWriteMany"));
  CHECK(refused(ran, {"deletes its data"}));
  CHECK(omits(ran.err, "fallback-on-replace"));
}

TEST_CASE_FIXTURE(Scenario, "a CRD that gains a stranger's resource while the delete waits is kept") {
  REQUIRE(exited(deploy(definition("Ledger") + custom("Ledger", "own, finalizers: [example.com/hold]"))));
  const auto deleting = start("delete -a app -y");
  REQUIRE(deleting->prints("held by the finalizer"));
  apply(custom("Ledger", "theirs"));
  patch("ledger/own", "metadata: {finalizers: null}");
  const Ran ran = deleting->wait();
  CHECK(exited(ran));
  CHECK(says(ran.err, "kept, because it holds Ledger/theirs"));
  CHECK(names("ledgers") == "theirs");
}

TEST_CASE_FIXTURE(Scenario, "a rollback that failed goes on to the same revision when it is run again") {
  const std::string slow = service("slow, annotations: {stand-in/ignore: ''}", "type: LoadBalancer");
  REQUIRE(exited(deploy(config_map("one", "release: good") + slow, "--wait=false")));
  REQUIRE(exited(deploy(config_map("one", "release: bad"))));
  CHECK(refused(davit("rollback -a app -y --wait-timeout 1s"), {"Run it again"}));
  const Ran again = davit("rollback -a app -y --wait=false");
  CHECK(exited(again));
  CHECK(says(again.err, "Rolling back to revision 1"));
  CHECK(omits(again.err, "--to chooses another"));
  CHECK(value("configmap/one", "data.release") == "good");
}

TEST_CASE_FIXTURE(Scenario, "the length of the history is remembered, and the plan says what a shorter one erases") {
  for (int release = 1; release <= 12; ++release) {
    REQUIRE(exited(
        deploy(config_map("one", "release: r" + std::to_string(release)), release == 1 ? "--history-max 50" : "")));
  }
  REQUIRE(exited(davit("rollback -a app -y")));
  CHECK(json_of(davit("history -a app -o json")).at("revisions").size() == 13);
  CHECK(finds(deploy(config_map("one"), "--history-max 0 --diff-run -o json"), "warning history", {"13 revisions"}));
  CHECK(exited(davit("rollback -a app -y --to 1")));
}

TEST_CASE_FIXTURE(Scenario, "a write to the record alone needs approval too") {
  REQUIRE(exited(deploy(config_map("one"))));
  cluster.audit();
  for (const std::string flags : {"-a renamed --prev-app app", "-a app --history-max 0", "-a app --labels a=b"}) {
    CHECK(refused(davit("deploy -f - " + flags, config_map("one")), {"--yes"}));
  }
  CHECK(cluster.audit().writes().empty());
}

TEST_CASE_FIXTURE(Scenario, "a plan that cannot be saved leaves the earlier one") {
  const std::string file = folder.write("plans/app.plan", "the earlier plan");
  const std::string command =
      "trap '' XFSZ; ulimit -f 8; " + davit_program() + " diff -a app -f - -n " + ns + " --out " + file;
  const Ran ran = run({"sh", "-c", command}, secret("large", "a: " + std::string(20'000, 'x')),
                      {{"KUBECONFIG", cluster.path("kubeconfig")}});
  CHECK(refused(ran, {"app.plan: cannot write it"}));
  CHECK(source::read_file(file) == "the earlier plan");
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path("plans")), {}) == 1);
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
