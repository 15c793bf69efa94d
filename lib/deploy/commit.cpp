#include "deploy/commit.hpp"

#include <fmt/core.h>

#include "apply/executor.hpp"
#include "compat/kapp/output_terms.hpp"
#include "deploy/prepare.hpp"
#include "deploy/rename.hpp"
#include "kube/requests.hpp"
#include "state/lock.hpp"
#include "state/record_store.hpp"
#include "state/revisions.hpp"
#include "state/saved_plan.hpp"

namespace davit::deploy {
namespace {

using plan::Action;
using plan::Goal;

// Each attempt that fails does so because another run got ahead.
constexpr int most_attempts = 100;
constexpr int most_races = 3;

class Run {
 public:
  Run(kube::Client& client, observe::AppState app_state, const state::Task& task, const apply::Limits& limits,
      const Dialogue& dialogue)
      : client_(client),
        task_(task),
        options_(task.options),
        limits_(limits),
        dialogue_(dialogue),
        app_state_(std::move(app_state)),
        lock_(client),
        history_(client) {}

  Result run() && {
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
      if (attempt > 0) look_again();
      if (!make_plan()) continue;
      if (options_.preview) return std::move(result_);
      if (!approve()) continue;
      if (!take_previous_name() || (needs_record() && !take_lock())) continue;
      carry_out();
      return std::move(result_);
    }
    throw Error(fmt::format("the app {} keeps being changed by others", options_.app.name));
  }

 private:
  void look_again() { app_state_ = observe::load_app_state(client_, options_.app, task_.kapp.previous_app); }

  // False if the plan was made while another run was writing, so that its problems may not be real.
  bool make_plan() {
    while (!options_.preview && app_state_.record && !app_state_.record->lock.token.empty() &&
           app_state_.record->lock != dead_lock_) {
      const state::LockState held = app_state_.record->lock;
      dialogue_.notice(fmt::format("waiting for the lock, held by {} since {}", held.holder, held.since));
      dead_lock_ = state::await_lock(client_, *app_state_.record, lock_deadline_ - std::chrono::steady_clock::now());
      look_again();
    }
    if (const auto& record = app_state_.record;
        record && !record->renamed_to.empty() && record->renamed_to != options_.app.str()) {
      throw Error(fmt::format("the app {} was being renamed to {}", record->app.name, record->renamed_to),
                  "Run davit rename again to finish that.");
    }
    if (task_.expected) state::require_same_revision(*task_.expected, app_state_.record);
    plan::Plan plan = plan_for(client_, app_state_, task_);
    if (task_.expected && task_.expected->checks_writes && !renamed_ && plan.problems.empty()) {
      state::require_same_writes(*task_.expected, plan);
    }
    if (!plan.problems.empty() && !options_.preview && record_has_moved()) return false;
    if (plan.raced && ++races_ < most_races) return false;
    const bool news = !shown_ || !plan::same_changes(result_.plan, plan);
    if (news && (asked_ || renamed_) && plan.problems.empty()) {
      throw Error("the cluster changed while you were deciding, and so did the plan",
                  "Run this again to see the new one.");
    }
    result_ = {.plan = std::move(plan), .app_existed = app_state_.record.has_value(), .record = app_state_.record};
    if (!result_.plan.problems.empty()) {
      for (const Diagnostic& warning : result_.plan.warnings) dialogue_.warn(warning);
      throw Error(result_.plan.problems);
    }
    if (news) dialogue_.show(result_.plan);
    shown_ = true;
    return true;
  }

  bool record_has_moved() {
    if (!options_.app.has_record()) return false;
    const kube::Reply head =
        client_.call(state::head_request(app_state_.record ? app_state_.record->app : options_.app));
    return !head.error && text_at(head.body, "metadata.resourceVersion") !=
                              (app_state_.record ? app_state_.record->resource_version : "");
  }

  // False if the plan has to be made again, to see whether it still holds.
  bool approve() {
    const bool deletes_record = options_.goal == Goal::delete_app && app_state_.record;
    if (asked_ || (!result_.plan.writes() && !deletes_record)) return true;
    asked_ = dialogue_.approve(result_.plan);
    return !asked_;
  }

