#include "plan/ownership.hpp"

#include "base/text.hpp"
#include "object/field_managers.hpp"
#include "object/marks.hpp"
#include "object/other_tools.hpp"

namespace davit::plan {

void recover_app(const AppName& app, ClusterState& cluster) {
  for (const auto& [id, live] : cluster.live) {
    const Marks marks = marks_of(live);
    // A restore gives an object another manager. What a controller made with copied marks has an owner.
    const bool is_original = has_davits_fields(live) || !has(live.body(), "metadata.ownerReferences");
    if (!marks.present() || marks.owner != app.str() || !is_original) continue;
    if (cluster.inventory.empty()) cluster.app_id = marks.app_id;
    if (marks.app_id == cluster.app_id) cluster.inventory[id] = {};
  }
}

const InventoryEntry& entry_of(const ObjectId& id, const ClusterState& cluster) {
  static const InventoryEntry none;
  const auto found = cluster.inventory.find(id);
  return found == cluster.inventory.end() ? none : found->second;
}

bool is_adopted(const Object& live, const ClusterState& cluster) {
  return marks_of(live).adopted || entry_of(live.id(), cluster).adopted;
}

bool has_davits_fields(const Object& live) { return !applied_fields(live).empty(); }

bool is_own(const Object& live, const AppName& app, const ClusterState& cluster) {
  const Marks marks = marks_of(live);
  if (marks.owner == app.str() && has_davits_fields(live)) return true;
  if (!cluster.inventory.contains(live.id())) return false;
  const bool lost_marks = !marks.present() && other_tool(live).empty() && !cluster.previous_owners.contains(live.id());
  return marks.app_id == cluster.app_id || (lost_marks && entry_of(live.id(), cluster).uid == live.uid());
}

bool is_of_other_app(const Object& live, const AppName& app, const ClusterState& cluster) {
  const Marks marks = marks_of(live);
  if (!marks.present() || marks.app_id == cluster.app_id || marks.owner == app.str()) return false;
  const auto other = cluster.other_apps.find(marks.owner);
  return other == cluster.other_apps.end() || !other->second.error.empty() ||
         (other->second.id == marks.app_id && other->second.inventory.contains(live.id()));
}

std::optional<PreviousOwner> previous_owner_of(const ObjectId& id, const ClusterState& cluster) {
  const auto found = cluster.previous_owners.find(id);
  return found == cluster.previous_owners.end() ? std::nullopt : std::optional(found->second);
}

std::string other_owner(const Object& live, const AppName& app, const ClusterState& cluster) {
  const std::string tool = other_tool(live);
  return tool.empty() && is_of_other_app(live, app, cluster) ? "the app " + marks_of(live).owner : tool;
}

std::string hint_about_other_owner(const Object& live, const AppName& app, const ClusterState& cluster) {
  const std::string owner = marks_of(live).owner;
  if (!helm_release_of(live).empty()) return "--take-over makes a Helm release's objects the app's.";
  if (!other_tool(live).empty()) return "A kapp app is taken over by deploying under its name.";
  if (is_of_other_app(live, app, cluster) && owner.ends_with("/" + app.name))
    return "If that is this app, pass --app-namespace " + split(owner, '/').front() + ".";
  return "Leave it out of these manifests, or see \"Moving an object\" in docs/usage.md.";
}

}  // namespace davit::plan
