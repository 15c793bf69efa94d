#include "plan/approval.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "plan/hooks.hpp"

namespace davit::plan {
namespace {

constexpr const char* save_again = "Save a new one with davit diff --out.";

ApprovedWrite write_of(const Step& step) {
  FieldRules rules = step.policy.fields;
  if (step.autoscaled) rules.ignored.push_back(field_path("spec.replicas"));
  const Object* live = step.leaves() ? &step.object : (step.live ? &*step.live : nullptr);
  return {std::string(name_of(step.action())), live != nullptr ? diff::fingerprint(*live, rules) : "absent",
          step.object.uid(), step.changes()};
}

bool is_covered(const Step& step, const Approval& approval, const ApprovedWrite* approved) {
  // A hook's name may be random, and a Job that runs again overwrites nothing.
  if (step.running_hook() != nullptr && (approved == nullptr || runs_once(step.id()))) return approval.has_hooks;
  if (approved == nullptr) return false;
  if (step.action() == Action::orphan && approved->action == name_of(Action::remove)) return true;
  // The cluster makes these as soon as their Namespace is there.
  if (step.action() == Action::adopt && approved->action == name_of(Action::create))
    return kinds::is_cluster_default(step.object);
  const ApprovedWrite now = write_of(step);
  // An object that nobody has touched may still come out otherwise, once a webhook or a CRD of this run is there.
  const auto was_shown = [&](const diff::Change& change) { return is_among(change, approved->changes); };
  return now.action == approved->action && now.uid == approved->uid &&
         (now.state == approved->state || std::ranges::all_of(now.changes, was_shown));
}

void require_as_saved(const std::map<ObjectId, ApprovedWrite>& saved, const Plan& plan) {
  auto now = approval_of(plan, Approval::By::saved_plan).writes.value_or(saved);
  std::set<std::string> names;
  for (const auto& [id, write] : saved) {
    const auto own = now.extract(id);
    if (!own || own.mapped().action != write.action || own.mapped().state != write.state)
      names.insert(id.str(plan.options.usual_ns()));
  }
  for (const auto& [id, write] : now) names.insert(id.str(plan.options.usual_ns()));
  if (names.empty()) return;
  throw NotApproved("since the plan was saved, this has changed: " + some_of({names.begin(), names.end()}, 10),
                    save_again);
}

}  // namespace

Approval approval_of(const Plan& plan, Approval::By by, std::optional<AppRevision> revision) {
  Approval approval{by, std::move(revision)};
  auto& writes = approval.writes.emplace();
  for (const Step& step : plan.steps) {
    if (step.writes()) writes[step.id()] = write_of(step);
    approval.has_hooks = approval.has_hooks || step.running_hook() != nullptr;
  }
  return approval;
}

void require_approved(const Approval& approval, const AppRevision& now) {
  const AppRevision then = approval.revision.value_or(now);
  if (now == then) return;
  std::string what = fmt::format("it was at revision {}, and is now at {}", then.number, now.number);
  if (now.app_id != then.app_id) what = then.app_id.empty() ? "it did not exist then" : "it has been deleted since";
  if (approval.by != Approval::By::saved_plan) throw NotApproved("another run has changed the app meanwhile: " + what);
  throw NotApproved("the app has moved on since the plan was saved: " + what, save_again);
}

void require_approved(const Approval& approval, const Plan& now) {
  if (!approval.writes) return;
  if (approval.by == Approval::By::saved_plan) return require_as_saved(*approval.writes, now);
  std::vector<std::string> others;
  for (const Step& step : now.steps) {
    const auto found = approval.writes->find(step.id());
    if (step.writes() && !step.is_later_run &&
        !is_covered(step, approval, found == approval.writes->end() ? nullptr : &found->second))
      others.push_back(fmt::format("{} {}", name_of(step.action()), step.id().str(now.options.implied_ns())));
  }
  if (others.empty()) return;
  throw NotApproved(fmt::format("{}: {}",
                                approval.by == Approval::By::answer
                                    ? "the cluster changed while you were deciding, and so did the plan"
                                    : "at its turn, its plan has more than the one that was shown",
                                some_of(others, 10)),
                    "Run this again to see the new one.");
}

}  // namespace davit::plan