  // False if the app was renamed just now.
  bool take_previous_name() {
    if (!app_state_.record || app_state_.record->app.name == options_.app.name) return true;
    dialogue_.writing(true);
    rename_app(client_, app_state_, app_state_.record->app, options_.app, limits_.lock_timeout);
    dialogue_.writing(false);
    // The rename has touched every object, so from here on the plan is held to the one that was shown.
    renamed_ = true;
    return false;
  }

  // A deploy that finds everything as it should be does not even take the lock.
  [[nodiscard]] bool needs_record() const {
    const std::optional<state::Record>& record = app_state_.record;
    if (options_.goal != Goal::deploy || !options_.app.has_record()) return record.has_value();
    const plan::Plan& plan = result_.plan;
    return plan.writes() || !record || record->inventory != plan.inventory || record->settings != plan.settings ||
           record->revisions.empty() || record->revisions.back().outcome != state::outcome_succeeded;
  }

  bool take_lock() {
    const plan::Plan& plan = result_.plan;
    if (!create_record_namespace()) return false;
    record_ = app_state_.record.value_or(state::Record{.app = options_.app, .id = plan.app_id});
    record_.inventory = plan.inventory;
    record_.settings = plan.settings;
    std::vector<state::Revision>& revisions = record_.revisions;
    if (!revisions.empty() && revisions.back().outcome == state::outcome_running) {
      revisions.back().outcome = state::outcome_interrupted;
    }
    revisions.push_back({.number = revisions.empty() ? 1 : revisions.back().number + 1,
                         .by = state::this_process(),
                         .started = format_timestamp(time_now()),
                         .outcome = std::string(state::outcome_running),
                         .summary = plan::summary(plan),
                         .message = task_.message,
                         .description = compat::description_of(plan)});
    // The record names the Secrets before they exist, so that none is ever lost track of.
    const bool stores = options_.goal == Goal::deploy && task_.history_max > 0;
    const std::vector<std::string> parts = stores ? state::pack(task_, revisions.back()) : std::vector<std::string>{};
    const std::vector<state::Revision> expired = state::trim_history(record_, history_max());
    dialogue_.writing(true);
    locked_ = lock_.acquire(record_);
    dialogue_.writing(locked_);
    if (!locked_) return false;
    state::store_parts(history_, record_, revisions.back(), parts, history_trouble_);
    for (const state::Revision& each : expired) state::delete_manifests(history_, record_.app, each);
    return true;
  }

  // A delete that is cut short leaves the history as it was.
  [[nodiscard]] std::size_t history_max() const {
    return options_.goal == Goal::deploy ? task_.history_max : state::longest_history;
  }

  // The record cannot be written before its Namespace exists. If another run makes it first, its marks give this
  // one the same app id on the next attempt.
  bool create_record_namespace() {
    made_.reset();
    const auto home = result_.plan.record_namespace_step();
    if (!home || options_.goal != Goal::deploy) return true;
    const plan::Step& step = result_.plan.steps[*home];
    dialogue_.writing(true);
    const kube::Reply reply = client_.call(kube::apply(step.resource, step.body(nullptr), "", kube::Detail::metadata));
    ApiError error = reply.error;
    if (error.is(Reason::conflict) && reply.repeated) {
      const Json live = client_.call(kube::get(step.resource, step.id(), kube::Detail::metadata)).body;
      if (Object(live).label(app_label) == step.marks.app_id) error = {};
    }
    if (error && !error.is(Reason::conflict)) {
      throw Error(Diagnostics{step.object.problem(error.message, error.hint)});
    }
    if (!error) made_ = home;
    return !error;
  }

