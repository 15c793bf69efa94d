#include "apply/executor.hpp"

#include <fmt/core.h>

#include "apply/container_deletes.hpp"
#include "apply/diagnose.hpp"
#include "apply/hook_runs.hpp"
#include "apply/pod_failure_watcher.hpp"
#include "apply/stuck_watcher.hpp"
#include "apply/substep_runner.hpp"
#include "apply/writer.hpp"
#include "base/text.hpp"
#include "kinds/workloads.hpp"
#include "plan/hooks.hpp"

namespace davit::apply {
namespace {

using graph::Node;
using plan::Action;
using plan::Step;
using Kind = Event::Kind;

constexpr std::ptrdiff_t few_workloads = 8;
// A failure beyond these is likely more of the same.
constexpr std::size_t most_diagnoses = 20;
constexpr int usual_log_lines = 10;
constexpr int log_lines_of_test = 500;

bool has_pods_to_watch(const Step& step) {
  return step.wait && !step.leaves() && step.policy.examines_pods && kinds::is_workload(step.id());
}

graph::Nodes steps_in(const std::map<plan::PruneStage, graph::Nodes>& stages) {
  graph::Nodes all;
  for (const auto& [stage, nodes] : stages) append(all, nodes);
  return all;
}

class Execution {
 public:
  Execution(kube::Client& client, const plan::Plan& plan, const Discovery& discovery, const plan::Limits& limits,
            const Callbacks& callbacks)
      : client_(client),
        plan_(plan),
        discovery_(discovery),
        limits_(limits),
        callbacks_(callbacks),
        prune_stages_(plan.options.prunes_last && callbacks.prune_gate ? plan::prune_stages(plan)
                                                                       : decltype(prune_stages_)()),
        scheduler_(plan.order, limits.concurrency, steps_in(prune_stages_)),
        containers_(client, plan, discovery, std::bind_front(&Execution::remove_or_keep, this)),
        substeps_(client, {callbacks.gate, [this] { return halted_; }, std::bind_front(&Execution::on_substep, this)},
                  limits.wait_timeout),
        writer_(client, callbacks.gate, std::min(limits.wait_timeout, limits.apply_timeout)),
        scopes_(client, plan),
        waiter_(client, plan, scopes_, limits.wait_timeout,
                {[this](const Step& step, const std::string& detail) {
                   announced_[node_of(step)] = detail;
                   announce(node_of(step));
                 },
                 [this](const Step& step) { scheduler_.unblock_dependents(node_of(step)); },
                 [this](Node node) {
                   return scheduler_.state(node) == State::writing || scheduler_.state(node) == State::waiting;
                 }}),
        pod_failures_(client, scopes_, std::ranges::count_if(plan.steps, has_pods_to_watch) <= few_workloads,
                      [this](Node node) { announce(node); }),
        hooks_(plan),
        stuck_(client, discovery, [this](const Step& step, const Diagnostic& chain) {
          if (!is_among(scheduler_.state(node_of(step)), std::array{State::failed, State::settled}))
            report(node_of(step), Kind::stuck, chain.message, chain.hint);
        }) {
    for (const Step& step : plan.steps) outcome_.steps.push_back({.action = step.action()});
  }

  Outcome run(const std::optional<Made>& made) && {
    do {
      while (const std::optional<Node> last_hook = run_steps(made)) end_event(*last_hook);
    } while (start_next_prunes());
    kube::Batch batch(client_);
    const int log_lines = plan_.hook_phase == plan::HookPhase::test ? log_lines_of_test : usual_log_lines;
    for (const auto& [index, node, last_seen] : to_diagnose_) {
      if (!last_seen.terminating()) diagnose(batch, plan_.steps[node], last_seen, log_lines, outcome_.failures[index]);
    }
    batch.wait();
    for (const auto& [index, node, last_seen] : to_diagnose_) {
      if (last_seen.terminating()) diagnose_deletion(client_, discovery_, last_seen, outcome_.failures[index]);
    }
    // Hooks are deleted last, since a failed hook's pods are what tells why.
    delete_hooks(hooks_.take_at_end_of_run(outcome_));
    return std::move(outcome_);
  }

