// What a deploy does to the app as a whole.
#include <fmt/core.h>

#include "base/text.hpp"
#include "checks/checks.hpp"
#include "diagnosis/deletions.hpp"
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
  for (const plan::PlannedObject& each : plan.other_hooks) {
    if (each.policy.is_hook_of(plan::HookPhase::failure)) names.push_back(each.id().str(plan.options.implied_ns()));
  }
  if (names.empty() || !plan.writes() || !plan.options.runs_hooks || plan.options.hook_phase != plan::HookPhase::none)
    return;
  findings.note(Code::hooks, fmt::format("If this fails, the SyncFail hooks run: {}.", some_of(names)));
}

void hint_at_skipping_hooks(const Plan& plan, const ClusterState& /*cluster*/, Findings& findings) {
  if (plan.hook_phase != plan::HookPhase::delete_app) return;
  std::set<ObjectId> hooks;
  for (const Step& step : plan.steps) {
    if (!step.leaves()) hooks.insert(step.id());
  }
  for (plan::Finding& each : findings.all) {
    if (each.severity != Severity::error || !each.object || !hooks.contains(*each.object)) continue;
    each.text.hint = join_filled({each.text.hint, std::string(plan::delete_without_hooks)}, "\n");
  }
}

void app_rename(const Plan& plan, const ClusterState& cluster, Findings& findings) {
  if (cluster.record.exists && cluster.record.app_name != plan.options.app.name) {
    findings.note(Code::rename,
                  fmt::format("This renames the app {} to {}.", cluster.record.app_name, plan.options.app.name));
  }
}

void app_elsewhere(const Plan& plan, const ClusterState& cluster, Findings& findings) {
  if (!plan.is_first || !plan.options.app.has_record() || cluster.record.error) return;
  std::vector<std::string> namespaces;
  for (const Object& each : cluster.namesakes_of(plan.options.app).objects) {
    if (each.id().ns != plan.options.app.ns) namespaces.push_back(each.id().ns);
  }
  if (namespaces.empty()) return;
  if (const std::string& name = plan.options.app.name; name.starts_with(plan::stack_prefix)) {
    findings.warn(
        Code::app_elsewhere,
        {.message = fmt::format("this is a new stack in {}, and another called {} is in {}", plan.options.app.ns,
                                name.substr(plan::stack_prefix.size()), some_of(namespaces)),
         .hint = "If you have changed its namespace, the apps that were there stay. To be rid of them, change it back "
                 "and delete the stack first."});
    return;
  }
  findings.note(Code::app_elsewhere, fmt::format("This is a new app in {}. Another called {} is in {}.",
                                                 plan.options.app.ns, plan.options.app.name, some_of(namespaces)));
}

// The record goes with its Namespace at once, while the app's objects may hold the Namespace for ever.
void terminating_namespace(const Plan& plan, const ClusterState& cluster, Findings& findings) {
  const Object* home = cluster.find(kinds::namespace_id(plan.options.app.ns));
  if (home == nullptr || !home->terminating() || !plan.options.app.has_record()) return;
  if (plan.options.goal == plan::Goal::delete_app && !cluster.record.exists)
    findings.warn(Code::missing_namespace,
                  {fmt::format("the namespace {} is being deleted, and any record of the app has gone with it",
                               home->id().name)});
  const auto found = std::ranges::find_if(
      findings.all, [](const plan::Finding& each) { return each.code == Code::missing_namespace && !each.object; });
  if (found == findings.all.end()) return;
  diagnosis::Access access(cluster);
  const Diagnostic chain = stuck_diagnostic(diagnosis::follow_deletions({*home}, {}, access).front());
  found->text.hint = trim(found->text.hint + "\n" + std::string(trim(chain.hint)));
}

void dependents(const Plan& plan, const ClusterState& cluster, Findings& findings) {
  const AppName& app = plan.options.app;
  const std::optional<AppName> stack = app_named(cluster.record.settings.stack);
  if (plan.options.goal != plan::Goal::delete_app || plan.options.ignores_dependents || !stack) return;
  const plan::OtherApp* stack_record = cluster.record_of(plan::record_of_stack(*stack).str());
  if (stack_record == nullptr) return;
  std::vector<std::string> names;
  for (const auto& [name, member] : stack_record->members) {
    const AppName other = app_named(name).value_or(AppName{});
    if ((member.needs.contains(app.str()) || member.controllers.contains(app.str())) &&
        !cluster.get(plan::record_id(other)).is_absent)
      names.push_back(other.ns == app.ns ? other.name : name);
  }
  if (names.empty() && stack_record->error.empty()) return;
  findings.error(Code::dependents,
                 {.message = names.empty() ? fmt::format("cannot tell which apps of the stack {} need {}: {}",
                                                         stack->str(), app.name, stack_record->error)
                                           : fmt::format("the app {} is needed by {}", app.name, some_of(names, 20)),
                  .hint = "Delete those first, or pass --ignore-dependents."});
}

}  // namespace davit::checks
