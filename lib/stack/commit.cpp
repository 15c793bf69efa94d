#include "stack/commit.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "deploy/chart.hpp"
#include "deploy/rollback.hpp"
#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "stack/held_record.hpp"

namespace davit::stack {
namespace {

using State = AppOutcome::State;
using Clock = std::chrono::steady_clock;

// For so long, a plan that nothing has written before is as good as a new one.
constexpr std::chrono::seconds freshness{10};
// Discovery may lag behind a CRD that is established.
constexpr std::chrono::seconds discovery_lag{10};

// Whoever approved `approved` has approved `now`: it may do less, and keep what it was to delete.
void require_covered(const plan::Plan& approved, const plan::Plan& now) {
  std::set<std::pair<ObjectId, plan::Action>> allowed;
  for (const plan::Step& step : approved.steps) {
    allowed.emplace(step.id(), step.action());
    if (step.deletes()) allowed.emplace(step.id(), plan::Action::orphan);
    if (step.action() == plan::Action::create && kinds::is_cluster_default(step.object))
      allowed.emplace(step.id(), plan::Action::adopt);
  }
  const bool had_hooks =
      std::ranges::any_of(approved.steps, [](const plan::Step& step) { return step.running_hook() != nullptr; });
  std::vector<std::string> others;
  for (const plan::Step& step : now.steps) {
    // A hook's name may be random.
    if (!step.writes() || allowed.contains({step.id(), step.action()}) || (had_hooks && step.running_hook() != nullptr))
      continue;
    others.push_back(fmt::format("{} {}", plan::name_of(step.action()), step.id().str(now.options.implied_ns())));
  }
  if (!others.empty())
    throw Error("at its turn, its plan has more than the one that was shown: " + some_of(others, 10),
                "Run this again to see the new one.");
}

void await_kinds(kube::Client& client, deploy::Run& run, const Objects& coming) {
  Discovery defined;
  kinds::add_defined_kinds(defined, coming);
  for (const Clock::time_point deadline = Clock::now() + discovery_lag;;) {
    run.read_app_again(client);
    if (std::ranges::includes(run.app.discovery.api_versions(), defined.api_versions()) || Clock::now() > deadline)
      return;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

class Commit {
 public:
  Commit(Plan& plan, bool was_asked, const Progress& progress)
      : plan_(plan),
        progress_(progress),
        outcome_{std::vector<AppOutcome>(plan.apps.size())},
        records_(plan.records.size()),
        fresh_until_(was_asked ? Clock::time_point() : Clock::now() + freshness),
        follows_write_(plan.order.size()) {
    for (const graph::Node node : plan.order.sorted()) {
      const bool writes = node < plan.apps.size() && plan.apps[node].writes_objects();
      for (const std::size_t edge : plan.order.out_of(node)) {
        if (writes || follows_write_[node]) follows_write_[plan.order.edges()[edge].to] = true;
      }
    }
  }

  Outcome run(const std::stop_token& stop) && {
    const auto goes_on = [&] {
      progress_.on_tick();
      if (stop.stop_requested()) stop_.request_stop();
      return !stop_.stop_requested();
    };
    run_in_order(plan_.order, plan_.options.parallel, [this](graph::Node node) { return take_step(node); }, goes_on);
    run_in_order(
        graph::Dag(records_.size()), plan_.options.parallel, [this](graph::Node index) { return close(index); },
        [&] {
          goes_on();
          return true;
        });
    for (OpenRecord& each : records_) append(outcome_.errors, std::move(each.errors));
    return std::move(outcome_);
  }

 private:
  struct OpenRecord {
    std::mutex mutex;
    std::optional<HeldRecord> held;
    std::set<ObjectId> made;
    bool is_made = false;
    Diagnostics errors;
  };

  bool take_step(graph::Node node) {
    const auto& [kind, index] = plan_.steps[node];
    if (kind == Step::Kind::target) return open(plan_.connections[index], index);
    App& app = plan_.apps[index];
    if (app.role == App::Role::namespaces) return true;
    if (!app.prepared) outcome_.apps[index].state = State::done;
    if (!app.prepared || !app.run) return true;
    const bool succeeded = attempt(index, [&](kube::Client& client) {
      kind == Step::Kind::app ? run_app(index, *app.run, client) : prune_late(index, client);
    });
    progress_.on_ended(app, outcome_.apps[index]);
    return succeeded;
  }

  bool attempt(std::size_t index, const std::function<void(kube::Client&)>& work) {
    AppOutcome& outcome = outcome_.apps[index];
    try {
      work(*plan_.client_of(plan_.apps[index]));
    } catch (const Error& error) {
      append(outcome.errors, error.problems());
    }
    const bool is_complete = outcome.errors.empty() && (outcome.runs.empty() || outcome.runs.back().outcome.complete());
    outcome.state = is_complete ? State::done : State::failed;
    return is_complete;
  }

  const deploy::Result& finish(std::size_t index, deploy::Run& run, bool is_fresh, kube::Client& client) {
    const App& app = plan_.apps[index];
    AppReporter reporter(app, progress_.out);
    // By now the others have had their turn.
    run.request.rest_of_stack = {.moving_in = run.request.rest_of_stack.moving_in};
    if (run.request.expected) run.request.expected->checks_writes = false;
    const auto confirm = [&](const plan::Plan& now) {
      if (app.prepared) require_covered(app.prepared->plan, now);
      if (app.role == App::Role::namespaces && now.options.goal == plan::Goal::delete_app &&
          !now.settings.members.empty())
        throw Error("another run has added apps to the stack meanwhile", "Run this again.");
      return false;
    };
    AppOutcome& outcome = outcome_.apps[index];
    const deploy::Result& result = outcome.runs.emplace_back(
        run.finish(client, is_fresh ? app.prepared : std::nullopt, confirm, reporter, stop_.get_token()));
    append(outcome.errors, result.stopped_by);
    append(outcome.errors, result.outcome.failures);
    return result;
  }

  void run_app(std::size_t index, deploy::Run& run, kube::Client& client) {
    const App& app = plan_.apps[index];
    deploy::Request& request = run.request;
    // Whatever the flags say, an app is gone before those that it needs are deleted.
    const bool must_wait =
        app.role == App::Role::deleted && !request.options.wait && !plan_.order.out_of(index).empty();
    request.options.wait = request.options.wait || must_wait;
    request.retained.insert(app.late_prunes.begin(), app.late_prunes.end());
    const bool is_fresh = Clock::now() < fresh_until_ && !follows_write_[index] && app.late_prunes.empty() &&
                          !must_wait && !app.request.findings.has(plan::Code::lookup);
    if (!is_fresh) await_kinds(client, run, request.rest_of_stack.coming);
    if (!is_fresh && request.to_render &&
        (request.to_render->chart->traits.uses_lookup || app.request.findings.has(plan::Code::lookup))) {
      request.to_render->coming_apis.clear();
      run.render_again();
    }
    const deploy::Result& result = finish(index, run, is_fresh, client);
    if (result.outcome.complete() && result.request.to_render && result.plan.writes())
      outcome_.apps[index].chart_notes = deploy::notes_of(client, *result.request.to_render);
    if (!result.outcome.failures.empty() && app.role == App::Role::deployed && !stop_.stop_requested())
      recover(index, result, client);
  }

  void recover(std::size_t index, const deploy::Result& failed, kube::Client& client) {
    const App& app = plan_.apps[index];
    AppReporter reporter(app, progress_.out);
    const auto run = [&](deploy::Request request) {
      request.rest_of_stack = {};
      return deploy::run(
          client, std::move(request), observe::load_app_state(client, app.entry.app),
          [](const plan::Plan&) { return false; }, reporter, stop_.get_token());
    };
    try {
      std::optional<deploy::Request> hooks = deploy::failure_hooks_of(failed);
      for (const Diagnostic& each : hooks ? run(std::move(*hooks)).outcome.failures : Diagnostics{})
        progress_.out.on(app, deploy::Warning{each});
    } catch (const Error& error) {
      for (const Diagnostic& each : error.problems()) progress_.out.on(app, deploy::Warning{each});
    }
    std::optional<deploy::Undo> back = app.rolls_back ? deploy::undo(client, failed, reporter) : std::nullopt;
    if (!back) return;
    AppOutcome& outcome = outcome_.apps[index];
    outcome.rolled_back_to = back->revision;
    append(outcome.errors, outcome.rollback.emplace(run(std::move(back->request))).outcome.failures);
  }

  void prune_late(std::size_t index, kube::Client& client) {
    deploy::Request request = outcome_.apps[index].runs.back().request;
    request.to_render.reset();
    request.expected.reset();
    request.retained.clear();
    request.options.runs_hooks = false;
    request.continues_revision = outcome_.apps[index].runs.back().writes_record();
    deploy::Run run(std::move(request), observe::load_app_state(client, plan_.apps[index].entry.app));
    finish(index, run, false, client);
  }

  // Those that the apps of this target are in. A stage that is never reached gets none.
  [[nodiscard]] std::set<ObjectId> namespaces_for(const StackRecord& record, std::size_t connection) const {
    std::set<ObjectId> ids;
    for (const std::size_t index : record.apps) {
      const App& app = plan_.apps[index];
      if (app.role != App::Role::namespaces && (app.connection != connection || !app.is_selected)) continue;
      ids.insert(kinds::namespace_id(app.entry.app.ns));
      for (const Object& each : app.role == App::Role::namespaces ? Objects() : app.request.documents) {
        if (each.is(kinds::name_space)) ids.insert(kinds::namespace_id(each.id().name));
      }
      for (const Object& each : app.objects) ids.insert(kinds::namespace_id(each.id().ns));
    }
    return ids;
  }

  bool make_namespaces(std::size_t own_index, const StackRecord& record, std::size_t connection,
                       OpenRecord& open_record) {
    App& own = plan_.apps[own_index];
    if (!own.prepared || !own.run || plan_.options.deletes()) return true;
    const std::set<ObjectId> earlier = open_record.made;
    open_record.made.merge(namespaces_for(record, connection));
    const std::vector<plan::Step>& steps = own.prepared->plan.steps;
    const auto is_due = [&](const plan::Step& step) {
      return step.writes() && !step.leaves() && open_record.made.contains(step.id()) && !earlier.contains(step.id());
    };
    const bool lacks_record = !own.prepared->app.record && !open_record.is_made;
    if (!lacks_record && std::ranges::none_of(steps, is_due)) return true;
    if (open_record.held) open_record.held->unlock([](state::Record&) {});
    open_record.held.reset();
    deploy::Request request = own.run->request;
    request.expected.reset();
    std::erase_if(request.documents, [&](const Object& each) { return !open_record.made.contains(each.id()); });
    for (const plan::Step& step : steps) request.retained.insert(step.id());
    const bool is_whole =
        std::ranges::all_of(steps, [&](const plan::Step& step) { return !step.writes() || is_due(step); });
    const bool is_fresh = is_whole && !open_record.is_made && Clock::now() < fresh_until_;
    open_record.is_made = true;
    return attempt(own_index, [&](kube::Client& client) {
      deploy::Run run(std::move(request), own.prepared->app);
      run.dead_lock = own.run->dead_lock;
      if (!is_fresh) run.read_app_again(client);
      finish(own_index, run, is_fresh, client);
    });
  }

  bool open(const Connection& connection, std::size_t index) {
    const StackRecord& record = plan_.records[connection.record];
    if (!record.own_app || !plan_.writes(record)) return true;
    const App& own = plan_.apps[*record.own_app];
    if (!own.prepared || !own.run) return true;
    OpenRecord& open_record = records_[connection.record];
    const std::scoped_lock lock(open_record.mutex);
    if (!make_namespaces(*record.own_app, record, index, open_record)) return false;
    plan::Members coming;
    for (const std::size_t each : record.apps) {
      const App& app = plan_.apps[each];
      if (app.is_selected && app.role == App::Role::deployed)
        coming[app.entry.app.str()] = record.members.at(app.entry.app.str());
    }
    try {
      if (!open_record.held) {
        open_record.held.emplace(connection.clients->take(), own.entry.app, own.run->request.limits.lock_timeout,
                                 own.run->dead_lock, coming, [this] { stop_.request_stop(); });
      }
    } catch (const Error& error) {
      append(open_record.errors, error.problems());
    }
    return open_record.held.has_value();
  }

  [[nodiscard]] bool is_done(std::size_t index) const {
    const App& app = plan_.apps[index];
    const AppOutcome& outcome = outcome_.apps[index];
    return outcome.state == State::done && (app.late_prunes.empty() || outcome.runs.size() > 1);
  }

  void strike_off_moved(const App& app, state::Record& stored) const {
    for (const auto& [id, taker] : app.moves) {
      if (plan_.apps[taker].is_selected && outcome_.apps[taker].state == State::done) stored.inventory.erase(id);
    }
  }

  // An app that had its turn before the other still lists what has moved.
  void finish_moves(App& app) const {
    state::Record listed{.inventory = app.record()->inventory};
    strike_off_moved(app, listed);
    if (listed.inventory.size() == app.record()->inventory.size()) return;
    const std::shared_ptr<kube::Client> client = plan_.client_of(app);
    state::Lock lock(*client);
    state::Record stored = state::lock_record(*client, lock, app.entry.app, plan_.options.base.limits.lock_timeout);
    strike_off_moved(app, stored);
    if (const ApiError error = lock.unlock(stored)) throw kube::error_from(error, "save the app's record");
  }

  void narrow(const StackRecord& record, state::Record& stored) const {
    for (const std::size_t index : record.apps) {
      const App& app = plan_.apps[index];
      const std::string name = app.entry.app.str();
      if (app.role == App::Role::namespaces) strike_off_moved(app, stored);
      if (!app.is_selected || app.role == App::Role::namespaces || !is_done(index)) continue;
      if (app.role == App::Role::deployed) stored.settings.members[name] = record.members.at(name);
      // Its record stays for as long as its objects are not seen to be gone.
      const std::vector<deploy::Result>& runs = outcome_.apps[index].runs;
      const bool lingers = !runs.empty() && !runs.back().plan.options.wait && runs.back().plan.writes();
      if (app.role == App::Role::deleted && !lingers) stored.settings.members.erase(name);
    }
  }

  bool close(std::size_t index) {
    const StackRecord& record = plan_.records[index];
    OpenRecord& open_record = records_[index];
    if (!record.own_app || !open_record.held) return true;
    bool is_unfinished = false;
    try {
      for (const std::size_t each : record.apps) {
        if (plan_.apps[each].role == App::Role::deployed && !plan_.apps[each].moves.empty())
          finish_moves(plan_.apps[each]);
      }
    } catch (const Error& error) {
      append(open_record.errors, error.problems());
    }
    const ApiError error = open_record.held->unlock([&](state::Record& stored) {
      narrow(record, stored);
      is_unfinished = stored.settings.members != record.members;
    });
    if (error)
      open_record.errors.push_back({.message = "cannot save the stack's record: " + error.message,
                                    .hint = "Nothing is lost by that; run this again."});
    App& own = plan_.apps[*record.own_app];
    if (!own.prepared || !own.run || error || is_unfinished || stop_.stop_requested()) return true;
    const bool all_done =
        std::ranges::all_of(record.apps, [&](std::size_t each) { return each == record.own_app || is_done(each); });
    const bool deletes = own.prepared->plan.options.goal == plan::Goal::delete_app ||
                         std::ranges::any_of(own.prepared->plan.steps, &plan::Step::leaves);
    if (!all_done || !deletes) return true;
    return attempt(*record.own_app, [&](kube::Client& client) {
      own.run->request.expected.reset();
      own.run->read_app_again(client);
      finish(*record.own_app, *own.run, false, client);
    });
  }

  Plan& plan_;
  const Progress& progress_;
  Outcome outcome_;
  std::stop_source stop_;
  std::vector<OpenRecord> records_;
  Clock::time_point fresh_until_;
  std::vector<bool> follows_write_;  // By node.
};

}  // namespace

Outcome commit(Plan& plan, bool was_asked, const Progress& progress, const std::stop_token& stop) {
  return Commit(plan, was_asked, progress).run(stop);
}

}  // namespace davit::stack
