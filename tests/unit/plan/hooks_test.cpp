// Which hooks run, and how.
#include "support/process.hpp"
#include "unit/plan/hand_made.hpp"

namespace davit::test {
namespace {

using plan::Code;

const std::string both_hooks = hook_job("install", "pre-install") + hook_job("upgrade", "pre-upgrade");

TEST_CASE_FIXTURE(HandMade, "install hooks run until a deploy has succeeded") {
  SUBCASE("no record") {}
  SUBCASE("a failed first deploy") { cluster.record = {.exists = true, .app_name = "app"}; }
  const Planned plan = plan_for(both_hooks + config_map("a"));
  CHECK(std::holds_alternative<plan::RunHook>(plan.step("Job/install").operation));
  CHECK(plan.action("Job/upgrade") == "skip");
}

TEST_CASE_FIXTURE(HandMade, "upgrade hooks run if something changes, and only then") {
  deployed(both_hooks + config_map("a") + config_map("b"));
  CHECK_FALSE(plan_for(both_hooks + config_map("a") + config_map("b")).writes());
  accepts("ConfigMap/a", "data: {a: c}");
  for (const std::string& changed : {config_map("a", "a: c") + config_map("b"), config_map("a")}) {
    const Planned plan = plan_for(both_hooks + changed);
    CHECK(plan.action("Job/upgrade") == "create");
    CHECK(plan.action("Job/install") == "skip");
    CHECK(plan.inventory.at(plan.step("Job/upgrade").id()).finished.empty());
  }
}

TEST_CASE_FIXTURE(HandMade, "an upgrade hook that is changed or unfinished runs by itself, replacing its Job") {
  const std::string always = hook_job("migrate", "pre-install,pre-upgrade");
  deployed(always);
  CHECK(plan_for(hook_job("migrate", "pre-install,pre-upgrade", "", {.image = "app:2"})).action("Job/migrate") ==
        "replace");
  cluster.inventory.at(id("Job/migrate")).finished.clear();
  cluster.record.last_succeeded = false;
  CHECK(says(plan_for(always).step("Job/migrate").note, "still running"));
  edit("Job/migrate", "status: {conditions: [{type: Failed, status: 'True'}]}");
  CHECK(plan_for(always).action("Job/migrate") == "replace");
}

TEST_CASE_FIXTURE(HandMade, "a rollback runs its own hooks if something changes, and --no-hooks runs none") {
  const std::string hooks = both_hooks + hook_job("undo", "pre-rollback");
  deployed(hooks + config_map("a"));
  options.hook_phase = plan::HookPhase::rollback;
  CHECK_FALSE(plan_for(hooks + config_map("a")).writes());
  CHECK(plan_for(hooks + config_map("new")).action("Job/undo") == "create");
  CHECK(plan_for(hooks + config_map("new")).action("Job/upgrade") == "skip");
  options.runs_hooks = false;
  CHECK(plan_for(hooks + config_map("new")).count(plan::Action::create) == 1);
}

TEST_CASE_FIXTURE(HandMade, "taking an app over is no install, and changes nothing by itself") {
  exists(config_map("ns/a"));
  cluster.previous_owners[id("ConfigMap/a")] = {"Helm"};
  accepts("ConfigMap/a");
  const Planned plan = plan_for(both_hooks + config_map("a"));
  CHECK(plan.action("Job/install") == "skip");
  CHECK(plan.action("Job/upgrade") == "skip");
}

TEST_CASE_FIXTURE(HandMade, "a hook that holds data is never deleted, whatever it asks") {
  const std::string policy = ", annotations: {helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded}";
  const Planned plan = plan_for(object("v1", "PersistentVolumeClaim", "x" + policy) + config_map("x" + policy));
  CHECK_FALSE(plan.step("PersistentVolumeClaim/x").running_hook()->deleted_on_success);
  CHECK(plan.step("ConfigMap/x").running_hook()->deleted_on_success);
}

TEST_CASE_FIXTURE(HandMade, "hooks for tests and deletes have no step in a deploy, which remembers them") {
  const Planned plan = plan_for(hook_job("check", "test") + hook_job("bye", "pre-delete") + config_map("a"));
  CHECK(plan.steps.size() == 1);
  CHECK(plan.codes(plan::Severity::warning).empty());
  CHECK(plan.settings.stored_hooks == std::set<std::string>{"pre-delete Job/bye", "test Job/check"});
  CHECK(plan_for(hook_job("slip", "test", ", helm.sh/hook-delete-policy: hook-succeded")).warns_of(Code::no_effect));
  CHECK(plan_for(hook_job("slip", "pre-instal") + config_map("a")).warns_of(Code::no_effect));
}

TEST_CASE_FIXTURE(HandMade, "one name may stand for hooks of different events, but not twice for the same") {
  const std::string chart = hook_job("job", "pre-install") + hook_job("job", "post-install", "", {.image = "app:2"}) +
                            hook_job("job", "pre-upgrade", "", {.image = "app:3"});
  const Planned plan = plan_for(chart);
  REQUIRE(plan.steps.size() == 2);
  CHECK(says(to_json(plan.steps[1].object.body()), "app:2"));
  deployed(chart);
  CHECK_FALSE(plan_for(chart).writes());
  CHECK(plan_for(chart + hook_job("job", "pre-upgrade,test")).fails_with(Code::invalid_manifest));
}

TEST_CASE_FIXTURE(HandMade, "Argo CD's annotation wins over Helm's, and Skip is never applied") {
  const Planned plan = plan_for(hook_job("a", "pre-install", ", argocd.argoproj.io/hook: PostSync") +
                                hook_job("b", "pre-install", ", argocd.argoproj.io/hook: Skip"));
  CHECK(plan.step("Job/a").running_hook()->when() == plan::Hook::When::after);
  CHECK(plan.action("Job/b") == "skip");
}

TEST_CASE_FIXTURE(HandMade, "a delete hook that holds data is made for good, or used as it is") {
  const std::string backup = object("v1", "PersistentVolumeClaim", "backup, annotations: {helm.sh/hook: pre-delete}");
  deployed(backup + config_map("a"));
  options.goal = plan::Goal::delete_app;
  const Planned plan = plan_for(backup);
  CHECK(plan.action("PersistentVolumeClaim/backup") == "create");
  CHECK_FALSE(plan.step("PersistentVolumeClaim/backup").goes_with_app);
  CHECK(plan.inventory.size() == 1);
  exists(object("v1", "PersistentVolumeClaim", "ns/backup"));
  CHECK(plan_for(backup).steps.size() == 1);
}

}  // namespace
}  // namespace davit::test
