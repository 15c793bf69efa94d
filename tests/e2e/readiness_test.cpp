// Readiness of custom resources: stated rules, the first status, guesses that give way; and the commands that share it.
#include <csignal>

#include "support/scenario.hpp"

namespace davit::test {
namespace {

// Each case has a kind of its own, since others of a kind are a sign of a controller.
struct Reporting : Scenario {
  void report(const std::string& what, const std::string& status) const {
    patch(what + " --subresource status", "status: {" + status + "}");
  }
  [[nodiscard]] Json inspected() const { return json_of(davit("inspect -a app -o json")).at("objects").back(); }
};

const std::string is_ready = "conditions: [{type: Ready, status: 'True'}]";

TEST_SUITE_BEGIN("readiness");

TEST_CASE_FIXTURE(Reporting, "an object's annotations say when it is ready and when it has failed, to every command") {
  cluster.apply(definition("Kiln"));
  const std::string kiln = custom(
      "Kiln",
      "one, annotations: {davit/ready-when: condition=Up, davit/failed-when: 'jsonpath={.status.stage}=Cracked'}");
  const auto deploying = start("deploy -a app -y", kiln);
  REQUIRE(deploying->prints("Kiln/one: no status from its controller yet"));
  report("kiln/one", is_ready);
  REQUIRE(deploying->prints("no condition Up yet"));
  CHECK(text_at(inspected(), "state") == "pending");
  const auto waiting = start("wait -a app");
  REQUIRE(waiting->prints("waiting for the run of"));
  report("kiln/one", "phase: Pending, conditions: [{type: Up, status: 'True'}]");
  CHECK(exited(deploying->wait()));
  CHECK(says(waiting->wait().out, "The app app is ready."));

  report("kiln/one", "stage: Cracked");
  CHECK(refused(deploy(kiln), {"Kiln/one: status.stage is Cracked"}));
  CHECK(refused(davit("wait -a app"), {"Kiln/one: status.stage is Cracked"}));
  const Ran judged = run(words(davit_program() + " health -o json -f -"), kubectl("get kilns -o yaml"));
  CHECK(exited(judged, 3));
  CHECK(json_of(judged).at("objects").back() == inspected());
  CHECK(text_at(inspected(), "state") == "failed");
}

TEST_CASE_FIXTURE(Reporting, "the app remembers the rules for a kind, kapp's too, and a rollback brings them back") {
  cluster.apply(definition("Loom"));
  std::string rule =
      "---\napiVersion: davit/v1\nkind: ReadinessRule\ngroup: example.com\nkinds: [Loom]\nreadyWhen: condition=Up\n";
  SUBCASE("davit's") {}
  SUBCASE("kapp's") {
    rule = kapp_config(
        "waitRules: [{resourceMatchers: [{allMatcher: {}}], conditionMatchers: [{type: Up, status: 'True', success: "
        "true}]}]");
  }
  REQUIRE(exited(deploy(rule + custom("Loom", "one"), "--wait=false")));
  report("loom/one", is_ready);
  CHECK(text_at(inspected(), "state") == "pending");
  cluster.audit();
  const Ran waited = davit("wait -a app --wait-timeout 1s -o json");
  CHECK(refused(waited, {"Loom/one: not ready after 1s"}));
  CHECK(json_of(waited).at("objects").back() == inspected());
  CHECK(cluster.audit().writes().empty());

  REQUIRE(exited(deploy(custom("Loom", "one"))));
  CHECK(text_at(inspected(), "rule") == "conventions");
  const auto back = start("rollback -a app -y");
  REQUIRE(back->prints("waiting  Loom/one"));
  report("loom/one", "conditions: [{type: Up, status: 'True'}]");
  CHECK(exited(back->wait()));
  CHECK(exited(davit("wait -a app")));
}

TEST_CASE_FIXTURE(Reporting, "a rule can be about a kind that has no status") {
  const std::string filled = config_map("one, annotations: {davit/ready-when: 'jsonpath={.data.filled}'}");
  CHECK(refused(deploy(filled, "--wait-timeout 1s"), {"no data.filled yet"}));
  patch("configmap/one", "data: {filled: by-another}");
  CHECK(exited(deploy(filled)));
  CHECK(exited(davit("wait -a app")));
  kubectl("delete configmap/one");
  CHECK(refused(davit("wait -a app"), {"ConfigMap/one", "it is missing"}));
}

TEST_CASE_FIXTURE(Reporting, "a bad rule is an error with its line, before any write") {
  const Ran ran =
      deploy(config_map("one, annotations: {davit/ready-when: Ready}") +
             "---\napiVersion: davit/v1\nkind: ReadinessRule\ngroup: example.com\nfailedWhen: 'jsonpath={.a'\n");
  CHECK(refused(ran,
                {"(stdin):4: ConfigMap/one: davit/ready-when: cannot read", "(stdin):10: ReadinessRule: failedWhen"}));
  CHECK(cluster.audit().writes().empty());
}

TEST_CASE_FIXTURE(Reporting, "a rule of davit's own holds on a real server") {
  cluster.apply(replace_all(definition("Rollout"), "example.com", "argoproj.io"));
  const std::string rollout = object("argoproj.io/v1", "Rollout", "web", "spec: {replicas: 2}");
  REQUIRE(exited(deploy(rollout, "--wait=false")));
  report("rollouts.argoproj.io/web", "observedGeneration: '1', phase: Progressing, readyReplicas: 1");
  const auto waiting = start("wait -a app");
  REQUIRE(waiting->prints("status.phase is Progressing"));
  report("rollouts.argoproj.io/web", "phase: Paused");
  CHECK(says(waiting->wait().err, "Rollout/web: paused"));
  report("rollouts.argoproj.io/web", "phase: Degraded, abort: true, message: RolloutAborted");
  CHECK(refused(deploy(rollout), {"RolloutAborted"}));
}

TEST_CASE_FIXTURE(Reporting, "a first status costs nothing without a sign of a controller, and is awaited with one") {
  cluster.apply(definition("Mill"));
  const Ran alone = deploy(custom("Mill", "first"));
  CHECK(exited(alone));
  CHECK(omits(alone.err, "status"));

  report("mill/first", is_ready);
  const auto deploying = start("deploy -a app -y", custom("Mill", "first") + custom("Mill", "second"));
  REQUIRE(deploying->prints("Mill/second: no status from its controller yet"));
  report("mill/second", "phase: Provisioning");
  REQUIRE(deploying->prints("status.phase is Provisioning"));
  report("mill/second", "phase: Running");
  const Ran ran = deploying->wait();
  CHECK(says(ran.err, "ready    Mill/second"));
  CHECK(omits(ran, "warning"));
}

TEST_CASE_FIXTURE(Reporting,
                  "a controller in the plan is a sign too, and a status that never comes is awaited only once") {
  const std::string manifests =
      definition("Forge") + custom("Forge", "one") + account("operator") +
      workload("operator", {.pod = "serviceAccountName: operator"}) +
      role("Role", "operator", "{apiGroups: [example.com], resources: [forges/status], verbs: [patch]}") +
      binding("RoleBinding", "operator", "Role/operator", subject(ns, "operator"));
  const Ran first = deploy(manifests);
  CHECK(exited(first));
  CHECK(says(first.err, "Forge/one: going on without knowing that it is ready: no status"));
  CHECK(omits(first.err, "ready    Forge/one"));
  CHECK(omits(ended(deploy(manifests)).err, "Forge"));
}

TEST_CASE_FIXTURE(Reporting, "a guess gives way, with a hint that works; a firm verdict does not") {
  cluster.apply(definition("Vat"));
  REQUIRE(exited(deploy(custom("Vat", "one"))));
  report("vat/one", "health: yellow, " + is_ready);
  const Ran guessed = deploy(custom("Vat", "one", "size: 2"), "--wait-timeout 1s");
  CHECK(exited(guessed));
  CHECK(says(guessed.err, "going on without knowing that it is ready: status.health is yellow"));
  CHECK(says(davit("wait -a app --wait-timeout 1s").out, "but for 1 object"));
  const std::string hinted = "davit/ready-when: \"condition=Ready\"";
  REQUIRE(says(guessed.err, hinted));
  CHECK(omits(deploy(custom("Vat", "one, annotations: {" + hinted + "}", "size: 2")), "warning"));

  report("vat/one", "health: red, conditions: null");
  CHECK(refused(deploy(custom("Vat", "one", "size: 2"), "--wait-timeout 1s"),
                {"not ready after 1s: status.health is red"}));
}

TEST_CASE_FIXTURE(Reporting, "why pods do not start is said while the wait goes on, or that they cannot be seen") {
  const std::string why = "ImagePullBackOff (image missing:2)";
  REQUIRE(exited(deploy(workload("web", {.spec = "replicas: 2"}))));
  const auto deploying =
      start("deploy -a app -y --fail-early=false", workload("web", {.image = "missing:2", .spec = "replicas: 2"}));
  REQUIRE(deploying->prints("Deployment/web: " + why + "; 1 of 2 updated"));
  CHECK(text_at(inspected(), "detail") == why + "; 1 of 2 updated");
  CHECK(says(run(words(davit_program() + " health -f -"), kubectl("get deployments,pods -o yaml")).out, why));
  deploying->signal(SIGTERM);
  CHECK(exited(deploying->wait(), 128 + SIGTERM));
  const auto on_terminal = start("wait -a app", "", Process::Input::screen);
  CHECK(on_terminal->prints(why));
  CHECK(says(on_terminal->so_far().out, "last run did not succeed"));

  const std::string limited = user_with("{apiGroups: ['', apps], resources: [configmaps, deployments], verbs: [get]}");
  CHECK(says(davit("inspect -a app" + limited).out, "you may not see its pods"));
  CHECK(start("wait -a app" + limited)->prints("you may not see its pods"));
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