  void carry_out() {
    // A record that is in one of the app's own Namespaces goes with it.
    const auto home = options_.goal == Goal::delete_app ? result_.plan.record_namespace_step() : std::nullopt;
    const auto gate = [&] {
      if (dialogue_.interrupted()) return kube::WriteGate::never;
      return locked_ && (!home || !lock_.vanished()) ? lock_.gate() : kube::WriteGate::now;
    };
    if (result_.plan.writes()) dialogue_.writing(true);
    try {
      std::optional<status::LogReader> logs;
      if (dialogue_.on_log && result_.plan.writes()) {
        logs.emplace(client_, status::pods_to_show(result_.plan, dialogue_.all_logs), dialogue_.on_log, dialogue_.warn);
      }
      dialogue_.begin(result_.plan);
      result_.outcome = apply::execute(client_, result_.plan, app_state_.discovery, limits_,
                                       {dialogue_.on_event, dialogue_.on_tick, gate}, made_);
      dialogue_.end();
      if (logs && !dialogue_.interrupted()) logs->drain();
    } catch (const Error&) {
      dialogue_.end();
      if (locked_) close_revision(state::outcome_failed, "stopped by an error");
      throw;
    }
    const apply::StepResult last = home ? result_.outcome.steps[*home] : apply::StepResult{};
    const bool record_goes = last.action == Action::remove && (last.lingers || last.state == apply::State::settled);
    if (locked_ && !record_goes) finish_record();
  }

  void finish_record() {
    const plan::Plan& plan = result_.plan;
    apply::Outcome& outcome = result_.outcome;
    if (lock_.vanished() && options_.goal == Goal::delete_app) return;
    if (lock_.lost()) {
      result_.record.reset();
      outcome.failures.push_back(
          {.message = "another run took the app's lock, so this one stopped writing", .hint = "Run this again."});
      return;
    }
    record_.inventory = apply::inventory_after(plan, outcome);
    const bool done = options_.goal == Goal::delete_app && outcome.complete();
    const bool deleted = done && (plan.inventory.size() == plan.steps.size() || record_.inventory.empty());
    if (done && !deleted) dialogue_.notice("the app's record stays, for the objects that were left out");
    if (deleted && record_.inventory.empty()) {
      lock_.abandon();
      state::delete_record(client_, record_);
      return;
    }
    if (deleted) {
      dialogue_.notice("the app's record stays until its last objects are gone; delete it again to remove it");
    }
    std::string_view how = deleted ? state::outcome_deleting : state::outcome_succeeded;
    if (!outcome.complete()) how = outcome.failures.empty() ? state::outcome_interrupted : state::outcome_failed;
    if (const ApiError error = close_revision(how, apply::summary(plan, outcome))) {
      outcome.failures.push_back({.message = "cannot save the app's record: " + error.message,
                                  .hint = "Nothing is lost by that; run this again."});
    }
  }

  ApiError close_revision(std::string_view how, std::string summary) {
    history_.wait();
    state::Revision& revision = record_.revisions.back();
    if (history_trouble_) {
      dialogue_.warn({.message = "this revision's manifests are not stored, so there is no rolling back to it",
                      .hint = history_trouble_.message + "\n--history-max 0 deploys without trying."});
      if (!history_trouble_.is(Reason::denied)) state::delete_manifests(history_, record_.app, revision);
      revision.manifests.clear();
      revision.parts = 0;
    }
    revision.finished = format_timestamp(time_now());
    revision.outcome = how;
    revision.summary = std::move(summary);
    for (const state::Revision& each : state::trim_history(record_, history_max()))
      state::delete_manifests(history_, record_.app, each);
    ApiError error = lock_.unlock(record_);
    history_.wait();
    result_.record = record_;
    return error;
  }

  kube::Client& client_;
  const state::Task& task_;
  const plan::Options& options_;
  const apply::Limits& limits_;
  const Dialogue& dialogue_;
  std::chrono::steady_clock::time_point lock_deadline_ = std::chrono::steady_clock::now() + limits_.lock_timeout;

  observe::AppState app_state_;
  Result result_;
  bool shown_ = false;
  int races_ = 0;
  bool asked_ = false;
  bool renamed_ = false;
  std::optional<graph::Node> made_;

  state::Lock lock_;
  state::LockState dead_lock_;
  state::Record record_;
  bool locked_ = false;
  kube::Batch history_;
  ApiError history_trouble_;
};

}  // namespace

Result change(kube::Client& client, observe::AppState app_state, const state::Task& task, const apply::Limits& limits,
              const Dialogue& dialogue) {
  return Run(client, std::move(app_state), task, limits, dialogue).run();
}

}  // namespace davit::deploy