 private:
  [[nodiscard]] Node node_of(const Step& step) const { return static_cast<Node>(&step - plan_.steps.data()); }

  void run_until(const std::function<bool()>& is_done) {
    client_.loop().run_until([&] {
      callbacks_.on_tick();
      if (halted_ || callbacks_.gate() == kube::WriteGate::never) {
        scheduler_.halt();
        waiter_.stop_all();
      }
      stuck_.look(waiter_);
      return is_done();
    });
  }

  // Until no step is left, or the hooks of an event have all succeeded. Then it returns the last of them, which is not
  // settled yet.
  std::optional<Node> run_steps(const std::optional<Made>& made) {
    run_until([&] {
      while (const auto node = halted_ ? std::nullopt : scheduler_.start_next()) {
        made && made->step == *node ? applied(*node, {Action::create, made->object}) : start(*node);
      }
      containers_.look_if_due(scheduler_.writing() == 0 && scheduler_.waiting() == containers_.waiting());
      give_up_on_failing();
      waiter_.drop_idle_informers();
      return scheduler_.finished() || !last_hooks_.empty();
    });
    return last_hooks_.empty() ? std::nullopt : std::optional(last_hooks_.extract(last_hooks_.begin()).value());
  }

  bool start_next_prunes() {
    if (prune_stages_.empty() || !outcome_.failures.empty()) return false;
    const auto stage = prune_stages_.extract(prune_stages_.begin());
    kube::WriteGate gate = kube::WriteGate::later;
    run_until([&] {
      gate = callbacks_.gate() == kube::WriteGate::never ? kube::WriteGate::never : callbacks_.prune_gate(stage.key());
      return gate != kube::WriteGate::later;
    });
    if (gate == kube::WriteGate::never) return false;
    for (const Node node : stage.mapped()) scheduler_.release(node);
    return true;
  }

  void end_event(Node last_hook) {
    const plan::Hook& hook = *plan_.steps[last_hook].running_hook();
    callbacks_.on_hooks_ended(*hook.events.begin());
    delete_hooks(hooks_.take_at_end_of(hook.when()));
    mark_settled(last_hook);
  }

  // While anything else is under way, it may be what their pods lack.
  void give_up_on_failing() {
    std::vector<Node> failing = pod_failures_.failing();
    // Pods from before a deploy may be what it, or the user, has just repaired.
    std::erase_if(failing, [this](Node node) { return !plan_.steps[node].writes() && !limits_.only_waits; });
    if (!limits_.fail_early || scheduler_.writing() > 0 || failing.size() < scheduler_.waiting()) return;
    for (const Node node : failing) waiter_.give_up(plan_.steps[node], "its pods cannot start");
  }

  // Only a delete of the app has to see them gone.
  void delete_hooks(const std::vector<HookRuns::Made>& hooks) {
    std::size_t open = hooks.size();
    for (const HookRuns::Made& hook : hooks) {
      const Step& step = plan_.steps[hook.step];
      const auto ended = [this, &open, node = hook.step](bool gone, const std::string& trouble) {
        outcome_.steps[node].hook_is_gone = gone;
        if (!trouble.empty()) report(node, Kind::warning, "cannot delete this hook: " + trouble);
        --open;
      };
      const bool with_pods = step.goes_with_app && kinds::is_workload(step.id());
      writer_.remove(step, hook.object, with_pods, [this, &step, ended](const Written& written) {
        if (written.error || written.gone || !step.goes_with_app) {
          ended(written.gone, written.error.is(Reason::withheld) ? "" : written.error.message);
          return;
        }
        waiter_.until_gone(step, written.object, [ended](const WaitResult& waited) {
          const bool gone = waited.kind == WaitResult::Kind::done;
          ended(gone, gone ? "" : waited.detail);
        });
      });
    }
    if (open > 0) run_until([&] { return open == 0; });
  }

