#include "deploy/prepare.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "compat/kapp/output_terms.hpp"
#include "compat/translation.hpp"
#include "kinds/builtin.hpp"
#include "kinds/names.hpp"
#include "manifest/reader.hpp"
#include "migrate/helm_takeover.hpp"
#include "migrate/kapp_takeover.hpp"
#include "migrate/previous_owner.hpp"
#include "object/other_tools.hpp"
#include "observe/permissions.hpp"
#include "observe/reads.hpp"
#include "plan/build_plan.hpp"
#include "plan/classify.hpp"

namespace davit::deploy {
namespace {

Json read_yaml_text(const std::string& text) {
  manifest::Reading reading = manifest::read_documents(text, "");
  return reading.problems.empty() && reading.documents.size() == 1 ? std::move(reading.documents.front().value)
                                                                   : Json();
}

// Those of the manifests and the inventory that have not been looked for yet.
void look_up_rest(kube::Client& client, const plan::Intent& intent, plan::Snapshot& snapshot) {
  const auto is_sought = [&](const ObjectId& id) { return snapshot.sought.contains(id); };
  if (std::ranges::all_of(intent.manifests, is_sought, &Object::id) &&
      std::ranges::all_of(snapshot.inventory, is_sought, &plan::Inventory::value_type::first)) {
    return;
  }
  std::vector<plan::Lookup> lookups = plan::first_lookups(intent, snapshot);
  std::erase_if(lookups, [&](const plan::Lookup& each) { return is_sought(each.id); });
  observe::look_up(client, lookups, snapshot);
}

class Planning {
 public:
  Planning(kube::Client& client, const observe::Situation& situation, const state::Task& task)
      : client_(client),
        situation_(situation),
        task_(task),
        translation_(task.kapp, task.options.goal, task.documents, observe::settings_of(situation), read_yaml_text) {}

  plan::Plan run() && {
    plan::Intent intent = translation_.make_intent(task_.options, situation_.catalog);
    plan::Snapshot snapshot = observe(intent);
    compat::HookPhase phase = compat::HookPhase::none;
    if (translation_.has_hooks() && task_.kapp.runs_hooks) {
      // Whether upgrade hooks run depends on what else changes, which only a plan without them can tell.
      if (is_first_deploy(snapshot)) {
        phase = compat::HookPhase::install;
      } else if (compat::calls_for_upgrade_hooks(attempt(intent, snapshot, phase), snapshot, last_succeeded())) {
        phase = compat::HookPhase::upgrade;
      }
    }
    return attempt(std::move(intent), std::move(snapshot), phase);
  }

 private:
  plan::Snapshot observe(plan::Intent& intent) {
    const plan::Options& options = task_.options;
    plan::Snapshot snapshot = observe::snapshot_of(situation_, options.app);
    observe::look_up(client_, plan::first_lookups(intent, snapshot), snapshot);
    if (!snapshot.has_record && options.app.has_record()) plan::recover_app(options.app, snapshot);
    if (situation_.kapp)
      migrate::inherit_from_kapp(client_, *situation_.kapp, task_.kapp.search_all_kinds, intent, snapshot);
    look_up_rest(client_, intent, snapshot);
    if (options.goal == plan::Goal::delete_app) {
      migrate::inherit_owned_for_deletion(client_, intent, snapshot);
      look_up_rest(client_, intent, snapshot);
    }
    migrate::note_heritage(intent, task_.kapp, snapshot);
    observe::look_up(client_, translation_.lookups(intent, snapshot), snapshot);
    return snapshot;
  }

  [[nodiscard]] bool is_first_deploy(const plan::Snapshot& snapshot) const {
    const auto is_of_helm = [](const auto& entry) { return is_helm_record(entry.second); };
    if (!snapshot.inherited.empty() || !observe::settings_of(situation_).helm_releases.empty() ||
        std::ranges::any_of(snapshot.live, is_of_helm)) {
      return false;
    }
    // Only its Namespace can be there before an app's first record. Anything more, and the record was lost.
    if (!situation_.record) {
      return std::ranges::all_of(snapshot.inventory,
                                 [](const auto& entry) { return entry.first.is(kinds::name_space); });
    }
    return situation_.record->settings.kapp_label.empty() && !is_among(state::outcome_succeeded, outcomes());
  }

  [[nodiscard]] bool last_succeeded() const {
    return !outcomes().empty() && outcomes().back() == state::outcome_succeeded;
  }

  [[nodiscard]] std::vector<std::string> outcomes() const {
    std::vector<std::string> all;
    if (situation_.record) {
      std::ranges::transform(situation_.record->revisions, std::back_inserter(all), &state::Revision::outcome);
    }
    return all;
  }

