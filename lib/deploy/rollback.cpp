#include "deploy/rollback.hpp"

#include <fmt/core.h>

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
  return return_to(client, std::move(request),
                   number ? state::revision_numbered(record, *number) : state::last_good_before_current(record), out);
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
  const state::Revision& good = state::last_good_before_current(record);
  Request request = failed.request;
  request.options.message.clear();
  request.options.rolls_back = request.options.with_whole_stack = false;
  request.options.thresholds = {};  // Going back deletes what the failed run made, which must not hold it up.
  request = return_to(client, std::move(request), good, out);
  if (request.options.kapp.is_partial() && scope_of(request) != scope_of(failed.request)) {
    throw Error(fmt::format("revision {} covered only part of the app, so it would not undo this deploy", good.number),
                "Choose one with davit rollback --to. " + state::see_history(record.app));
  }
  request.approval = {plan::Approval::By::flag, state::revision_of(record)};
  request.rest_of_stack = {};
  // These were there before the run, so deleting them would undo more than it did.
  for (const plan::Step& step : failed.plan.steps) {
    if (step.action() == plan::Action::take_over || step.previous_owner) request.retained.insert(step.id());
  }
  return request;
}

}  // namespace davit::deploy
