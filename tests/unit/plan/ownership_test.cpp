// Whose an object is, and what follows from that.
#include "unit/plan/hand_made.hpp"

namespace davit::test {
namespace {

using plan::Code;

const std::string of_helm =
    "ns/a, labels: {app.kubernetes.io/managed-by: Helm}, annotations: {meta.helm.sh/release-name: web, "
    "meta.helm.sh/release-namespace: ns}";

TEST_CASE_FIXTURE(HandMade, "what is new is created, what is as it was is kept, and what has left is pruned") {
  deployed(config_map("same") + config_map("changed") + config_map("gone"));
  accepts("ConfigMap/changed", "data: {a: c}");
  const Planned plan = plan_for(config_map("same") + config_map("changed", "a: c") + config_map("new"));
  CHECK(plan.action("ConfigMap/same") == "unchanged");
  CHECK(plan.action("ConfigMap/changed") == "update");
  CHECK(plan.action("ConfigMap/gone") == "delete");
  CHECK(plan.action("ConfigMap/new") == "create");
  CHECK(plan.inventory.size() == 4);
  CHECK(plan.is_sound());
}

TEST_CASE_FIXTURE(HandMade, "an object that nobody has marked is adopted, and later left behind") {
  exists(config_map("ns/a"));
  const Planned first = plan_for(config_map("a"));
  CHECK(first.action("ConfigMap/a") == "adopt");
  CHECK(first.step("ConfigMap/a").marks.adopted);
  deployed(config_map("a"));
  CHECK(plan_for_delete().action("ConfigMap/a") == "release");
}

TEST_CASE_FIXTURE(HandMade, "--take-over makes an adopted object the app's to delete") {
  exists(config_map("ns/a"));
  deployed(config_map("a"));
  options.take_over = true;
  CHECK(plan_for(config_map("a")).action("ConfigMap/a") == "take over");
  deployed(config_map("a"));
  CHECK(plan_for_delete().action("ConfigMap/a") == "delete");
}

TEST_CASE_FIXTURE(HandMade, "an object of another app or of Helm is refused") {
  SUBCASE("app") { exists(config_map("ns/a, labels: {davit/app: other}, annotations: {davit/owner: ns/other}")); }
  SUBCASE("Helm") { exists(config_map(of_helm)); }
  CHECK(plan_for(config_map("a")).fails_with(Code::other_owner));
}

TEST_CASE_FIXTURE(HandMade, "a label without the annotation is a controller's copy, and nobody's mark") {
  exists(config_map("ns/a, labels: {davit/app: other}"));
  CHECK(plan_for(config_map("a")).is_sound());
}

TEST_CASE_FIXTURE(HandMade, "an object with a previous owner is taken over, with that tool's fields") {
  exists(config_map(of_helm));
  edit("ConfigMap/a",
       "metadata: {managedFields: [{manager: helm, fieldsV1: {'f:metadata': {'f:annotations': "
       "{'f:meta.helm.sh/release-name': {}}}}}]}");
  cluster.previous_owners[id("ConfigMap/a")] = {"Helm"};
  const Planned plan = plan_for(config_map("a"));
  CHECK(plan.action("ConfigMap/a") == "take over");
  CHECK(plan.step("ConfigMap/a").takeover.managers == std::vector<std::string>{"helm"});
  CHECK(plan.is_sound());
}

TEST_CASE_FIXTURE(HandMade, "an object that another app has taken is not pruned") {
  deployed(config_map("a") + config_map("b"));
  edit("ConfigMap/b", "metadata: {labels: {davit/app: other}}");
  const Planned plan = plan_for(config_map("a"));
  CHECK(plan.steps.size() == 1);
  CHECK(plan.warns_of(Code::other_owner));
}

TEST_CASE_FIXTURE(HandMade, "an app whose record is gone is recognised by its marks") {
  deployed(config_map("a"));
  cluster.record = {};
  cluster.inventory.clear();
  cluster.app_id = "fresh";
  const Planned plan = plan_for(config_map("a"));
  CHECK(plan.app_id == "id");
  CHECK(plan.action("ConfigMap/a") != "adopt");
  CHECK(plan.is_sound());
}

TEST_CASE_FIXTURE(HandMade, "what may not be read is never taken to be absent") {
  deployed(config_map("a") + config_map("b"));
  for (const char* name : {"ConfigMap/a", "ConfigMap/b"}) cluster.unreadable[id(name)] = {Reason::denied, "no"};
  cluster.live.clear();
  const Planned plan = plan_for(config_map("a"));
  CHECK(plan.fails_with(Code::forbidden));
  CHECK(plan.warns_of(Code::unreadable));
  CHECK(plan.inventory.size() == 2);
  options.preview = true;
  CHECK(plan_for(config_map("a")).action("ConfigMap/a") == "unknown");
}

TEST_CASE_FIXTURE(HandMade, "a namesake that is being deleted is waited out, not updated") {
  deployed(config_map("a"));
  edit("ConfigMap/a", "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}");
  const Planned plan = plan_for(config_map("a"));
  CHECK(plan.action("ConfigMap/a") == "create");
  CHECK(plan.step("ConfigMap/a").validation() == plan::Validation::deferred);
}

TEST_CASE_FIXTURE(HandMade, "--diff-filter leaves out the changes that it does not match, and forgets no object") {
  deployed(config_map("changed") + config_map("gone"));
  options.kapp.diff_filter = R"({"ops":["add"]})";
  const Planned plan = plan_for(config_map("changed", "a: c") + config_map("new"));
  CHECK(plan.action("ConfigMap/new") == "create");
  CHECK(plan.action("ConfigMap/changed") == "skip");
  CHECK(plan.steps.size() == 2);
  CHECK(plan.inventory.size() == 3);
}

}  // namespace
}  // namespace davit::test
