#include "migrate/previous_owner.hpp"

#include "compat/helm/hooks.hpp"
#include "compat/kapp/output_terms.hpp"
#include "object/marks.hpp"
#include "object/other_tools.hpp"
#include "state/kapp_record.hpp"

namespace davit::migrate {
namespace {

std::optional<plan::Heritage> of_listed(const Object& live, const plan::Intent& intent) {
  if (live.labels().contains(state::kapp_record_label) || live.labels().contains("kapp.k14s.io/is-app-change")) {
    return {{"kapp", true}};
  }
  if (is_written_by_kapp(live) && has_label(live, intent.settings.kapp_label)) return {{"kapp"}};
  if (!other_tool(live).empty()) return std::nullopt;
  if (compat::is_hook(live)) return {{"Helm"}};
  if (intent.options.goal == plan::Goal::delete_app && compat::kapp_annotation(live, "owned-for-deletion") != nullptr) {
    return {{"kapp"}};
  }
  return std::nullopt;
}

std::optional<plan::Heritage> of_wanted(const Object& live, const plan::Intent& intent,
                                        const compat::Options& options) {
  const Marks marks = marks_of(live);
  const std::string tool = other_tool(live);
  if (marks.present()) {
    return options.override_ownership ? std::optional(plan::Heritage{"the app " + marks.owner}) : std::nullopt;
  }
  if (live.labels().contains(state::kapp_record_label)) return std::nullopt;
  if (intent.options.take_over && tool.empty() && compat::is_hook(live)) return {{"Helm"}};
  const bool may = options.override_ownership || (intent.options.take_over && !helm_release_of(live).empty());
  return may && !tool.empty() ? std::optional(plan::Heritage{tool}) : std::nullopt;
}

}  // namespace

void note_heritage(const plan::Intent& intent, const compat::Options& options, plan::Snapshot& snapshot) {
  for (const auto& [id, entry] : snapshot.inventory) {
    const Object* live = snapshot.find(id);
    if (live == nullptr || marks_of(*live).present()) continue;
    if (const auto heritage = of_listed(*live, intent)) snapshot.inherited.try_emplace(id, *heritage);
  }
  if (intent.options.goal != plan::Goal::deploy || (!intent.options.take_over && !options.override_ownership)) return;
  for (const Object& manifest : intent.manifests) {
    const Object* live = snapshot.find(manifest.id());
    if (live == nullptr || intent.partial.contains(manifest.id()) ||
        (marks_of(*live).present() && live->label(app_label) == snapshot.app_id)) {
      continue;
    }
    if (const auto heritage = of_wanted(*live, intent, options)) {
      snapshot.inherited.try_emplace(manifest.id(), *heritage);
    }
  }
}

}  // namespace davit::migrate
