// What a deploy does to the app as a whole.
#include <fmt/core.h>

#include "base/text.hpp"
#include "checks/checks.hpp"
#include "plan/foreign_objects.hpp"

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
  } else if (cluster.known_absent(id) && !plan.inventory.contains(id)) {
    findings.error(Code::missing_namespace, {.message = fmt::format("the app's namespace, {}, does not exist", id.name),
                                             .hint = "Create it, add it to the manifests, or choose another with -n."});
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

void app_rename(const Plan& plan, const ClusterState& cluster, Findings& findings) {
  if (cluster.record.exists && cluster.record.app_name != plan.options.app.name) {
    findings.note(Code::rename,
                  fmt::format("This renames the app {} to {}.", cluster.record.app_name, plan.options.app.name));
  }
}

void app_elsewhere(const Plan& plan, const ClusterState& cluster, Findings& findings) {
  if (cluster.namespaces_of_namesakes.empty() || cluster.record.error) return;
  findings.note(Code::app_elsewhere,
                fmt::format("This is a new app in {}. Another called {} is in {}.", plan.options.app.ns,
                            plan.options.app.name, some_of(cluster.namespaces_of_namesakes)));
}

}  // namespace davit::checks
