// Helm's hooks and Argo CD's sync waves in rendered manifests.
#include "support/scenario.hpp"

namespace davit::test {
namespace {

std::string hook(const std::string& name, const std::string& events, const std::string& more = "",
                 const std::string& image = "app:1") {
  return workload(name + ", annotations: {helm.sh/hook: '" + events + "'" + more + "}",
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

TEST_SUITE_BEGIN("charts");

TEST_CASE_FIXTURE(Scenario,
                  "install hooks order the first deploy by weight, and upgrade hooks those that change something") {
  const std::string hooks = hook("b", "pre-install,pre-upgrade") +
                            hook("z", "pre-install", ", helm.sh/hook-weight: '-5'") + hook("a", "pre-install") +
                            hook("after", "post-install, post-upgrade") +
                            hook("upgrade", "pre-upgrade", ", helm.sh/hook-weight: '1'") + hook("check", "test") +
                            hook("bye", "pre-delete,post-rollback");
  const Ran installed = deploy(hooks + config_map("main"));
  CHECK(says(installed.err, "skipped: Job/check (test), Job/bye"));
  CHECK(written_by(*this) == "z a b main after");
  REQUIRE(exited(deploy(hooks + config_map("main"))));
  CHECK(cluster.audit().writes().empty());
  REQUIRE(exited(deploy(hooks + config_map("main", "a: c"), "--wait=false")));
  CHECK(written_by(*this) == "b upgrade main after");
  CHECK(exited(diff(hooks + config_map("main", "a: c")), 0));
  CHECK(exited(diff(replace_all(hooks, "app:1", "app:2") + config_map("main", "a: c")), 3));
  REQUIRE(exited(davit("rollback -a app -y")));
  CHECK(written_by(*this) == "main");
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

TEST_SUITE_END();

}  // namespace davit::test