  void start(Node node) {
    const Step& step = plan_.steps[node];
    outcome_.steps[node].state = State::writing;
    report(node, Kind::started);
    if (!step.upgrade.substeps.empty()) scheduler_.pause(node);
    substeps_.run_before(step, [this, node](const ApiError& error, const std::optional<Object>& remade) {
      if (error && !accept(node, {.error = error})) return;
      if (remade) remade_.emplace(node, *remade);
      std::visit([this, node](const auto& operation) { start(node, operation); }, plan_.steps[node].operation);
    });
  }

  void on_substep(const Step& step, SubstepRunner::Progress progress, const std::string& text) {
    using enum SubstepRunner::Progress;
    // The wait for the step's object has more to say.
    if (progress == waiting && announced_.contains(node_of(step))) return;
    report(node_of(step), progress == done ? Kind::substep : (progress == waiting ? Kind::waiting : Kind::warning),
           text);
  }

  // The step's object in the cluster, as far as it is known; else its manifest.
  [[nodiscard]] const Object& present(Node node) const {
    const Step& step = plan_.steps[node];
    if (remade_.contains(node)) return remade_.at(node);
    return step.live && !step.leaves() ? *step.live : step.object;
  }

  void start(Node node, const plan::NoOp& /*nothing*/) { await_ready(node, present(node)); }
  void start(Node node, const plan::RunHook& run) {
    const HookRuns::Made* earlier = hooks_.find(plan_.steps[node].id());
    if (earlier == nullptr) {
      start(node, run.apply);
    } else {
      earlier->is_deleted ? apply_after(node, earlier->object) : replace(node, earlier->object);
    }
  }
  void start(Node node, const plan::Orphan& /*orphan*/) { orphan(node, plan_.steps[node].note); }
  void start(Node node, const plan::Delete& /*delete*/) {
    const Object& object = plan_.steps[node].object;
    if (plan_.options.delete_foreign || (!object.is(kinds::name_space) && !object.is(kinds::crd))) {
      remove(node);
    } else if (object.is(kinds::crd)) {
      containers_.look_now({node});
    } else {
      scheduler_.pause(node);
      containers_.look_soon(node);
    }
  }

  void start(Node node, const plan::Apply& write) {
    const Step& step = plan_.steps[node];
    if (write.action == Action::create && step.live) {
      apply_after(node, *step.live);
    } else if (step.starts_anew() && step.live) {
      replace(node, *step.live);
    } else {
      apply(node);
    }
  }

  void start(Node node, const plan::Await& /*await*/) {
    const auto found = [this, node](const WaitResult& waited) { applied(node, {Action::await, waited.last_seen}); };
    scheduler_.pause(node);
    waiter_.until_exists(plan_.steps[node], limits_.apply_timeout, then(node, "not there", found));
  }

  void replace(Node node, const Object& old) {
    writer_.remove(plan_.steps[node], old, /*foreground=*/true, [this, node](const Written& written) {
      if (accept(node, written)) apply_after(node, written.object);
    });
  }

  void apply_after(Node node, const Object& old) {
    waiter_.until_gone(plan_.steps[node], old,
                       then(node, "the old one is not gone", [this, node](const WaitResult&) { apply(node); }));
  }

  void apply(Node node) {
    const Step& step = plan_.steps[node];
    const auto write = [this, node](bool /*watched*/) {
      const Step& own = plan_.steps[node];
      const bool exists = own.live && own.action() != Action::create && !own.starts_anew();
      writer_.apply(own, exists ? &present(node) : nullptr,
                    [this, node](const Written& written) { applied(node, written); });
    };
    if (step.wait && kinds::deletes_itself(step.object)) {
      waiter_.watch_object(step, write);
    } else {
      write(false);
    }
  }