  plan::Plan attempt(plan::Intent intent, plan::Snapshot snapshot, compat::HookPhase phase) {
    intent.retained = task_.spared;
    translation_.shape_intent(intent, snapshot, phase);
    if (task_.options.goal == plan::Goal::deploy) migrate::retire_helm_releases(client_, intent, snapshot);
    look_up_rest(client_, intent, snapshot);
    plan::Plan draft = plan::draft(intent, snapshot);
    translation_.shape_draft(draft, snapshot, phase);
    observe::answer(client_, draft, snapshot);
    plan::Plan plan = translation_.make_plan(std::move(draft), intent, snapshot, phase);
    if (const auto definitions = plan::definitions_to_read(plan, snapshot); !definitions.empty()) {
      observe::look_up(client_, definitions, snapshot);
      plan::decide_waits(plan, snapshot);
    }
    add_remarks(plan);
    observe::check_permissions(client_, plan, snapshot);
    return plan;
  }

  void add_remarks(plan::Plan& plan) const {
    for (const std::string& group : situation_.catalog.unavailable()) {
      plan.warnings.push_back(
          {.message = fmt::format("the API server for {} does not answer, so its objects cannot be seen", group)});
    }
    if (situation_.record_denied) {
      plan.denials.push_back({.message = "cannot read the app's record: " + situation_.record_denied.message});
    }
    if (plan.options.goal != plan::Goal::deploy) return;
    if (plan.options.take_over && !situation_.record && plan.count(plan::Action::create) > 0 &&
        plan.count(plan::Action::take_over) == 0) {
      plan.warnings.push_back({.message = "--take-over finds nothing to take over",
                               .hint = "Check the namespace, and the name with which a chart was rendered."});
    }
    if (situation_.kapp && situation_.kapp->name.has_record()) {
      plan.notes.push_back(
          fmt::format("This takes over kapp's app {}. kapp's labels stay where they are, and its records go last.",
                      situation_.kapp->name.name));
    }
    if (situation_.record && situation_.record->app.name != plan.options.app.name) {
      plan.notes.push_back(
          fmt::format("This renames the app {} to {}.", situation_.record->app.name, plan.options.app.name));
    }
  }

  kube::Client& client_;
  const observe::Situation& situation_;
  const state::Task& task_;
  compat::Translation translation_;
};

}  // namespace

plan::Plan plan_for(kube::Client& client, const observe::Situation& situation, const state::Task& task) {
  return Planning(client, situation, task).run();
}

plan::Plan plan_offline(const plan::Options& options, const Objects& documents, Catalog served) {
  plan::Snapshot snapshot{.catalog = std::move(served)};
  const Catalog assumed = kinds::assumed_catalog(documents);
  for (const Object& document : documents) {
    snapshot.catalog.add(*assumed.find(document.id().group_kind(), version_of(document.api_version())));
  }
  compat::Translation translation({}, options.goal, documents, {}, read_yaml_text);
  plan::Intent intent = translation.make_intent(options, snapshot.catalog);
  if (options.goal == plan::Goal::delete_objects) {
    for (const Object& manifest : intent.manifests) snapshot.live.emplace(manifest.id(), manifest);
  }
  translation.shape_intent(intent, snapshot, compat::HookPhase::install);
  plan::Plan draft = plan::draft(intent, snapshot);
  translation.shape_draft(draft, snapshot, compat::HookPhase::install);
  return translation.make_plan(std::move(draft), intent, snapshot, compat::HookPhase::install);
}

plan::Plan plan_of_live(kube::Client& client, const plan::Options& options) {
  const observe::Situation situation = observe::survey(client, options.app);
  Diagnostics warnings;
  const plan::Snapshot snapshot = observe::observe_app(client, situation, options.app, false, warnings);
  Json config = parse_json(observe::settings_of(situation).order_rules).value_or(Json::object());
  if (config.is_object()) config.update({{"apiVersion", "kapp.k14s.io/v1alpha1"}, {"kind", "Config"}});
  Objects documents{Object(config)};
  for (const auto& [id, live] : snapshot.live) {
    // These have had their effect already.
    compat::edit_manifest(documents.emplace_back(live), [](Json& body) {
      for (const char* key : {"kapp.k14s.io/versioned", "kapp.k14s.io/nonce"}) {
        erase_field(body, field_path("metadata.annotations") / key);
      }
      erase_field(body, field_path("metadata.labels") / "kapp.k14s.io/config");
    });
  }
  for (const auto& [id, refusal] : snapshot.unreadable) {
    warnings.push_back(Object(id).problem("cannot read it: " + refusal.message));
  }
  plan::Plan plan = plan_offline(options, documents, situation.catalog);
  std::ranges::move(std::exchange(plan.problems, {}), std::back_inserter(warnings));
  plan.warnings = std::move(warnings);
  return plan;
}

Objects without_config(Objects documents) {
  Diagnostics skipped;
  std::erase_if(documents, compat::is_config);
  compat::drop_other_hooks(documents, skipped);
  return documents;
}

}  // namespace davit::deploy
