#include "plan/rest_of_stack.hpp"

#include "kinds/workloads.hpp"
#include "plan/foreign_objects.hpp"
#include "plan/hooks.hpp"

namespace davit::plan {

void expect_rest_of_stack(DesiredState& want, ClusterState& cluster) {
  for (const Object& each : cluster.rest_of_stack.coming) {
    cluster.sought.insert(each.id());
    if (!each.is(kinds::crd) && !cluster.unreadable.contains(each.id())) cluster.live.emplace(each.id(), each);
  }
  for (Desired& each : want.objects) {
    const Object* live =
        cluster.rest_of_stack.moving_in.contains(each.manifest.id()) ? cluster.find(each.manifest.id()) : nullptr;
    if (live == nullptr || !marks_of(*live).present() || live->label(app_label) == cluster.app_id) continue;
    cluster.previous_owners[live->id()] = {"the app " + marks_of(*live).owner};
    // A hook that does not run would keep the other app's marks, and be nobody's to delete.
    if (!runs_once(live->id())) each.policy.hook.reset();
  }
  // Until the other app has taken it, it stays this one's, so that a run which fails loses nothing.
  for (const ObjectId& id : want.options.owned_by_others) {
    const Object* live = cluster.find(id);
    const bool is_taken = live == nullptr ? !cluster.unreadable.contains(id) : live->label(app_label) != cluster.app_id;
    if (is_taken || want.options.goal == Goal::delete_app) {
      cluster.inventory.erase(id);
    } else {
      want.retained.insert(id);
    }
  }
}

void forget_departures(ClusterState& cluster) {
  const Departures& going = *cluster.rest_of_stack.going;
  if (going.app_ids.empty() && going.objects.empty()) return;
  const auto goes = [&](const Object& each) {
    const bool stores_app =
        std::ranges::any_of(std::array{record_label, inventory_label, revision_label},
                            [&](std::string_view label) { return going.app_ids.contains(each.label(label)); });
    const ObjectId id = each.is(kinds::pod) ? kinds::workload_of(each) : each.id();
    const bool is_endpoints =
        id.is(kinds::endpoints) && going.objects.contains(make_id(kinds::service, id.ns, id.name));
    return stores_app || is_endpoints || (going.objects.contains(id) && !cluster.inventory.contains(id));
  };
  std::erase_if(cluster.related_objects, goes);
  for (auto& [container, contents] : cluster.contents) std::erase_if(contents.objects, goes);
}

}  // namespace davit::plan