  void applied(Node node, const Written& written) {
    if (!accept(node, written)) return;
    const Step& step = plan_.steps[node];
    if (written.action != Action::await) outcome_.steps[node].entry = plan::entry_for(step, written.object);
    if (step.running_hook() != nullptr) hooks_.made(node, written.object);

    if (written.object.terminating()) {
      fail(node, "someone is deleting it", "Run this again once it is gone.");
    } else {
      await_ready(node, written.object);
    }
  }

  void await_ready(Node node, const Object& known) {
    // Stuck pods are deleted beside the wait, which alone tells whether the step succeeds.
    substeps_.run_after(plan_.steps[node], [this, node](const ApiError& error, const std::optional<Object>&) {
      if (!plan_.steps[node].wait) {
        if (!error || accept(node, {.error = error})) settle(node);
      } else if (error && !error.is(Reason::withheld)) {
        report(node, Kind::warning, error.message);
      }
    });
    if (!plan_.steps[node].wait) return;
    scheduler_.written(node);
    if (has_pods_to_watch(plan_.steps[node])) pod_failures_.watch(node, known, remade_.contains(node));
    waiter_.until_ready(plan_.steps[node], known, then(node, "not ready", [this, node](const WaitResult& waited) {
                          if (!waited.at_once && waited.kind == WaitResult::Kind::done)
                            report(node, Kind::ready, waited.detail);
                          settle(node);
                        }));
  }

  void remove_or_keep(Node node, const std::string& reason_to_keep) {
    if (!reason_to_keep.empty()) report(node, Kind::warning, "kept, because " + reason_to_keep);
    reason_to_keep.empty() ? remove(node) : orphan(node, "");
  }

  void remove(Node node) {
    const Step& step = plan_.steps[node];
    const auto write = [this, node](bool foreground, bool await_pods) {
      writer_.remove(plan_.steps[node], present(node), foreground,
                     [this, node, await_pods](const Written& written) { removed(node, written, await_pods); });
    };
    if (remade_.contains(node)) {
      write(step.wait, false);  // The plan does not know its pods' new owner.
    } else if (step.wait && step.policy.examines_pods && kinds::is_workload(step.id()) && !step.object.is(kinds::pod)) {
      // Where pods cannot be listed, the server is asked to keep the workload until they are gone.
      waiter_.watch_pods(step, [write](bool watched) { write(!watched, watched); });
    } else {
      write(false, false);
    }
  }

  void removed(Node node, const Written& written, bool await_pods) {
    if (!accept(node, written)) return;
    const Step& step = plan_.steps[node];
    scheduler_.written(node);
    const auto all_gone = [this, node](const WaitResult&) {
      bool& lingers = outcome_.steps[node].lingers;
      if (plan_.steps[node].wait && (std::exchange(lingers, false) || announced_.contains(node))) {
        report(node, Kind::gone);
      }
      settle(node);
    };
    const auto object_gone = [this, node, await_pods, all_gone](const WaitResult& waited) {
      await_pods ? waiter_.until_pods_gone(plan_.steps[node], then(node, "not gone", all_gone)) : all_gone(waited);
    };
    if (written.gone || !step.wait) {
      object_gone({});
    } else {
      waiter_.until_gone(step, written.object, then(node, "not gone", object_gone));
    }
  }

  void orphan(Node node, const std::string& why) {
    writer_.orphan(plan_.steps[node], present(node).uid(), [this, node, why](const Written& written) {
      if (accept(node, written, why)) settle(node);
    });
  }

  // Reports a write, and returns whether the step goes on.
  bool accept(Node node, const Written& written, const std::string& detail = {}) {
    if (written.error.is(Reason::withheld)) {
      outcome_.steps[node].state = State::blocked;
      scheduler_.failed(node);
    } else if (written.error) {
      halted_ = halted_ || limits_.halt_on_failed_write;
      outcome_.would_recur = outcome_.would_recur || !written.error.may_pass();
      fail(node, written.error.message, written.error.hint);
    } else {
      outcome_.steps[node] = {State::waiting, written.action, written.action == Action::remove && !written.gone};
      report(node, Kind::written, detail);
    }
    return !written.error;
  }

