// The hooks of Helm and Argo CD, and sync waves, in rendered manifests.
#include <csignal>

#include <fmt/format.h>

#include "support/scenario.hpp"

namespace davit::test {
namespace {

std::string hook(const std::string& name, const std::string& events, const std::string& more = "",
                 const std::string& image = "app:1") {
  return hook_job(name, events, more, {.image = image});
}

std::string argo_job(const std::string& name, const std::string& event, const std::string& more = "",
                     const std::string& image = "app:1") {
  return workload(name + ", annotations: {argocd.argoproj.io/hook: " + event + more + "}",
                  {.kind = "Job", .image = image, .spec = "backoffLimit: 0"});
}

// The Jobs and ConfigMaps of the app that davit has written since the last look, in order.
std::string written_by(Scenario& scenario) {
  Words names;
  for (const std::string& request : scenario.cluster.audit().writes()) {
    if (contains(request, " patch ") && !contains(request, "davit.")) names.push_back(split(request, '/').back());
  }
  return join(names, " ");
}

}  // namespace

TEST_SUITE_BEGIN("hooks");

TEST_CASE_FIXTURE(Scenario,
                  "install hooks order the first deploy by weight, and upgrade hooks those that change something") {
  const std::string hooks = hook("b", "pre-install,pre-upgrade") +
                            hook("z", "pre-install", ", helm.sh/hook-weight: '-5'") + hook("a", "pre-install") +
                            hook("after", "post-install, post-upgrade") +
                            hook("upgrade", "pre-upgrade", ", helm.sh/hook-weight: '1'") + hook("check", "test") +
                            hook("bye", "pre-delete,post-rollback");
  CHECK(omits(deploy(hooks + config_map("main")), "warning"));
  CHECK(written_by(*this) == "z a b main after");
  REQUIRE(exited(deploy(hooks + config_map("main"))));
  CHECK(cluster.audit().writes().empty());
  REQUIRE(exited(deploy(hooks + config_map("main", "a: c"), "--wait=false")));
  CHECK(written_by(*this) == "b upgrade main after");
  CHECK(exited(diff(hooks + config_map("main", "a: c")), 0));
  CHECK(exited(diff(replace_all(hooks, "app:1", "app:2") + config_map("main", "a: c")), 3));
  REQUIRE(exited(davit("rollback -a app -y")));
  CHECK(written_by(*this) == "main bye");
  REQUIRE(exited(remove()));
  CHECK(names("jobs").empty());
}

TEST_CASE_FIXTURE(
    Scenario,
    "a hook's delete policy is honoured without making the next plan dirty, and a failed hook stops what follows") {
  const std::string policy = ", helm.sh/hook-delete-policy: 'hook-succeeded,hook-failed'";
  const std::string robot = account("robot, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'" + policy + "}");
  const auto chart = [&](const char* image, const char* data) {
    return robot + hook("migrate", "pre-install,pre-upgrade", policy, image) + config_map("main", data);
  };
  REQUIRE(exited(deploy(chart("app:1", "a: b"))));
  CHECK(names("jobs,serviceaccounts") == "default");
  CHECK(exited(diff(chart("app:1", "a: b")), 0));
  CHECK(exited(davit("diff -a app --exit-code"), 0));
  CHECK(refused(deploy(chart("failing", "a: c")), {"Job/migrate", "exit code 1"}));
  CHECK(value("configmap/main", "data.a") == "b");
  CHECK(names("jobs").empty());
}

TEST_CASE_FIXTURE(Scenario, "running again after a failed post-upgrade hook runs it again") {
  REQUIRE(exited(deploy(hook("after", "post-upgrade", "", "failing") + config_map("main"))));
  for (int attempt = 0; attempt < 2; ++attempt) {
    CHECK(refused(deploy(hook("after", "post-upgrade", "", "failing") + config_map("main", "a: c")), {"Job/after"}));
  }
}

TEST_CASE_FIXTURE(Scenario, "sync waves order a deploy, and its delete in reverse") {
  const auto wave = [](const std::string& name, const std::string& number) {
    return config_map(name + ", annotations: {argocd.argoproj.io/sync-wave: '" + number + "'}");
  };
  REQUIRE(exited(deploy(wave("third", "10") + config_map("second") + wave("first", "-1"))));
  CHECK(written_by(*this) == "first second third");
  REQUIRE(exited(remove()));
  const Audit audit = cluster.audit();
  CHECK(audit.in_order("davit delete configmaps " + in("third"), "davit delete configmaps " + in("second")));
  CHECK(audit.in_order("davit delete configmaps " + in("second"), "davit delete configmaps " + in("first")));
  CHECK(refused(diff(wave("a", "soon")), {"whole number"}));
}

TEST_CASE_FIXTURE(Scenario,
                  "a hook that does not run stays its owner's, and install hooks do not run for a lost record") {
  const std::string password = secret("password, annotations: {helm.sh/hook: pre-install}");
  const std::string chart = hook("setup", "pre-install") + config_map("main") +
                            config_map("legacy, annotations: {helm.sh/hook: crd-install}");
  REQUIRE(exited(deploy(chart)));
  CHECK(exists("configmap/legacy"));
  kubectl("delete configmap davit.app");
  CHECK(exited(diff(chart), 0));
  apply(password);
  REQUIRE(exited(deploy(chart + password + account("new"))));
  REQUIRE(exited(remove()));
  CHECK(exists("secret/password"));
}

TEST_CASE_FIXTURE(Scenario, "a post-delete hook keeps what it needs until it has ended, also if the delete is killed") {
  const QuickTakeover quick;
  const std::string own = ns + "-own";
  const Workload cleaner{.image = "endless",
                         .pod = "serviceAccountName: cleaner",
                         .container = "envFrom: [{configMapRef: {name: settings}}]"};
  REQUIRE(
      exited(deploy(name_space(own) + identity(own, "cleaner") + config_map(own + "/settings") + account("backup") +
                    config_map("main") + hook_job("backup", "pre-delete", "", {.pod = "serviceAccountName: backup"}) +
                    hook_job(own + "/clean", "post-delete", "", cleaner))));
  const Ran preview = davit("delete -a app --diff-run");
  CHECK(says(preview.out, "post-delete hook"));
  CHECK(ended(preview, 0).err.empty());

  const auto killed = start("delete -a app -y");
  REQUIRE(eventually([&] { return contains(cluster.kubectl("get pods -n " + own), "Running"); }));
  killed->signal(SIGKILL);
  killed->wait();
  CHECK(names("configmaps,serviceaccounts") == "davit.app kube-root-ca.crt default");
  CHECK(occurrences(cluster.kubectl("get serviceaccounts,roles,rolebindings -o name -n " + own), "cleaner") == 3);
  CHECK(!cluster.get("configmap/settings -n " + own).is_null());

  const auto resumed = start("delete -a app -y");
  REQUIRE(resumed->prints("still running"));
  cluster.kubectl("annotate pods --all stand-in/finish=now -n " + own);
  const Ran ran = resumed->wait();
  CHECK(exited(ran));
  CHECK(omits(ran.out, "pre-delete hook"));
  CHECK(cluster.get("namespace/" + own).is_null());
  CHECK(names("jobs,pods,secrets,configmaps") == "kube-root-ca.crt");
}

TEST_CASE_FIXTURE(Scenario, "a pre-delete hook that fails stops the delete, and one that is not stored is named") {
  REQUIRE(exited(deploy(hook("bye", "pre-delete") + config_map("main"))));
  // No object changes, but the delete is to have the new hook.
  CHECK(says(deploy(hook("bye", "pre-delete", "", "failing") + config_map("main")).out, "No changes to objects"));
  CHECK(refused(remove(), {"Job/bye", "--no-hooks"}));
  CHECK(exists("configmap/main"));
  REQUIRE(exited(remove("--no-hooks")));
  CHECK(names("jobs,configmaps") == "kube-root-ca.crt");

  REQUIRE(exited(deploy(hook("bye", "pre-delete") + config_map("main"), "--history-max 0")));
  CHECK(refused(remove("--fail-on missing-hooks"), {"cannot run: Job/bye"}));
  REQUIRE(exited(deploy(hook("bye", "pre-delete") + config_map("main"), "--history-max 1")));
  CHECK(says(remove().out, "pre-delete hook"));
}

TEST_CASE_FIXTURE(Scenario, "davit test runs every test, shows the log of one that fails, and changes no plan") {
  const auto pod = [](const std::string& name, const std::string& image) {
    return workload(name + ", annotations: {helm.sh/hook: test, stand-in/log: '" + name + " speaks'}",
                    {.kind = "Pod", .image = image, .pod = "restartPolicy: Never, nodeName: stand-in"});
  };
  REQUIRE(exited(deploy(config_map("main"))));
  CHECK(says(davit("test -a app").out, "has no tests"));
  const std::string manifests = config_map("main") + pod("a", "failing") + pod("b", "app:1");
  REQUIRE(exited(deploy(manifests)));
  CHECK(names("pods").empty());
  for (int attempt = 0; attempt < 2; ++attempt) {
    const Ran ran = davit("test -a app");
    CHECK(refused(ran, {"a speaks", "1 test passed, 1 test failed"}));
    CHECK(omits(ran.all(), "b speaks"));
  }
  CHECK(exited(diff(manifests), 0));
  CHECK(exited(davit("wait -a app")));
  CHECK(list_at(json_of(davit("history -a app -o json")), "revisions").size() == 2);
  REQUIRE(exited(remove()));
  CHECK(names("pods").empty());
}

TEST_CASE_FIXTURE(Scenario, "Argo CD's hooks run at their moments and in their waves, under generated names too") {
  const auto wave = [](const char* number) { return fmt::format(", argocd.argoproj.io/sync-wave: '{}'", number); };
  const std::string generated =
      replace_all(argo_job("x", "PreSync", wave("-1")), "{name: x", "{generateName: migrate-");
  const auto manifests = [&](const char* data, const char* image) {
    return generated + argo_job("pre", "PreSync", wave("5")) + config_map("main", data) +
           argo_job("sync", "Sync", wave("1"), image) +
           config_map("late, annotations: {argocd.argoproj.io/sync-wave: '2'}") + argo_job("never", "Skip") +
           argo_job("post", "PostSync", wave("-9") + ", argocd.argoproj.io/hook-delete-policy: HookSucceeded") +
           argo_job("alarm", "SyncFail") + argo_job("bye", "PreDelete") + argo_job("gone", "PostDelete");
  };
  REQUIRE(exited(deploy(manifests("a: b", "app:1"))));
  const std::string first = written_by(*this);
  const std::string name = words(first).front();
  CHECK(name.starts_with("migrate-"));
  CHECK(first == name + " pre main sync late post");
  CHECK(exited(diff(manifests("a: b", "app:1")), 0));

  CHECK(refused(deploy(manifests("a: c", "failing"), "--max-deletes 0"), {"Job/sync", "Running the SyncFail hooks"}));
  const std::string second = written_by(*this);
  CHECK(second.ends_with(" pre main sync alarm"));
  CHECK(omits(second, name));
  REQUIRE(exited(deploy(manifests("a: d", "app:1"), "--no-hooks")));
  CHECK(written_by(*this) == "main");
  REQUIRE(exited(remove()));
  CHECK(written_by(*this) == "bye gone");
  CHECK(names("jobs").empty());
}

TEST_CASE_FIXTURE(Scenario, "an account that is both a hook and an ordinary object is there for the hooks, and stays") {
  const std::string manifests = account("robot, annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: '-1'}") +
                                account("robot, labels: {a: b}") +
                                hook_job("prepare", "pre-install", "", {.pod = "serviceAccountName: robot"});
  REQUIRE(exited(deploy(manifests)));
  CHECK(cluster.audit().in_order("davit patch serviceaccounts " + in("robot"), "davit patch jobs " + in("prepare")));
  CHECK(value("serviceaccount/robot", "metadata.labels.a") == "b");
  CHECK(exited(diff(manifests), 0));
}

TEST_CASE_FIXTURE(Scenario, "a Workflow that is a hook is awaited to its end") {
  cluster.apply(replace_all(definition("Workflow"), "example.com", "argoproj.io"));
  const std::string manifests =
      object("argoproj.io/v1", "Workflow", "migrate, annotations: {argocd.argoproj.io/hook: PreSync}") +
      config_map("main");
  const auto running = start("deploy -a app -y", manifests);
  REQUIRE(eventually([&] { return exists("workflow/migrate"); }));
  kubectl(R"(patch workflow/migrate --subresource status --type merge -p {"status":{"phase":"Running"}})");
  REQUIRE(running->prints("waiting"));
  kubectl(R"(patch workflow/migrate --subresource status --type merge -p {"status":{"phase":"Error"}})");
  CHECK(refused(running->wait(), {"Workflow/migrate", "Error"}));
  CHECK_FALSE(exists("configmap/main"));
}

TEST_SUITE_END();

}  // namespace davit::test
