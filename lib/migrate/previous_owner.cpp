#include "migrate/previous_owner.hpp"

#include <fmt/core.h>

#include "compat/helm/hooks.hpp"
#include "compat/kapp/annotations.hpp"
#include "migrate/kapp_takeover.hpp"
#include "object/other_tools.hpp"
#include "observe/reads.hpp"
#include "plan/required_reads.hpp"

namespace davit::migrate {
namespace {

std::optional<plan::PreviousOwner> of_listed(const Object& live, const plan::DesiredState& want) {
  if (live.labels().contains(kapp_record_label) || live.labels().contains("kapp.k14s.io/is-app-change")) {
    return {{"kapp", true}};
  }
  if (is_written_by_kapp(live) && has_label(live, want.settings.kapp_label)) return {{"kapp"}};
  if (!other_tool(live).empty()) return std::nullopt;
  if (compat::helm_hook_in(live)) return {{"Helm"}};
  if (want.options.goal == plan::Goal::delete_app && compat::kapp_annotation(live, "owned-for-deletion") != nullptr) {
    return {{"kapp"}};
  }
  return std::nullopt;
}

std::optional<plan::PreviousOwner> of_wanted(const Object& live, const plan::DesiredState& want) {
  const Marks marks = marks_of(live);
  const std::string tool = other_tool(live);
  if (marks.present()) {
    return want.options.kapp.override_ownership ? std::optional(plan::PreviousOwner{"the app " + marks.owner})
                                                : std::nullopt;
  }
  if (live.labels().contains(kapp_record_label)) return std::nullopt;
  if (want.options.take_over && tool.empty() && compat::helm_hook_in(live)) return {{"Helm"}};
  const bool may = want.options.kapp.override_ownership || (want.options.take_over && !helm_release_of(live).empty());
  return may && !tool.empty() ? std::optional(plan::PreviousOwner{tool}) : std::nullopt;
}

}  // namespace

void find_previous_owners(kube::Client& client, const observe::AppState& app, plan::DesiredState& want,
                          plan::ClusterState& cluster) {
  if (app.kapp) add_kapp_objects(client, *app.kapp, want, cluster);
  cluster.ask(plan::objects_to_read(want, cluster));
  observe::read(client, cluster);
  if (want.options.goal == plan::Goal::delete_app) {
    add_owned_for_deletion(client, want, cluster);
    cluster.ask(plan::objects_to_read(want, cluster));
    observe::read(client, cluster);
  }
  note_previous_owners(want, cluster);
  if (want.options.goal == plan::Goal::deploy && app.kapp && app.kapp->name.has_record()) {
    want.findings.note(
        plan::Code::previous_owner,
        fmt::format("This takes over kapp's app {}. kapp's labels stay where they are, and its records go last.",
                    app.kapp->name.name));
  }
}

void note_previous_owners(const plan::DesiredState& want, plan::ClusterState& cluster) {
  for (const auto& [id, entry] : cluster.inventory) {
    const Object* live = cluster.find(id);
    if (live == nullptr || marks_of(*live).present()) continue;
    if (const auto previous_owner = of_listed(*live, want)) cluster.previous_owners.try_emplace(id, *previous_owner);
  }
  if (want.options.goal != plan::Goal::deploy || (!want.options.take_over && !want.options.kapp.override_ownership))
    return;
  for (const plan::Desired& each : want.objects) {
    const Object& manifest = each.manifest;
    const Object* live = cluster.find(manifest.id());
    if (live == nullptr || each.policy.manage == plan::Manage::annotate ||
        (marks_of(*live).present() && live->label(app_label) == cluster.app_id)) {
      continue;
    }
    if (const auto previous_owner = of_wanted(*live, want)) {
      cluster.previous_owners.try_emplace(manifest.id(), *previous_owner);
    }
  }
}

}  // namespace davit::migrate
