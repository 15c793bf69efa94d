#include "compat/translation.hpp"

#include <algorithm>
#include <array>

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
  const auto home = draft.record_namespace_step();
  for (graph::Node node = 0; node < draft.steps.size(); ++node) {
    const plan::Step& step = draft.steps[node];
    if (step.is_other_tools_record()) {
      turns.at(step.object.labels().contains(state::kapp_record_label) ? 2 : 1).push_back(node);
    } else if (node != home) {
      turns[0].push_back(node);
    }
    if (!step.leaves() || !step.previous_owner || !step.object.is(kinds::claim)) continue;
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

plan::DesiredState Translation::make_desired_state(const plan::Options& options, const Discovery& served) {
  plan::DesiredState want = plan::make_desired_state(options, std::move(documents_), served);
  plan::apply_settings(want, remembered_);
  std::ranges::move(problems_, std::back_inserter(want.problems));
  std::ranges::move(warnings_, std::back_inserter(want.warnings));
  return want;
}

std::vector<plan::Lookup> Translation::lookups(const plan::DesiredState& want,
                                               const plan::ClusterState& cluster) const {
  std::vector<plan::Lookup> wanted;
  const auto read_whole = [&](const ObjectId& id) {
    const Object* live = cluster.find(id);
    if (live != nullptr && live->is_partial()) {
      wanted.push_back({id, *cluster.discovery.preferred(id.group_kind()), true});
    }
  };
  for (const Object& manifest : want.manifests) {
    if (wait_rule_for(manifest, config_) != nullptr) read_whole(manifest.id());
  }
  for (const auto& [id, entry] : cluster.inventory) {
    const Object* live = cluster.find(id);
    if (live != nullptr && is_versioned(*live) && marks_of(*live).digest.empty()) read_whole(id);
  }
  return wanted;
}

void Translation::shape_intent(plan::DesiredState& want, const plan::ClusterState& cluster, HookPhase phase) const {
  const bool deploying = want.options.goal == plan::Goal::deploy;
  if (deploying) {
    add_labels(want, config_, cluster.app_id, options_.default_scoping);
    stamp_as_annotated(want, cluster, options_);
    rest_hooks(want, phase);
  }
  leave_alone_as_annotated(want);
  narrow(want, cluster, options_);
  if (deploying) name_versions(want, cluster, config_, read_yaml_);
}

void Translation::shape_draft(plan::Plan& draft, const plan::ClusterState& cluster, HookPhase phase) const {
  follow_strategies(draft, config_);
  follow_wait_rules(draft, config_, options_);
  narrow_changes(draft, cluster, options_);
  if (has_hooks_) run_hooks(draft, cluster, phase, options_.runs_hooks);
}

plan::Plan Translation::make_plan(plan::Plan draft, const plan::DesiredState& want, const plan::ClusterState& cluster,
                                  HookPhase phase) const {
  std::vector<graph::Rule> rules = heritage_order(draft);
  std::ranges::move(change_rules(draft, config_), std::back_inserter(rules));
  if (has_hooks_) std::ranges::move(hook_order(draft, phase), std::back_inserter(rules));
  std::ranges::move(wave_order(draft), std::back_inserter(rules));
  plan::Plan plan = plan::make_plan(std::move(draft), want, cluster, std::move(rules));
  // That a hook runs before what it names is what the chart asks for, and no news.
  std::erase_if(plan.dropped, [&](const graph::Edge& edge) {
    return plan.steps[edge.to].policy.is_run || plan.steps[edge.from].policy.is_run;
  });
  std::ranges::stable_sort(plan.problems, {},
                           [](const Diagnostic& each) { return std::tie(each.where.file, each.where.line); });
  return plan;
}

}  // namespace davit::compat
