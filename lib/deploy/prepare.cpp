#include "deploy/prepare.hpp"

#include "checks/checks.hpp"
#include "compat/policies.hpp"
#include "deploy/masking.hpp"
#include "deploy/release.hpp"
#include "kinds/crd.hpp"
#include "plan/build_plan.hpp"
#include "plan/claims_of_sets.hpp"
#include "plan/classify.hpp"
#include "plan/hooks.hpp"
#include "plan/ownership.hpp"
#include "plan/required_reads.hpp"
#include "plan/rest_of_stack.hpp"
#include "plan/upgrades/stored_copy.hpp"
#include "plan/upgrades/upgrades.hpp"
#include "plan/waits.hpp"

namespace davit::deploy {
namespace {

plan::Options options_for(const Request& request, const observe::AppState& app, const Rendered& rendered) {
  plan::Options options = request.options;
  if (rendered.placement) options.placement = *rendered.placement;
  // With --prev-app, a delete has nothing to rename.
  if (options.goal == plan::Goal::delete_app && app.record) options.app = app.record->app;
  return options;
}

// Each manifest in its namespace, and what the app's annotations and Config say.
compat::Translated desired_state(const Request& request, const observe::AppState& app, const Rendered& rendered,
                                 Discovery discovery) {
  auto [want, config] =
      compat::translate(rendered.documents, options_for(request, app, rendered), observe::settings_of(app));
  kinds::add_defined_kinds(discovery, request.rest_of_stack.coming);
  want = plan::fit_to_cluster(std::move(want), discovery);
  want.retained = request.retained;
  append(want.findings.all, rendered.findings.all);
  return {std::move(want), std::move(config)};
}

// Reads the app's objects and whose they are. Returns what is wanted of each, now that this is known.
plan::DesiredState observe_objects(Reader& reader, compat::Translated translated, const observe::AppState& app,
                                   plan::ClusterState& cluster) {
  auto& [want, config] = translated;
  for (const plan::Desired& each : want.objects) reader.secrets().learn(each.manifest);
  cluster.ask(plan::objects_to_read(want, cluster));
  plan::ask_about_copies(cluster);
  reader.read(cluster);
  plan::take_in_copies(want, cluster);
  if (!cluster.record.exists && want.options.app.has_record()) plan::recover_app(want.options.app, cluster);
  reader.find_previous_owners(app, want, cluster);
  plan::ask_about_owners(want, cluster);
  plan::expect_rest_of_stack(want, cluster);
  cluster.ask(compat::objects_to_read_whole(want, config, cluster));
  reader.read(cluster);
  plan::choose_hooks(want, cluster);
  plan::drop_existing(want, cluster);
  plan::DesiredState resolved = compat::resolve(std::move(want), config, cluster);
  if (resolved.options.release != plan::Release::none) release_objects(reader, app, resolved, cluster);
  if (resolved.options.delete_claims) {
    reader.until_answered(cluster, [&] { return plan::claims_of_deleted_sets(resolved, cluster); });
    plan::include_claims(resolved, cluster);
  }
  return resolved;
}

// Reads what a draft, or `only` some of it, needs to know: dry runs, dependents, permissions.
void examine(Reader& reader, plan::Draft& draft, plan::ClusterState& cluster, const graph::Nodes& only = {}) {
  plan::ask_about(draft, cluster, only);
  reader.read(cluster);
  plan::refine(draft, cluster);
  for (const plan::Candidate& each : draft.candidates) {
    if (each.policy.fields.masked.empty()) continue;
    for (const Object& object : {each.object, each.live.value_or(each.object)})
      reader.secrets().learn(object, each.policy.fields.masked);
  }
  reader.read(cluster);
}

// Gives substeps to the changes that Kubernetes does not take as one write.
void examine_upgrades(Reader& reader, plan::Draft& draft, plan::ClusterState& cluster) {
  const std::vector<plan::Candidate> retried = plan::without_claim_changes(draft, cluster);
  std::map<ObjectId, plan::DryRun> first;
  for (const plan::Candidate& each : retried) {
    first[each.id()] = cluster.dry_runs.at(each.id());
    cluster.wanted.dry_runs.push_back(&each);
  }
  reader.read(cluster);
  plan::note_claim_changes(draft, first, cluster);
  plan::add_upgrades(draft, reader.until_answered(cluster, [&] { return plan::find_upgrades(draft, cluster); }),
                     cluster);
}

plan::Plan make_plan(Reader& reader, const plan::DesiredState& want, const observe::AppState& app,
                     plan::ClusterState& cluster) {
  // Versioned objects and Helm's records have been named since the first reads.
  cluster.ask(plan::objects_to_read(want, cluster));
  reader.read(cluster);
  plan::Draft draft = plan::classify(want, cluster);
  reader.read_former_fields(app, draft);
  examine(reader, draft, cluster);
  examine_upgrades(reader, draft, cluster);
  if (plan::hooks_are_due(draft, want, cluster))
    examine(reader, draft, cluster, plan::add_due_hooks(draft, want, cluster));
  plan::Plan plan = plan::build_plan(std::move(draft), cluster);
  plan::ask_about_waits(plan, cluster);
  reader.read(cluster);
  plan::decide_waits(plan, cluster);
  return plan;
}

plan::Plan with_findings(Reader& reader, plan::Plan plan, bool with_impact, plan::ClusterState& cluster) {
  cluster.wanted.missing_rights = &plan;
  reader.read(cluster);
  plan.findings = reader.until_answered(cluster, [&] { return checks::run_checks(plan, cluster); });
  if (with_impact)
    append(plan.findings.all, reader.until_answered(cluster, [&] { return checks::assess_impact(plan, cluster); }));
  if (!plan.findings.all.empty()) Masking(plan).mask(plan.findings);
  return plan;
}

// Whether a revision is to be written although nothing changes, and who the cluster takes the caller for.
Prepared for_record(Reader& reader, Prepared prepared, plan::ClusterState& cluster) {
  const plan::Options& options = prepared.plan.options;
  if (options.preview || options.goal == plan::Goal::run_hooks) return prepared;
  if (options.goal == plan::Goal::deploy && !prepared.writes_record())
    prepared.has_new_input = differs_from_stored(reader, prepared.input(), prepared.app);
  cluster.wanted.caller = prepared.writes_record() && !cluster.caller;
  reader.read(cluster);
  if (cluster.caller) prepared.user = cluster.caller->user;
  return prepared;
}

}  // namespace

Prepared prepare(Reader& reader, const Request& request, observe::AppState app, Rendered rendered,
                 plan::ClusterState cluster) {
  cluster.rest_of_stack = request.rest_of_stack;
  plan::DesiredState want =
      observe_objects(reader, desired_state(request, app, rendered, cluster.discovery), app, cluster);
  Json helm_values = request.options.goal == plan::Goal::deploy ? reader.retire_helm_releases(want, cluster) : Json();
  plan::Plan plan = with_findings(reader, make_plan(reader, want, app, cluster), request.assesses_impact, cluster);
  return for_record(reader, {request, std::move(app), std::move(rendered), std::move(plan), std::move(helm_values)},
                    cluster);
}

// A deploy that finds everything as it should be does not even take the lock.
bool Prepared::writes_record() const {
  const std::optional<state::Record>& record = app.record;
  if (plan.options.goal == plan::Goal::run_hooks) return record && plan.writes();
  if (plan.options.goal != plan::Goal::deploy || !plan.options.app.has_record()) return record.has_value();
  return plan.writes() || has_new_input || !record || !plan::same_members(record->inventory, plan.inventory) ||
         record->settings != plan.settings || !has_succeeded(*record);
}

}  // namespace davit::deploy
