// Whether a plan that is made again is still the one that was approved.
#include "plan/approval.hpp"

#include "support/process.hpp"
#include "unit/plan/hand_made.hpp"

namespace davit::test {
namespace {

using ApprovedBy = plan::Approval::By;

// The plan updates one ConfigMap, creates one and prunes one.
struct ShownPlan : HandMade {
  ShownPlan() {
    deployed(config_map("changed", "a: old, b: same") + config_map("pruned") + config_map("kept"));
    shown = planned();
    REQUIRE(shown.action("ConfigMap/changed") == "update");
  }

  [[nodiscard]] Planned planned(const std::string& more = "") {
    accepts("ConfigMap/changed", "data: {a: new, b: same}");
    return plan_for(config_map("changed", "a: new, b: same") + config_map("created") + config_map("kept") + more);
  }

  // Empty if it is approved.
  [[nodiscard]] std::string objection(ApprovedBy by, const std::string& more = "") {
    try {
      require_approved(approval_of(shown, by), planned(more));
      return "";
    } catch (const plan::NotApproved& error) {
      return error.what();
    }
  }

  Planned shown;
};

TEST_CASE_FIXTURE(ShownPlan, "the same plan is approved, whatever has become of a status") {
  edit("ConfigMap/changed", "status: {seen: true}");
  for (const ApprovedBy by : {ApprovedBy::answer, ApprovedBy::flag, ApprovedBy::saved_plan})
    CHECK(objection(by).empty());
}

TEST_CASE_FIXTURE(ShownPlan, "no approval covers a write that was not shown") {
  std::string more;
  std::string name = "ConfigMap/changed";
  SUBCASE("an edit would be overwritten") { edit(name, "data: {b: hotfix}"); }
  SUBCASE("the value that was shown as the old one is another") { edit(name, "data: {a: hotfix}"); }
  SUBCASE("what was to be created is there") {
    exists(config_map("ns/created", "a: theirs"));
    name = "ConfigMap/created";
  }
  SUBCASE("there is one more object") {
    more = config_map("more");
    name = "ConfigMap/more";
  }
  for (const ApprovedBy by : {ApprovedBy::answer, ApprovedBy::flag, ApprovedBy::saved_plan})
    CHECK(says(objection(by, more), name));
}

TEST_CASE_FIXTURE(ShownPlan, "an answer covers fewer writes, and an edit that stays, but a saved plan does not") {
  SUBCASE("fewer") { cluster.live.erase(id("ConfigMap/pruned")); }
  SUBCASE("an edit") { edit("ConfigMap/changed", "data: {more: theirs}"); }
  CHECK(objection(ApprovedBy::answer).empty());
  CHECK_FALSE(objection(ApprovedBy::saved_plan).empty());
}

TEST_CASE_FIXTURE(ShownPlan, "an answer does not cover the delete of a namesake") {
  edit("ConfigMap/pruned", "metadata: {uid: another}");
  cluster.inventory.at(id("ConfigMap/pruned")).uid = "another";
  CHECK(says(objection(ApprovedBy::answer), "ConfigMap/pruned"));
}

TEST_CASE_FIXTURE(ShownPlan, "a hook may have another name, but only if the plan had hooks") {
  CHECK(says(objection(ApprovedBy::answer, hook_job("second", "pre-upgrade")), "Job/second"));
  shown = planned(hook_job("first", "pre-upgrade"));
  CHECK(objection(ApprovedBy::answer, hook_job("second", "pre-upgrade")).empty());
}

TEST_CASE("an approval for one revision holds for no other, and for no later app of that name") {
  const plan::Approval approval{ApprovedBy::saved_plan, plan::AppRevision{"id", 3}};
  CHECK_NOTHROW(require_approved(approval, plan::AppRevision{"id", 3}));
  for (const plan::AppRevision& now : {plan::AppRevision{"id", 4}, {"other", 3}, {}}) {
    CHECK_THROWS_AS(require_approved(approval, now), plan::NotApproved);
    CHECK_NOTHROW(require_approved(plan::Approval{}, now));
  }
}

}  // namespace
}  // namespace davit::test
