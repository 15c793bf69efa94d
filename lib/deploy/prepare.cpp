#include "deploy/prepare.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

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
void look_up_rest(kube::Client& client, const plan::DesiredState& want, plan::ClusterState& cluster) {
  const auto is_sought = [&](const ObjectId& id) { return cluster.sought.contains(id); };
  if (std::ranges::all_of(want.manifests, is_sought, &Object::id) &&
      std::ranges::all_of(cluster.inventory, is_sought, &plan::Inventory::value_type::first)) {
    return;
  }
  std::vector<plan::Lookup> lookups = plan::first_lookups(want, cluster);
  std::erase_if(lookups, [&](const plan::Lookup& each) { return is_sought(each.id); });
  observe::look_up(client, lookups, cluster);
}

class Planning {
 public:
  Planning(kube::Client& client, const observe::AppState& app_state, const state::Task& task)
      : client_(client),
        app_state_(app_state),
        task_(task),
        translation_(task.kapp, task.options.goal, task.documents, observe::settings_of(app_state), read_yaml_text) {}

  plan::Plan run() && {
    plan::DesiredState want = translation_.make_desired_state(task_.options, app_state_.discovery);
    plan::ClusterState cluster = observe(want);
    compat::HookPhase phase = compat::HookPhase::none;
    if (translation_.has_hooks() && task_.kapp.runs_hooks) {
      // Whether upgrade hooks run depends on what else changes, which only a plan without them can tell.
      if (is_first_deploy(cluster)) {
        phase = compat::HookPhase::install;
      } else if (compat::calls_for_upgrade_hooks(attempt(want, cluster, phase), cluster, last_succeeded())) {
        phase = compat::HookPhase::upgrade;
      }
    }
    return attempt(std::move(want), std::move(cluster), phase);
  }

 private:
  plan::ClusterState observe(plan::DesiredState& want) {
    const plan::Options& options = task_.options;
    plan::ClusterState cluster = observe::cluster_state_of(app_state_, options.app);
    observe::look_up(client_, plan::first_lookups(want, cluster), cluster);
    if (!cluster.has_record && options.app.has_record()) plan::recover_app(options.app, cluster);
    if (app_state_.kapp)
      migrate::inherit_from_kapp(client_, *app_state_.kapp, task_.kapp.search_all_kinds, want, cluster);
    look_up_rest(client_, want, cluster);
    if (options.goal == plan::Goal::delete_app) {
      migrate::inherit_owned_for_deletion(client_, want, cluster);
      look_up_rest(client_, want, cluster);
    }
    migrate::note_previous_owners(want, task_.kapp, cluster);
    observe::look_up(client_, translation_.lookups(want, cluster), cluster);
    return cluster;
  }

  [[nodiscard]] bool is_first_deploy(const plan::ClusterState& cluster) const {
    const auto is_of_helm = [](const auto& entry) { return is_helm_record(entry.second); };
    if (!cluster.previous_owners.empty() || !observe::settings_of(app_state_).helm_releases.empty() ||
        std::ranges::any_of(cluster.live, is_of_helm)) {
      return false;
    }
    // Only its Namespace can be there before an app's first record. Anything more, and the record was lost.
    if (!app_state_.record) {
      return std::ranges::all_of(cluster.inventory,
                                 [](const auto& entry) { return entry.first.is(kinds::name_space); });
    }
    return app_state_.record->settings.kapp_label.empty() && !is_among(state::outcome_succeeded, outcomes());
  }

  [[nodiscard]] bool last_succeeded() const {
    return !outcomes().empty() && outcomes().back() == state::outcome_succeeded;
  }

  [[nodiscard]] std::vector<std::string> outcomes() const {
    std::vector<std::string> all;
    if (app_state_.record) {
      std::ranges::transform(app_state_.record->revisions, std::back_inserter(all), &state::Revision::outcome);
    }
    return all;
  }

