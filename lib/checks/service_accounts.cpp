// Accounts that are missing, or that go while someone acts as them.
#include <span>

#include <fmt/core.h>

#include "base/text.hpp"
#include "checks/checks.hpp"
#include "diagnosis/chain.hpp"
#include "kinds/accounts.hpp"
#include "kinds/builtin.hpp"
#include "kinds/workloads.hpp"
#include "plan/foreign_objects.hpp"
#include "plan/identity_losses.hpp"

namespace davit::checks {
namespace {

// `lost` names what the account loses.
void check_actor(const Plan& plan, const Object& actor, const std::function<std::string(const ObjectId&)>& lost,
                 Findings& findings) {
  for (const kinds::AccountUse& use : kinds::accounts_named_by(actor)) {
    const std::string names = lost(use.account);
    if (names.empty()) continue;
    const bool allowed = plan.options.delete_foreign;
    findings.add(allowed ? Severity::warning : Severity::error, Code::account_in_use, actor,
                 fmt::format("it acts as {}, and would be stranded without {}", use.account.str(actor.id().ns), names),
                 allowed ? "" : "Delete it first, or pass --dangerous-delete-foreign to go ahead.");
  }
}

void check_leaving(const Step& step, const ObjectId& account, const ClusterState& cluster, Findings& findings) {
  const bool finalized =
      step.deletes() && kinds::is_custom(step.id()) && has(step.object.body(), "metadata.finalizers");
  if (!finalized || !cluster.known_absent(account)) return;
  const char* trouble = kinds::skips_clean_up_without_account(step.id()) ? "it will leave orphans" : "it may get stuck";
  findings.warn(Code::missing_reference, step.object,
                fmt::format("{} because {}, which it acts as, is gone",
                            step.object.terminating() ? "it is stuck" : trouble, account.str(step.id().ns)),
                "For a way out: " + shell_line(diagnosis::doctor_command(step.id())));
}

void check_pods(const Plan& plan, const ClusterState& cluster, const plan::ForeignObjects& foreign_objects,
                Findings& findings) {
  std::map<ObjectId, std::vector<const Object*>> pods;
  for (const Object& each : cluster.related_objects) {
    if (kinds::is_running(each) && !foreign_objects.goes_with_plan(each) &&
        !plan.inventory.contains(kinds::workload_of(each))) {
      pods[kinds::pod_account(each)].push_back(&each);
    }
  }
  for (const Step& step : plan.steps) {
    if (!step.deletes() || !pods.contains(step.id())) continue;
    std::vector<std::string> names;
    for (const Object* pod : pods[step.id()]) {
      const auto runs_it = [&](const Step& other) {
        return kinds::is_workload(other.id()) && kinds::runs_pod(other.live ? *other.live : other.object, *pod);
      };
      if (std::ranges::none_of(plan.steps, runs_it)) names.push_back(pod->id().str(step.id().ns));
    }
    if (!names.empty()) {
      findings.warn(Code::account_in_use, step.object,
                    "pods that are not the app's run as it, and will lose their access: " + some_of(names));
    }
  }
}

// The objects of others that may act as an account, as they will be when the plan prunes.
Objects outside_objects(const Plan& plan, const ClusterState& cluster, const plan::ForeignObjects& foreign_objects) {
  std::map<ObjectId, Object> all = cluster.rest_of_stack.going->staying_resources;
  for (const Object& each : cluster.related_objects) {
    if (foreign_objects.goes_with_plan(each) || kinds::has_ended(each)) {
      all.erase(each.id());
    } else {
      all.emplace(each.id(), each);
    }
  }
  std::erase_if(all, [&](const auto& each) { return plan.inventory.contains(each.first); });
  return values_of(std::move(all));
}

}  // namespace

void accounts_in_use(const Plan& plan, const ClusterState& cluster, Findings& findings) {
  if (std::ranges::none_of(plan.steps, &Step::leaves)) return;
  const plan::IdentityLosses losses(plan.steps, plan.inventory, cluster.related_objects);
  const plan::ForeignObjects foreign_objects(plan.steps, plan.app_id, cluster.discovery);
  const plan::Departures& of_stack = *cluster.rest_of_stack.going;
  std::set<ObjectId> deleted;
  for (const Step& step : plan.steps) {
    if (step.deletes()) deleted.insert(step.id());
  }
  // An actor's rights may be for the manifests to change, but its account is not to vanish.
  const auto check_account = [&](const Object& actor) {
    const auto lost = [&](const ObjectId& account) {
      return deleted.contains(account) ? account.str(actor.id().ns) : "";
    };
    check_actor(plan, actor, lost, findings);
  };
  for (const Step& step : plan.steps) {
    if (!step.leaves() && !step.goes_with_app && kinds::acts_as_account(step.id())) check_account(step.object);
  }
  for (const Object& each : outside_objects(plan, cluster, foreign_objects)) {
    const auto lost = [&](const ObjectId& account) {
      return some_of(mapped(losses.of(rbac::principal_of(account)),
                            [&](graph::Node node) { return plan.steps[node].id().str(each.id().ns); }));
    };
    if (kinds::acts_as_account(each.id())) {
      check_actor(plan, each, lost, findings);
    } else if (kinds::acting_account(each)) {
      check_account(each);
    }
  }
  check_pods(plan, cluster, foreign_objects, findings);
  std::vector<std::string> unseen;
  for (const ObjectId& kind : cluster.unlisted) {
    if (kinds::acts_as_account(kind) || of_stack.kinds_left_out.contains(kind.group_kind()))
      unseen.push_back(kind.kind + "s" + (kind.ns.empty() ? "" : " in " + kind.ns));
  }
  if (unseen.empty()) return;
  findings.warn(
      Code::account_in_use,
      {.message = "cannot tell whether others' resources act as the accounts that go: cannot list " + some_of(unseen)});
}

void missing_accounts(const Plan& plan, const ClusterState& cluster, Findings& findings) {
  std::map<ObjectId, bool> will_exist;
  for (const Step& step : plan.steps) {
    if (step.object.is(kinds::service_account)) will_exist[step.id()] = !step.deletes();
  }
  for (const Step& step : plan.steps) {
    for (const kinds::AccountUse& use : kinds::accounts_named_by(step.object)) {
      if (step.leaves()) {
        check_leaving(step, use.account, cluster, findings);
        continue;
      }
      if (use.implied || use.account.name == "default") continue;
      const auto planned = will_exist.find(use.account);
      // A delete keeps the account for as long as its hooks run.
      if (step.goes_with_app && planned != will_exist.end()) continue;
      if (planned == will_exist.end() ? !cluster.known_absent(use.account) : planned->second) continue;
      findings.warn(Code::missing_reference, step.object,
                    fmt::format("{} names {}, which {}", use.field, use.account.str(step.id().ns),
                                planned == will_exist.end() ? "is in neither the manifests nor the cluster"
                                                            : "this plan deletes"));
    }
  }
}

}  // namespace davit::checks
