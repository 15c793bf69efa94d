// What a deploy does to the app as a whole.
#include <fmt/core.h>

#include "base/text.hpp"
#include "checks/checks.hpp"
#include "plan/foreign_objects.hpp"
#include "plan/hooks.hpp"

namespace davit::checks {

void record_namespace(const Plan& plan, const ClusterState& cluster, Findings& findings) {
  if (plan.options.goal != plan::Goal::deploy || !plan.options.app.has_record()) return;
  const ObjectId record = plan::record_id(plan.options.app);
  for (const Step& step : plan.steps) {
    if (!step.leaves() && step.id() == record)
      findings.error(Code::invalid_manifest, step.object, "this is the name of the app's own record");
  }
  const ObjectId id = kinds::namespace_id(record.ns);
  if (const Object* live = cluster.find(id); live != nullptr && live->terminating()) {
    findings.error(Code::missing_namespace,
                   {.message = fmt::format("the app's namespace, {}, is being deleted", id.name),
                    .hint = "Deploy again once it is gone."});
  } else if (cluster.known_absent(id) && !plan.inventory.contains(id) && !plan.record_namespace_step()) {
    findings.error(Code::missing_namespace,
                   {.message = fmt::format("the app's namespace, {}, does not exist", id.name),
                    .hint = "Pass --create-namespace, add it to the manifests, or choose another with -n."});
  }
}

void missing_record(const Plan& plan, const ClusterState& cluster, Findings& findings) {
  // Only its Namespace can be there before an app's first record.
  const auto count = std::ranges::count_if(plan.steps, [&](const Step& step) {
    return cluster.inventory.contains(step.id()) && step.live && marks_of(*step.live).present() &&
           !step.object.is(kinds::name_space);
  });
  if (cluster.record.exists || cluster.record.error || !plan.options.app.has_record() || count == 0) return;
  findings.warn(
      Code::missing_record,
      {.message = fmt::format("the app's record is missing; its marks are on {} of the manifests",
                              count_of(static_cast<std::size_t>(count), "object")),
       .hint = "Its history and remembered settings are gone, and what has left the manifests is not pruned."});
}

void empty_takeover(const Plan& plan, const ClusterState& cluster, Findings& findings) {
  if (plan.options.take_over && !cluster.record.exists && plan.count(Action::create) > 0 &&
      plan.count(Action::take_over) == 0) {
    findings.warn(Code::no_effect, {.message = "--take-over finds nothing to take over",
                                    .hint = "Check the namespace, and the name with which a chart was rendered."});
  }
}

void failure_hooks(const Plan& plan, const ClusterState& /*cluster*/, Findings& findings) {
  std::vector<std::string> names;
  const auto add = [&](const plan::Target& each) {
    if (each.policy.is_hook_of(plan::HookPhase::failure)) names.push_back(each.id().str(plan.options.implied_ns()));
  };
  std::ranges::for_each(plan.other_hooks, add);
  if (names.empty() || !plan.writes() || !plan.options.runs_hooks || plan.options.hook_phase != plan::HookPhase::none)
    return;
  findings.note(Code::hooks, fmt::format("If this fails, the SyncFail hooks run: {}.", some_of(names)));
}

void way_around_hooks(const Plan& plan, const ClusterState& /*cluster*/, Findings& findings) {
  if (plan.hook_phase != plan::HookPhase::delete_app) return;
  std::set<ObjectId> hooks;
  for (const Step& step : plan.steps) {
    if (!step.leaves()) hooks.insert(step.id());
  }
  for (plan::Finding& each : findings.all) {
    if (each.severity != Severity::error || !each.object || !hooks.contains(*each.object)) continue;
    each.text.hint += (each.text.hint.empty() ? "" : "\n") + std::string(plan::delete_without_hooks);
  }
}

void app_rename(const Plan& plan, const ClusterState& cluster, Findings& findings) {
  if (cluster.record.exists && cluster.record.app_name != plan.options.app.name) {
    findings.note(Code::rename,
                  fmt::format("This renames the app {} to {}.", cluster.record.app_name, plan.options.app.name));
  }
}

void app_elsewhere(const Plan& plan, const ClusterState& cluster, Findings& findings) {
  if (cluster.namespaces_of_namesakes.empty() || cluster.record.error) return;
  if (const std::string& name = plan.options.app.name; name.starts_with(plan::stack_prefix)) {
    findings.warn(
        Code::app_elsewhere,
        {.message = fmt::format("this is a new stack in {}, and another called {} is in {}", plan.options.app.ns,
                                name.substr(plan::stack_prefix.size()), some_of(cluster.namespaces_of_namesakes)),
         .hint = "If you have changed its namespace, the apps that were there stay. To be rid of them, change it back "
                 "and delete the stack first."});
    return;
  }
  findings.note(Code::app_elsewhere,
                fmt::format("This is a new app in {}. Another called {} is in {}.", plan.options.app.ns,
                            plan.options.app.name, some_of(cluster.namespaces_of_namesakes)));
}

}  // namespace davit::checks
