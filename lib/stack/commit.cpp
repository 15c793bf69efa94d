#include "stack/commit.hpp"

#include <deque>

#include "base/text.hpp"
#include "kinds/crd.hpp"
#include "stack/history.hpp"
#include "stack/open_record.hpp"
#include "stack/staged_run.hpp"

namespace davit::stack {
namespace {

using State = AppOutcome::State;
using Clock = std::chrono::steady_clock;

// For so long, a plan that nothing has written before is as good as a new one.
constexpr std::chrono::seconds freshness{10};
// Discovery may lag behind a CRD that is established.
constexpr std::chrono::seconds discovery_lag{10};

observe::AppState state_with_kinds(kube::Client& client, const deploy::Prepared& earlier) {
  Discovery defined;
  kinds::add_defined_kinds(defined, earlier.request.rest_of_stack.coming);
  for (const Clock::time_point deadline = Clock::now() + discovery_lag;;) {
    observe::AppState app = observe::load_again(client, earlier.plan.options, earlier.app);
    if (std::ranges::includes(app.discovery.api_versions(), defined.api_versions()) || Clock::now() > deadline)
      return app;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

// The stack's own record may go only once it lists no app.
bool unless_apps_have_joined(const plan::Plan& now) {
  if (now.options.goal == plan::Goal::delete_app && !now.settings.members.empty())
    throw Error("another run has added apps to the stack meanwhile", "Run this again.");
  return false;
}

class Commit {
 public:
  Commit(const Plan& plan, plan::Approval::By by, const Progress& progress)
      : plan_(plan),
        by_(by),
        progress_(progress),
        outcome_{std::vector<AppOutcome>(plan.apps.size())},
        fresh_until_(by == plan::Approval::By::answer ? Clock::time_point() : Clock::now() + freshness),
        follows_write_(order().size()) {
    for (std::size_t position = 0; position < plan.records.size(); ++position)
      records_.emplace_back(plan, position, [this] { stop_.request_stop(); });
    for (const graph::Node node : order().sorted()) {
      const bool writes = node < plan.apps.size() && plan.changes_objects(node);
      for (const std::size_t edge : order().out_of(node)) {
        if (writes || follows_write_[node]) follows_write_[order().edges()[edge].to] = true;
      }
    }
  }

  Outcome run(const std::stop_token& stop) && {
    const auto goes_on = [&] {
      progress_.on_tick();
      if (stop.stop_requested()) stop_.request_stop();
      return !stop_.stop_requested();
    };
    run_in_order(order(), plan_.options.parallel, [this](graph::Node node) { return take_step(node); }, goes_on);
    staged_runs_.clear();
    // Even a run that is stopped gives up its locks.
    run_in_order(
        graph::Dag(records_.size()), plan_.options.parallel, [this](graph::Node index) { return close(index); },
        [&] {
          goes_on();
          return true;
        });
    for (RecordRun& each : records_) {
      append(outcome_.errors, std::move(each.errors));
      outcome_.is_cut_short = outcome_.is_cut_short || each.is_cut_short;
    }
    return std::move(outcome_);
  }

 private:
  struct RecordRun : OpenRecord {
    using OpenRecord::OpenRecord;

    std::set<ObjectId> made;
    bool is_made = false;
    bool is_cut_short = false;
    Diagnostics errors;
  };

  [[nodiscard]] const graph::Dag& order() const { return plan_.schedule.order; }

  bool take_step(graph::Node node) {
    const Step& step = plan_.schedule.steps[node];
    const std::size_t index = step.index;
    if (step.kind == Step::Kind::target) return open(index);
    if (step.kind == Step::Kind::prunes) return staged_runs_[index]->go_on(step.stage);
    if (plan_.apps[index].role == App::Role::namespaces) return true;
    if (plan_.plan_of(index) == nullptr) {
      outcome_.apps[index].state = State::done;
      return true;
    }
    if (!prunes_late(plan_, index)) return take_turn(index, nullptr);
    staged_runs_[index] = std::make_unique<StagedRun>(std::bind_front(&Commit::take_turn, this, index));
    return staged_runs_[index]->go_on();
  }

  // By the app's turn the others have had theirs, and the app may do only what was shown.
  [[nodiscard]] deploy::Request request_at_turn(std::size_t index, bool keeps_revision) const {
    const deploy::Prepared& shown = *plan_.plan_of(index);
    deploy::Request request = shown.request;
    const plan::RestOfStack& rest = shown.request.rest_of_stack;
    request.rest_of_stack = {.moving_in = rest.moving_in,
                             .objects = std::make_shared<plan::StackObjects>(plan::StackObjects{
                                 .definitions = rest.objects ? rest.objects->definitions : Objects()}),
                             .of_helmfile = rest.of_helmfile,
                             .staying_releases = shown.plan.settings.helm_releases};
    request.approval =
        approval_of(shown.plan, by_, keeps_revision && request.approval ? request.approval->revision : std::nullopt);
    return request;
  }

  bool run_app(std::size_t index, const deploy::Request& request, bool is_fresh) {
    const App& app = plan_.apps[index];
    AppOutcome& outcome = outcome_.apps[index];
    AppReporter reporter(app, progress_.out);
    outcome.state = State::failed;
    try {
      const std::shared_ptr<kube::Client> client = app.client();
      const deploy::Prepared& shown = *plan_.plan_of(index);
      deploy::Prepared prepared =
          is_fresh && Clock::now() < fresh_until_
              ? shown
              : deploy::plan_app(*client, request, state_with_kinds(*client, shown), reporter, &shown.rendered);
      prepared.request = request;
      const deploy::Report& report = outcome.reports.emplace_back(
          deploy::run_app(*client, std::move(prepared), unless_apps_have_joined, reporter, stop_.get_token()));
      append(outcome.errors, report.failures());
      if (!report.has_failed()) outcome.state = State::done;
    } catch (const Error& error) {
      append(outcome.errors, error.problems());
    }
    return outcome.state == State::done;
  }

  [[nodiscard]] std::size_t position_of(std::size_t connection) const {
    const auto has_it = [&](const StackRecord& each) { return is_among(connection, each.connections); };
    return static_cast<std::size_t>(std::ranges::find_if(plan_.records, has_it) - plan_.records.begin());
  }

  bool keep_copies(std::size_t index) {
    const App& app = plan_.apps[index];
    RecordRun& open_record = records_[position_of(app.connection)];
    const std::scoped_lock lock(open_record.mutex);
    try {
      for (const Diagnostic& each : open_record.keep_copies_of(app)) progress_.out(app, deploy::Warning{each});
      return true;
    } catch (const Error& error) {
      outcome_.apps[index] = {.state = State::failed, .errors = error.problems()};
      return false;
    }
  }

  // With a `prune_gate`, the app prunes late.
  bool take_turn(std::size_t index, const StagedRun::Gate& prune_gate) {
    const App& app = plan_.apps[index];
    AppOutcome& outcome = outcome_.apps[index];
    deploy::Request request = request_at_turn(index, /*keeps_revision=*/true);
    // Whatever the flags say, an app is gone before those that it needs are deleted.
    const bool must_wait = app.role == App::Role::deleted && !request.options.wait && !order().out_of(index).empty();
    request.options.wait = request.options.wait || must_wait;
    if (prune_gate) {
      request.prune_gate = prune_gate;
      request.rest_of_stack.going = plan_.plan_of(index)->request.rest_of_stack.going;
    }
    const bool succeeded = (app.role != App::Role::deleted || keep_copies(index)) &&
                           run_app(index, request, !follows_write_[index] && !must_wait);
    if (!succeeded && prune_gate && outcome.errors.empty() && !stop_.stop_requested())
      outcome.state = State::not_started;
    progress_.on_ended(app, outcome);
    return succeeded;
  }

  // Those that the apps of this target are in. A stage that is never reached gets none.
  [[nodiscard]] std::set<ObjectId> namespaces_for(const StackRecord& record, std::size_t connection) const {
    std::set<ObjectId> ids;
    for (const std::size_t index : record.apps) {
      const App& app = plan_.apps[index];
      if (app.role != App::Role::namespaces && (app.connection != connection || !app.is_selected)) continue;
      ids.insert(kinds::namespace_id(app.entry.app.ns));
      for (const Object& each : app.objects)
        ids.insert(each.is(kinds::name_space) ? each.id() : kinds::namespace_id(each.id().ns));
    }
    return ids;
  }

  bool make_namespaces(std::size_t own, const std::set<ObjectId>& wanted, RecordRun& open_record) {
    const deploy::Prepared& shown = *plan_.plan_of(own);
    const std::vector<plan::Step>& steps = shown.plan.steps;
    const std::set<ObjectId> earlier = open_record.made;
    open_record.made.insert(wanted.begin(), wanted.end());
    const auto is_due = [&](const plan::Step& step) {
      return step.writes() && !step.leaves() && wanted.contains(step.id()) && !earlier.contains(step.id());
    };
    if ((shown.app.record || open_record.is_made) && std::ranges::none_of(steps, is_due)) return true;
    open_record.let_go();
    deploy::Request request = request_at_turn(own, /*keeps_revision=*/false);
    Objects documents = shown.rendered.documents;
    std::erase_if(documents, [&](const Object& each) { return !open_record.made.contains(each.id()); });
    request.source = deploy::Documents{std::move(documents)};
    for (const plan::Step& step : steps) request.retained.insert(step.id());
    const bool is_whole =
        std::ranges::all_of(steps, [&](const plan::Step& step) { return !step.writes() || is_due(step); });
    return run_app(own, request, !std::exchange(open_record.is_made, true) && is_whole);
  }

  bool open(std::size_t connection) {
    const std::size_t position = position_of(connection);
    const StackRecord& record = plan_.records[position];
    if (!record.own_app || !plan_.plans[*record.own_app] ||
        (!plan_.writes(position) && !is_revision_due(plan_, position, connection)))
      return true;
    RecordRun& open_record = records_[position];
    const std::scoped_lock lock(open_record.mutex);
    if (!plan_.options.deletes() && !make_namespaces(*record.own_app, namespaces_for(record, connection), open_record))
      return false;
    try {
      open_record.open(connection);
    } catch (const Error& error) {
      append(open_record.errors, error.problems());
    }
    return open_record.is_held();
  }

  bool close(std::size_t position) {
    const StackRecord& record = plan_.records[position];
    RecordRun& open_record = records_[position];
    if (!record.own_app) return true;
    const std::size_t own = *record.own_app;
    const deploy::Prepared* shown = plan_.plan_of(own);
    const bool deletes = shown != nullptr && (shown->plan.options.goal == plan::Goal::delete_app ||
                                              std::ranges::any_of(shown->plan.steps, &plan::Step::leaves));
    open_record.is_cut_short = deletes && stop_.stop_requested();
    const bool goes_on =
        deletes && !open_record.is_cut_short && std::ranges::all_of(record.apps, [&](std::size_t each) {
          return each == own || outcome_.apps[each].state == State::done;
        });
    try {
      if (open_record.is_held()) {
        const bool is_as_planned = open_record.close(outcome_, /*ends_revisions=*/!goes_on, stop_.stop_requested());
        if (goes_on) is_as_planned ? remove_namespaces(own) : tell_what_waits(own);
      }
      open_record.end_revisions(outcome_, stop_.stop_requested());
    } catch (const Error& error) {
      append(open_record.errors, error.problems());
    }
    return true;
  }

  void tell_what_waits(std::size_t own) const {
    const plan::Plan& shown = plan_.plan_of(own)->plan;
    std::vector<std::string> staying;
    for (const plan::Step& step : shown.steps) {
      if (step.leaves()) staying.push_back(step.id().str());
    }
    if (shown.options.goal == plan::Goal::delete_app) staying.emplace_back("the stack's record");
    progress_.out(plan_.apps[own],
                  deploy::Warning{{.message = "this stays until the apps' last objects are gone: " + some_of(staying),
                                   .hint = "Run this again to finish."}});
  }

  void remove_namespaces(std::size_t own) {
    if (!run_app(own, request_at_turn(own, /*keeps_revision=*/false), false)) return;
    const App& app = plan_.apps[own];
    const deploy::Report& report = outcome_.apps[own].reports.back();
    for (std::size_t index = 0; index < report.plan.steps.size(); ++index) {
      const plan::Step& step = report.plan.steps[index];
      if (!step.deletes() || report.outcome.steps[index].action != plan::Action::orphan) continue;
      const std::string line =
          shell_line({"kubectl", "delete", "namespace", step.id().name}, plan_.connections[app.connection].flags);
      progress_.out(app, deploy::Warning{{.message = step.id().str() + " is no longer the stack's",
                                          .hint = "Once nothing in it is needed: " + line}});
    }
  }

  const Plan& plan_;
  plan::Approval::By by_;
  const Progress& progress_;
  Outcome outcome_;
  std::stop_source stop_;
  std::deque<RecordRun> records_;
  Clock::time_point fresh_until_;
  std::vector<bool> follows_write_;                                         // By node.
  std::vector<std::unique_ptr<StagedRun>> staged_runs_{plan_.apps.size()};  // By app.
};

}  // namespace

Outcome commit(const Plan& plan, plan::Approval::By by, const Progress& progress, const std::stop_token& stop) {
  return Commit(plan, by, progress).run(stop);
}

}  // namespace davit::stack
