#include "deploy/rollback.hpp"

#include <fmt/core.h>

#include "chart/earlier_release.hpp"
#include "kinds/field_tree.hpp"
#include "observe/reads.hpp"
#include "plan/option_table.hpp"
#include "state/saved_plan.hpp"

namespace davit::deploy {
namespace {

// Which objects it covers.
std::tuple<bool, std::string, std::string> scope_of(const Request& request) {
  const plan::KappOptions& kapp = request.options.kapp;
  return {kapp.patch, kapp.filter, kapp.diff_filter};
}

// `request`, with the documents of the revision and all that gave them their meaning.
Request with_input(Request request, state::Input stored) {
  plan::Options& options = request.options;
  const plan::Options& earlier = stored.options;
  request.source = Documents{std::move(stored.documents), std::move(stored.chart)};
  request.approval.reset();
  options.placement = earlier.placement;
  options.skip_unserved = options.skip_unserved || earlier.skip_unserved;
  if (options.update == plan::UpdateStrategy::update) options.update = earlier.update;
  options.kapp.patch = earlier.kapp.patch;
  options.kapp.filter = earlier.kapp.filter;
  options.kapp.diff_filter = earlier.kapp.diff_filter;
  options.kapp.default_scoping = earlier.kapp.default_scoping;
  options.now = earlier.now;
  options.repeats_revision = true;
  options.owned_by_others.insert(earlier.owned_by_others.begin(), earlier.owned_by_others.end());
  return request;
}

Request repeat(kube::Client& client, const Request& given, const state::Revision& revision, std::string_view doing,
               Reporter& out) {
  const plan::Options& options = given.options;
  Request request = with_input(given, state::load_revision(client, options.app, revision));
  out.on(options.app, Notice{fmt::format("{} revision {}, of {}.", doing, revision.number, revision.started)});
  if (request.options.kapp.is_partial()) {
    out.on(options.app,
           Warning{{"that deploy had --patch or a filter, so only the objects that it covered are looked at"}});
  }
  return request;
}

Request return_to(kube::Client& client, Request request, const state::Revision& revision, Reporter& out) {
  if (request.options.message.empty())
    request.options.message = fmt::format("rollback to revision {}", revision.number);
  request.rollback_to = revision.number;
  request.options.hook_phase = plan::HookPhase::rollback;
  return repeat(client, request, revision, "Rolling back to", out);
}

// The Helm release that an app without a good revision was taking over, as the input of a revision.
std::optional<state::Input> input_of_helm(kube::Client& client, const observe::AppState& app,
                                          const state::Record& record) {
  if (plan::rollback_target(record.revisions, /*before_current=*/false) != 0) return std::nullopt;
  std::optional<state::Input> input = state::last_input(client, record, /*of_whole_app=*/true);
  if (!input || !input->chart) return std::nullopt;
  state::RenderedChart& own = *input->chart;
  plan::ClusterState cluster{app.discovery};
  const AppName name{input->options.implied_ns(), own.release_name};
  const chart::EarlierRelease of_helm = chart::release_of_helm(
      observe::until_answered(client, cluster, [&] { return chart::helm_records(cluster, name); }).objects);
  if (!input->options.take_over || !of_helm.has_succeeded || !of_helm.documents || !of_helm.chart) return std::nullopt;
  // Helm's record does not say which fields are secret.
  kinds::SecretMask mask;
  for (const Json& values : {own.values, of_helm.chart->values}) {
    for (const FieldPath& field : kinds::fields_of_tree(own.secret_fields, values))
      mask.learn_value(value_at(values, field));
  }
  std::map<ObjectId, std::string> secret_fields;
  for (const Object& each : input->documents) secret_fields[each.id()] = each.annotation(secret_fields_annotation);
  own = {.name = own.name,
         .version = of_helm.chart->version,
         .values = of_helm.chart->values,
         .secret_fields = own.secret_fields,
         .release_name = own.release_name,
         .release_revision = of_helm.revision};
  // Nor has it the CRDs of crds/, or the documents that only davit reads.
  std::erase_if(input->documents, [](const Object& each) {
    return needs_name(each.api_version()) && !each.annotations().contains(chart_crd_annotation);
  });
  for (const Object& each : *of_helm.documents) {
    input->documents.emplace_back(each.body()).edit([&](Json& body) {
      kinds::mark_secret_fields(body, mask.fields_with_secrets(body));
      kinds::mark_secret_fields(body, parse_json(secret_fields[each.id()]).value_or(Json()));
    });
  }
  return input;
}

// To the last good revision before the current one or, after a takeover that failed, to what Helm had.
Request go_back(kube::Client& client, Request request, const observe::AppState& app, const state::Record& record,
                Reporter& out) {
  std::optional<state::Input> of_helm = input_of_helm(client, app, record);
  if (!of_helm) return return_to(client, std::move(request), state::last_good_before_current(record), out);
  out.on(record.app, Notice{"Rolling back to the manifests of the Helm release."});
  if (request.options.message.empty()) request.options.message = "rollback to the Helm release";
  request.options.hook_phase = plan::HookPhase::rollback;
  request.options.take_over = true;
  return with_input(std::move(request), std::move(*of_helm));
}

}  // namespace

Request request_of_saved(Request request, const state::SavedPlan& saved) {
  plan::Options stored = saved.input.options;
  request.options.remembered.annotation_edits.clear();
  const std::vector<Option> from = plan::table_of(stored).all;
  for (std::size_t row = 0; const Option& each : plan::table_of(request.options).all) {
    if (const Json value = from[row++].value.get(); !each.stored_key.empty() && !value.is_null())
      each.value.set(value, each.stored_key);
  }
  request.source = Documents{saved.input.documents, saved.input.chart};
  request.approval = saved.approval;
  return request;
}

Request repeat_last(kube::Client& client, Request request, const observe::AppState& app, Reporter& out) {
  const state::Revision& last = state::last_deployed(observe::existing_record(client, app, request.options.app));
  request.options.runs_hooks = false;
  return repeat(client, request, last, "Comparing with", out);
}

Request roll_back(kube::Client& client, Request request, const observe::AppState& app,
                  std::optional<std::int64_t> number, Reporter& out) {
  const state::Record& record = observe::existing_record(client, app, request.options.app);
  return number ? return_to(client, std::move(request), state::revision_numbered(record, *number), out)
                : go_back(client, std::move(request), app, record, out);
}

Request restore_with_stack(Request request, state::Input stored, std::int64_t number, bool exists) {
  stored.options.owned_by_others.clear();
  request = with_input(std::move(request), std::move(stored));
  if (request.options.kapp.is_partial())
    throw Error("its revision had --patch or a filter, and so does not hold the whole app");
  request.rollback_to = number;
  request.options.with_whole_stack = true;
  if (exists) request.options.hook_phase = plan::HookPhase::rollback;
  if (request.options.message.empty()) request.options.message = "rollback of its stack";
  return request;
}

std::optional<Request> undo(kube::Client& client, const Run& failed, Reporter& out) {
  if (!failed.record || failed.record->revisions.back().outcome != plan::outcome_failed) return std::nullopt;
  const state::Record& record = *failed.record;
  Request request = failed.request;
  request.options.message.clear();
  request.options.rolls_back = request.options.with_whole_stack = request.options.prunes_last = false;
  request.options.thresholds = {};  // Going back deletes what the failed run made, which must not hold it up.
  request = go_back(client, std::move(request), failed.app, record, out);
  if (request.options.kapp.is_partial() && scope_of(request) != scope_of(failed.request)) {
    throw Error(
        fmt::format("revision {} covered only part of the app, so it would not undo this deploy", request.rollback_to),
        "Choose one with davit rollback --to. " + state::see_history(record.app, request.options.connection_flags));
  }
  request.approval = {plan::Approval::By::flag, state::revision_of(record)};
  request.rest_of_stack = {};
  // These were there before the run, so deleting them would undo more than it did.
  for (const plan::Step& step : failed.plan.steps) {
    if (step.is_other_tools_record()) continue;
    if (step.action() == plan::Action::take_over || step.previous_owner) request.retained.insert(step.id());
  }
  return request;
}

}  // namespace davit::deploy
