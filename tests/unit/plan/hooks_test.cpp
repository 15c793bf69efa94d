// Which hooks run, and how.
#include "support/process.hpp"
#include "unit/plan/hand_made.hpp"

namespace davit::test {
namespace {

using plan::Code;

std::string hook_job(const std::string& name, const std::string& events, const std::string& image = "app:1") {
  return workload(name + ", annotations: {helm.sh/hook: '" + events + "'}", {.kind = "Job", .image = image});
}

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
  CHECK(plan_for(hook_job("migrate", "pre-install,pre-upgrade", "app:2")).action("Job/migrate") == "replace");
  cluster.inventory.at(id("Job/migrate")).finished.clear();
  cluster.record.last_succeeded = false;
  CHECK(says(plan_for(always).step("Job/migrate").note, "still running"));
  edit("Job/migrate", "status: {conditions: [{type: Failed, status: 'True'}]}");
  CHECK(plan_for(always).action("Job/migrate") == "replace");
}

TEST_CASE_FIXTURE(HandMade, "no hook runs in a rollback") {
  deployed(both_hooks + config_map("a"));
  options.runs_hooks = false;
  CHECK(plan_for(both_hooks + config_map("new")).action("Job/upgrade") == "skip");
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
  CHECK_FALSE(std::get<plan::RunHook>(plan.step("PersistentVolumeClaim/x").operation).deleted_on_success);
  CHECK(std::get<plan::RunHook>(plan.step("ConfigMap/x").operation).deleted_on_success);
}

TEST_CASE_FIXTURE(HandMade, "hooks for tests and deletes are left out, with a warning") {
  const Planned plan = plan_for(hook_job("test", "test") + hook_job("bye", "pre-delete") + config_map("a"));
  CHECK(plan.steps.size() == 1);
  CHECK(plan.warns_of(Code::no_effect));
}

}  // namespace
}  // namespace davit::test
