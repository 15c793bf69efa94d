#include "compat/translation.hpp"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

#include "compat/argo/sync_waves.hpp"
#include "compat/kapp/change_rules.hpp"
#include "compat/kapp/filters.hpp"
#include "compat/kapp/labels.hpp"
#include "compat/kapp/output_terms.hpp"
#include "compat/kapp/strategies.hpp"
#include "compat/kapp/wait_rules.hpp"
#include "kinds/names.hpp"
#include "kinds/workloads.hpp"
#include "plan/build_plan.hpp"
#include "state/kapp_record.hpp"

namespace davit::compat {
namespace {

// The manifest of a CRD that someone else is to make need only name its versions.
void assume_served(Object& definition) {
  edit_manifest(definition, [](Json& body) {
    for (const FieldPath& field : expand(body, field_path("spec.versions[].served"))) set_field(body, field, true);
  });
}

// The other tool's records go last, the one that finds the rest at the very end, so that an interrupted run resumes.
// A claim goes after the StatefulSet that would make it again.
std::vector<graph::Rule> heritage_order(const plan::Plan& draft) {
  std::vector<graph::Rule> rules;
  std::array<std::vector<graph::Node>, 3> turns;
  const auto home = draft.home_step();
  for (graph::Node node = 0; node < draft.steps.size(); ++node) {
    const plan::Step& step = draft.steps[node];
    if (step.is_bookkeeping()) {
      turns.at(step.object.labels().contains(state::kapp_record_label) ? 2 : 1).push_back(node);
    } else if (node != home) {
      turns[0].push_back(node);
    }
    if (!step.leaves() || !step.heritage || !step.object.is(kinds::claim)) continue;
    for (graph::Node maker = 0; maker < draft.steps.size(); ++maker) {
      if (kinds::leaves_claim(draft.steps[maker].object, step.object)) {
        rules.push_back({{maker}, {node}, graph::Need::settled, graph::Strength::inferred, "it made the claim"});
      }
    }
  }
  for (const auto& [first, then] : {std::pair{0U, 1U}, {0U, 2U}, {1U, 2U}}) {
    if (!turns.at(then).empty()) {
      rules.push_back(
          {turns.at(first), turns.at(then), graph::Need::settled, graph::Strength::inferred, "a record goes last"});
    }
  }
  return rules;
}

}  // namespace

Translation::Translation(Options options, plan::Goal goal, Objects documents, const plan::Settings& remembered,
                         YamlReader read_yaml)
    : options_(std::move(options)),
      documents_(std::move(documents)),
      remembered_(remembered),
      read_yaml_(std::move(read_yaml)) {
  for (Object& document : documents_) {
    read_config(document);
    if (document.is(kinds::crd) && kapp_annotation(document, "exists") != nullptr) assume_served(document);
  }
  const bool had_input = !documents_.empty();
  std::erase_if(documents_, is_config);
  if (goal == plan::Goal::delete_app) {
    add_config(config_, parse_json(remembered.order_rules).value_or(Json()), {}, warnings_);
  }
  if (goal != plan::Goal::deploy) return;
  drop_other_hooks(documents_, warnings_);
  has_hooks_ = std::ranges::any_of(documents_, is_hook);
  if (had_input && documents_.empty() && !options_.allow_empty) {
    problems_.push_back(
        {.message = "the input holds no objects to deploy", .hint = "To remove an app, use davit delete."});
  }
  // A patch is not the whole app, so it does not take away the order of the rest.
  if (!options_.patch || !config_.order_source.empty()) remembered_.order_rules = config_.order_source;
}

void Translation::read_config(const Object& document) {
  if (is_config(document)) add_config(config_, document.body(), document.source(), problems_);
  if (!document.is(kinds::config_map) || !document.labels().contains("kapp.k14s.io/config")) return;
  const Object inner(read_yaml_(text_of(member(at(document.body(), "data"), "config.yml"))));
  if (is_config(inner)) {
    add_config(config_, inner.body(), document.source(), problems_);
  } else {
    problems_.push_back(document.problem("it is labelled kapp.k14s.io/config, but its config.yml holds no Config"));
  }
}

plan::Intent Translation::make_intent(const plan::Options& options, const Catalog& served) {
  plan::Intent intent = plan::make_intent(options, std::move(documents_), served);
  plan::apply_settings(intent, remembered_);
  std::ranges::move(problems_, std::back_inserter(intent.problems));
  std::ranges::move(warnings_, std::back_inserter(intent.warnings));
  return intent;
}

std::vector<plan::Lookup> Translation::lookups(const plan::Intent& intent, const plan::Snapshot& snapshot) const {
  std::vector<plan::Lookup> wanted;
  const auto read_whole = [&](const ObjectId& id) {
    const Object* live = snapshot.find(id);
    if (live != nullptr && live->is_partial()) {
      wanted.push_back({id, *snapshot.catalog.preferred(id.group_kind()), true});
    }
  };
  for (const Object& manifest : intent.manifests) {
    if (wait_rule_for(manifest, config_) != nullptr) read_whole(manifest.id());
  }
  for (const auto& [id, entry] : snapshot.inventory) {
    const Object* live = snapshot.find(id);
    if (live != nullptr && is_versioned(*live) && marks_of(*live).digest.empty()) read_whole(id);
  }
  return wanted;
}

void Translation::shape_intent(plan::Intent& intent, const plan::Snapshot& snapshot, HookPhase phase) const {
  const bool deploying = intent.options.goal == plan::Goal::deploy;
  if (deploying) {
    add_labels(intent, config_, snapshot.app_id, options_.default_scoping);
    stamp_as_annotated(intent, snapshot, options_);
    rest_hooks(intent, phase);
  }
  leave_alone_as_annotated(intent);
  narrow(intent, snapshot, options_);
  if (deploying) name_versions(intent, snapshot, config_, read_yaml_);
}

void Translation::shape_draft(plan::Plan& draft, const plan::Snapshot& snapshot, HookPhase phase) const {
  follow_strategies(draft, config_);
  follow_wait_rules(draft, config_, options_);
  narrow_changes(draft, snapshot, options_);
  if (has_hooks_) run_hooks(draft, snapshot, phase, options_.runs_hooks);
}

plan::Plan Translation::make_plan(plan::Plan draft, const plan::Intent& intent, const plan::Snapshot& snapshot,
                                  HookPhase phase) const {
  std::vector<graph::Rule> rules = heritage_order(draft);
  std::ranges::move(change_rules(draft, config_), std::back_inserter(rules));
  if (has_hooks_) std::ranges::move(hook_order(draft, phase), std::back_inserter(rules));
  std::ranges::move(wave_order(draft), std::back_inserter(rules));
  plan::Plan plan = plan::make_plan(std::move(draft), intent, snapshot, std::move(rules));
  // That a hook runs before what it names is what the chart asks for, and no news.
  std::erase_if(plan.dropped, [&](const graph::Edge& edge) {
    return plan.steps[edge.to].handling.is_run || plan.steps[edge.from].handling.is_run;
  });
  std::ranges::stable_sort(plan.problems, {},
                           [](const Diagnostic& each) { return std::tie(each.where.file, each.where.line); });
  return plan;
}

}  // namespace davit::compat