  Waiter::Done then(Node node, const char* still, Waiter::Done next) {
    return [this, node, still, next = std::move(next)](const WaitResult& waited) {
      switch (waited.kind) {
        case WaitResult::Kind::doubtful: report(node, Kind::warning, waited.detail, waited.hint); [[fallthrough]];
        case WaitResult::Kind::done: next(waited); return;
        case WaitResult::Kind::stopped: scheduler_.failed(node); return;
        case WaitResult::Kind::failed:
          outcome_.would_recur = true;
          fail(node, waited.detail);
          break;
        case WaitResult::Kind::timed_out:
          hooks_.leave(plan_.steps[node].id());
          fail(node, fmt::format("{} after {}: {}", still, format_duration(waited.timeout), waited.detail));
          break;
      }
      halted_ = halted_ || limits_.halt_on_failed_wait;
      if (to_diagnose_.size() < most_diagnoses) {
        to_diagnose_.emplace_back(outcome_.failures.size() - 1, node, waited.last_seen);
      }
    };
  }

  void settle(Node node) {
    pod_failures_.forget(node);
    if (hooks_.succeeded(node)) {
      last_hooks_.insert(node);
    } else {
      mark_settled(node);
    }
  }

  void mark_settled(Node node) {
    outcome_.steps[node].state = State::settled;
    scheduler_.settled(node);
    stop_looking(node);
    report(node, Kind::settled);
  }

  void fail(Node node, const std::string& message, const std::string& hint = {}) {
    outcome_.steps[node].state = State::failed;
    const Step& step = plan_.steps[node];
    outcome_.failures.push_back(step.object.problem(message, hint));
    // One test that fails does not keep the others from running.
    const bool is_test = plan_.hook_phase == plan::HookPhase::test && plan::runs_once(step.id());
    is_test ? scheduler_.settled(node) : scheduler_.failed(node);
    stop_looking(node);
    report(node, Kind::failed, message);
  }

  void stop_looking(Node node) {
    waiter_.forget(plan_.steps[node]);
    substeps_.cancel(plan_.steps[node]);
    pod_failures_.forget(node);
  }

  // What is wrong with the pods comes first, where a narrow terminal does not cut it off.
  void announce(Node node) {
    report(node, Kind::waiting, join_filled({pod_failures_.trouble(node), announced_[node]}, "; "));
  }

  void report(Node node, Kind kind, std::string detail = {}, std::string hint = {}) {
    callbacks_.on_event({kind, outcome_.steps[node].action, plan_.steps[node].id(), std::move(detail),
                         outcome_.steps[node].lingers, node, std::move(hint)});
  }

  kube::Client& client_;
  const plan::Plan& plan_;
  const Discovery& discovery_;
  const plan::Limits& limits_;
  const Callbacks& callbacks_;
  std::map<plan::PruneStage, graph::Nodes> prune_stages_;  // Those that have not started.
  Scheduler scheduler_;
  ContainerDeletes containers_;
  SubstepRunner substeps_;
  Writer writer_;
  WatchScopes scopes_;
  Waiter waiter_;
  PodFailureWatcher pod_failures_;
  HookRuns hooks_;
  StuckWatcher stuck_;
  Outcome outcome_;
  bool halted_ = false;
  std::map<Node, Object> remade_;          // The workloads that substeps have made anew.
  std::set<Node> last_hooks_;              // Of events that are over.
  std::map<Node, std::string> announced_;  // What each step was last said to wait for.
  std::vector<std::tuple<std::size_t, Node, Object>> to_diagnose_;
};

}  // namespace

Outcome execute(kube::Client& client, const plan::Plan& plan, const Discovery& discovery, const plan::Limits& limits,
                const Callbacks& callbacks, const std::optional<Made>& made) {
  return Execution(client, plan, discovery, limits, callbacks).run(made);
}

}  // namespace davit::apply
