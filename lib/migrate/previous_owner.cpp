#include "migrate/previous_owner.hpp"

#include "compat/helm/hooks.hpp"
#include "compat/kapp/output_terms.hpp"
#include "object/marks.hpp"
#include "object/other_tools.hpp"
#include "state/kapp_record.hpp"

namespace davit::migrate {
namespace {

std::optional<plan::PreviousOwner> of_listed(const Object& live, const plan::DesiredState& want) {
  if (live.labels().contains(state::kapp_record_label) || live.labels().contains("kapp.k14s.io/is-app-change")) {
    return {{"kapp", true}};
  }
  if (is_written_by_kapp(live) && has_label(live, want.settings.kapp_label)) return {{"kapp"}};
  if (!other_tool(live).empty()) return std::nullopt;
  if (compat::is_hook(live)) return {{"Helm"}};
  if (want.options.goal == plan::Goal::delete_app && compat::kapp_annotation(live, "owned-for-deletion") != nullptr) {
    return {{"kapp"}};
  }
  return std::nullopt;
}

std::optional<plan::PreviousOwner> of_wanted(const Object& live, const plan::DesiredState& want,
                                             const compat::Options& options) {
  const Marks marks = marks_of(live);
  const std::string tool = other_tool(live);
  if (marks.present()) {
    return options.override_ownership ? std::optional(plan::PreviousOwner{"the app " + marks.owner}) : std::nullopt;
  }
  if (live.labels().contains(state::kapp_record_label)) return std::nullopt;
  if (want.options.take_over && tool.empty() && compat::is_hook(live)) return {{"Helm"}};
  const bool may = options.override_ownership || (want.options.take_over && !helm_release_of(live).empty());
  return may && !tool.empty() ? std::optional(plan::PreviousOwner{tool}) : std::nullopt;
}

}  // namespace

void note_previous_owners(const plan::DesiredState& want, const compat::Options& options, plan::ClusterState& cluster) {
  for (const auto& [id, entry] : cluster.inventory) {
    const Object* live = cluster.find(id);
    if (live == nullptr || marks_of(*live).present()) continue;
    if (const auto previous_owner = of_listed(*live, want)) cluster.previous_owners.try_emplace(id, *previous_owner);
  }
  if (want.options.goal != plan::Goal::deploy || (!want.options.take_over && !options.override_ownership)) return;
  for (const Object& manifest : want.manifests) {
    const Object* live = cluster.find(manifest.id());
    if (live == nullptr || want.partial.contains(manifest.id()) ||
        (marks_of(*live).present() && live->label(app_label) == cluster.app_id)) {
      continue;
    }
    if (const auto previous_owner = of_wanted(*live, want, options)) {
      cluster.previous_owners.try_emplace(manifest.id(), *previous_owner);
    }
  }
}

}  // namespace davit::migrate
