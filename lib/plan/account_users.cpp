#include "plan/account_users.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/accounts.hpp"
#include "kinds/builtin.hpp"
#include "kinds/names.hpp"
#include "kinds/workloads.hpp"
#include "plan/foreign_objects.hpp"
#include "plan/order.hpp"
#include "rbac/index.hpp"

namespace davit::plan {
namespace {

using graph::Node;

// Finds the deletes of a plan that someone's rights come from, also through bindings that are not the app's.
class Losses {
 public:
  Losses(const Plan& plan, const Objects& related_objects)
      : plan_(plan), objects_(with_bindings(plan, related_objects)), index_(objects_) {}

  [[nodiscard]] std::vector<Node> of(const rbac::Principal& principal) const {
    // Otherwise no app that has a binding to everyone could ever be deleted.
    std::vector<Node> nodes = index_.identity_of(principal.without_universal_groups());
    std::erase_if(nodes,
                  [&](Node node) { return node >= plan_.steps.size() || plan_.steps[node].action != Action::remove; });
    return nodes;
  }

 private:
  static Objects with_bindings(const Plan& plan, const Objects& related_objects) {
    Objects objects = objects_of(plan);
    for (const Object& each : related_objects) {
      if (kinds::is_binding(each.id()) && !plan.inventory.contains(each.id())) objects.push_back(each);
    }
    return objects;
  }

  const Plan& plan_;
  Objects objects_;
  rbac::Index index_;
};

void check_actor(Plan& plan, const Losses& losses, const Object& actor, bool is_wanted) {
  for (const kinds::AccountUse& use : kinds::accounts_named_by(actor)) {
    std::vector<std::string> names;
    for (const Node node : losses.of(rbac::principal_of(use.account))) {
      // The rights of the app's own resources are for its manifests to change; their account is not to vanish.
      if (!is_wanted || plan.steps[node].id() == use.account) names.push_back(plan.steps[node].id().str(actor.id().ns));
    }
    if (names.empty()) continue;
    Diagnostic diagnostic = actor.problem(
        fmt::format("it acts as {}, and would be stranded without {}", use.account.str(actor.id().ns), some_of(names)));
    if (!plan.options.delete_foreign) {
      diagnostic.hint = "Delete it first, or pass --dangerous-delete-foreign to go ahead.";
    }
    (plan.options.delete_foreign ? plan.warnings : plan.problems).push_back(std::move(diagnostic));
  }
}

void check_pods(Plan& plan, const ClusterState& cluster, const ForeignObjects& foreign_objects) {
  std::map<ObjectId, std::vector<const Object*>> pods;
  for (const Object& each : cluster.related_objects) {
    if (kinds::is_running(each) && !foreign_objects.goes_with_plan(each)) {
      pods[kinds::accounts_named_by(each).front().account].push_back(&each);
    }
  }
  for (const Step& step : plan.steps) {
    if (step.action != Action::remove || !pods.contains(step.id())) continue;
    std::vector<std::string> names;
    for (const Object* pod : pods[step.id()]) {
      const auto runs_it = [&](const Step& other) {
        return kinds::is_workload(other.id()) && kinds::runs_pod(other.live ? *other.live : other.object, *pod);
      };
      if (std::ranges::none_of(plan.steps, runs_it)) names.push_back(pod->id().str(step.id().ns));
    }
    if (!names.empty()) {
      plan.warnings.push_back(
          step.object.problem("pods that are not the app's run as it, and will lose their access: " + some_of(names)));
    }
  }
}

}  // namespace

std::vector<Node> identity_of_caller(const Plan& plan, const ClusterState& cluster) {
  if (!cluster.caller || is_among("system:masters", cluster.caller->groups)) return {};
  return Losses(plan, cluster.related_objects).of(*cluster.caller);
}

std::map<Node, ObjectId> identity_of_released(const Plan& plan) {
  std::map<Node, ObjectId> needed;
  const Losses losses(plan, {});
  for (const Step& step : plan.steps) {
    if (step.action != Action::orphan || !kinds::is_custom(step.id())) continue;
    for (const kinds::AccountUse& use : kinds::accounts_named_by(step.object)) {
      for (const Node node : losses.of(rbac::principal_of(use.account))) needed.try_emplace(node, step.id());
    }
  }
  return needed;
}

void check_accounts_in_use(Plan& plan, const ClusterState& cluster) {
  const Losses losses(plan, cluster.related_objects);
  const ForeignObjects foreign_objects(plan, cluster.discovery);
  for (const Step& step : plan.steps) {
    if (!step.leaves() && kinds::acts_as_account(step.id())) check_actor(plan, losses, step.object, true);
  }
  for (const Object& each : cluster.related_objects) {
    const bool outside = !plan.inventory.contains(each.id()) && !foreign_objects.goes_with_plan(each);
    if (outside && kinds::acts_as_account(each.id()) && !kinds::has_ended(each)) check_actor(plan, losses, each, false);
  }
  check_pods(plan, cluster, foreign_objects);
  std::vector<std::string> unseen;
  for (const ObjectId& kind : cluster.unlisted) {
    if (kinds::acts_as_account(kind)) unseen.push_back(kind.kind + "s" + (kind.ns.empty() ? "" : " in " + kind.ns));
  }
  if (unseen.empty()) return;
  plan.warnings.push_back(
      {.message = "cannot tell whether others' resources act as the accounts that go: cannot list " + some_of(unseen)});
}

Diagnostic account_gone(const Object& resource, const ObjectId& account) {
  return resource.problem(
      fmt::format("{} because {}, which it acts as, is gone",
                  resource.terminating() ? "it is stuck" : "it may get stuck", account.str(resource.id().ns)),
      fmt::format("Restore that account with its roles and bindings, and its controller can finish. Start with:\n"
                  "kubectl -n {} create serviceaccount {}",
                  account.ns, account.name));
}

void check_accounts_exist(Plan& plan, const ClusterState& cluster) {
  std::map<ObjectId, bool> will_exist;
  for (const Step& step : plan.steps) {
    if (step.object.is(kinds::service_account)) will_exist[step.id()] = step.action != Action::remove;
  }
  for (const Step& step : plan.steps) {
    for (const kinds::AccountUse& use : kinds::accounts_named_by(step.object)) {
      if (step.leaves()) {
        const bool finalized = step.action == Action::remove && kinds::is_custom(step.id()) &&
                               has(step.object.body(), "metadata.finalizers");
        if (finalized && cluster.known_absent(use.account)) {
          plan.warnings.push_back(account_gone(step.object, use.account));
        }
        continue;
      }
      if (use.implied || use.account.name == "default") continue;
      const auto planned = will_exist.find(use.account);
      if (planned == will_exist.end() ? !cluster.known_absent(use.account) : planned->second) continue;
      plan.warnings.push_back(step.object.problem(fmt::format(
          "{} names {}, which {}", use.field, use.account.str(step.id().ns),
          planned == will_exist.end() ? "is in neither the manifests nor the cluster" : "this plan deletes")));
    }
  }
}

}  // namespace davit::plan