  plan::Plan attempt(plan::DesiredState want, plan::ClusterState cluster, compat::HookPhase phase) {
    want.retained = task_.spared;
    translation_.shape_intent(want, cluster, phase);
    if (task_.options.goal == plan::Goal::deploy) migrate::retire_helm_releases(client_, want, cluster);
    look_up_rest(client_, want, cluster);
    plan::Plan draft = plan::draft(want, cluster);
    translation_.shape_draft(draft, cluster, phase);
    observe::answer(client_, draft, cluster);
    plan::Plan plan = translation_.make_plan(std::move(draft), want, cluster, phase);
    if (const auto definitions = plan::definitions_to_read(plan, cluster); !definitions.empty()) {
      observe::look_up(client_, definitions, cluster);
      plan::decide_waits(plan, cluster);
    }
    add_remarks(plan);
    observe::check_permissions(client_, plan, cluster);
    return plan;
  }

  void add_remarks(plan::Plan& plan) const {
    for (const std::string& group : app_state_.discovery.unavailable()) {
      plan.warnings.push_back(
          {.message = fmt::format("the API server for {} does not answer, so its objects cannot be seen", group)});
    }
    if (app_state_.record_denied) {
      plan.denials.push_back({.message = "cannot read the app's record: " + app_state_.record_denied.message});
    }
    if (plan.options.goal != plan::Goal::deploy) return;
    if (plan.options.take_over && !app_state_.record && plan.count(plan::Action::create) > 0 &&
        plan.count(plan::Action::take_over) == 0) {
      plan.warnings.push_back({.message = "--take-over finds nothing to take over",
                               .hint = "Check the namespace, and the name with which a chart was rendered."});
    }
    if (app_state_.kapp && app_state_.kapp->name.has_record()) {
      plan.notes.push_back(
          fmt::format("This takes over kapp's app {}. kapp's labels stay where they are, and its records go last.",
                      app_state_.kapp->name.name));
    }
    if (app_state_.record && app_state_.record->app.name != plan.options.app.name) {
      plan.notes.push_back(
          fmt::format("This renames the app {} to {}.", app_state_.record->app.name, plan.options.app.name));
    }
  }

  kube::Client& client_;
  const observe::AppState& app_state_;
  const state::Task& task_;
  compat::Translation translation_;
};

}  // namespace

plan::Plan plan_for(kube::Client& client, const observe::AppState& app_state, const state::Task& task) {
  return Planning(client, app_state, task).run();
}

plan::Plan plan_offline(const plan::Options& options, const Objects& documents, Discovery served) {
  plan::ClusterState cluster{.discovery = std::move(served)};
  const Discovery assumed = kinds::assumed_discovery(documents);
  for (const Object& document : documents) {
    cluster.discovery.add(*assumed.find(document.id().group_kind(), version_of(document.api_version())));
  }
  compat::Translation translation({}, options.goal, documents, {}, read_yaml_text);
  plan::DesiredState want = translation.make_desired_state(options, cluster.discovery);
  if (options.goal == plan::Goal::delete_objects) {
    for (const Object& manifest : want.manifests) cluster.live.emplace(manifest.id(), manifest);
  }
  translation.shape_intent(want, cluster, compat::HookPhase::install);
  plan::Plan draft = plan::draft(want, cluster);
  translation.shape_draft(draft, cluster, compat::HookPhase::install);
  return translation.make_plan(std::move(draft), want, cluster, compat::HookPhase::install);
}

plan::Plan plan_of_live(kube::Client& client, const plan::Options& options) {
  const observe::AppState app_state = observe::load_app_state(client, options.app);
  Diagnostics warnings;
  const plan::ClusterState cluster = observe::observe_app(client, app_state, options.app, false, warnings);
  Json config = parse_json(observe::settings_of(app_state).order_rules).value_or(Json::object());
  if (config.is_object()) config.update({{"apiVersion", "kapp.k14s.io/v1alpha1"}, {"kind", "Config"}});
  Objects documents{Object(config)};
  for (const auto& [id, live] : cluster.live) {
    // These have had their effect already.
    compat::edit_manifest(documents.emplace_back(live), [](Json& body) {
      for (const char* key : {"kapp.k14s.io/versioned", "kapp.k14s.io/nonce"}) {
        erase_field(body, field_path("metadata.annotations") / key);
      }
      erase_field(body, field_path("metadata.labels") / "kapp.k14s.io/config");
    });
  }
  for (const auto& [id, error] : cluster.unreadable) {
    warnings.push_back(Object(id).problem("cannot read it: " + error.message));
  }
  plan::Plan plan = plan_offline(options, documents, app_state.discovery);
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
