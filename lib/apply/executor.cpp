#include "apply/executor.hpp"

#include <fmt/core.h>

#include "apply/diagnose.hpp"
#include "apply/pod_failure_watcher.hpp"
#include "apply/waiter.hpp"
#include "apply/writer.hpp"
#include "kinds/workloads.hpp"
#include "observe/contents.hpp"
#include "plan/foreign_objects.hpp"

namespace davit::apply {
namespace {

using graph::Node;
using plan::Action;
using plan::Step;
using Kind = Event::Kind;

constexpr std::ptrdiff_t few_workloads = 8;
// A failure beyond these is likely more of the same.
constexpr std::size_t most_diagnoses = 20;

bool has_pods_to_watch(const Step& step) {
  return step.wait && !step.leaves() && step.policy.examines_pods && kinds::is_workload(step.id());
}

class Execution {
 public:
  Execution(kube::Client& client, const plan::Plan& plan, const Discovery& discovery, const Limits& limits,
            const Callbacks& callbacks)
      : client_(client),
        plan_(plan),
        discovery_(discovery),
        limits_(limits),
        callbacks_(callbacks),
        scheduler_(plan.order, limits.concurrency),
        foreign_objects_(plan.steps, plan.app_id, discovery),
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
                      [this](Node node) { announce(node); }) {
    for (const Step& step : plan.steps) outcome_.steps.push_back({.action = step.action()});
  }

  Outcome run(const std::optional<Made>& made) && {
    client_.loop().run_until([&] {
      callbacks_.on_tick();
      if (halted_ || callbacks_.gate() == kube::WriteGate::never) {
        scheduler_.halt();
        waiter_.stop_all();
      }
      while (const auto node = halted_ ? std::nullopt : scheduler_.start_next()) {
        made && made->step == *node ? applied(*node, {Action::create, made->object}) : start(*node);
      }
      give_up_on_failing();
      waiter_.drop_idle_informers();
      return scheduler_.finished();
    });

    kube::Batch batch(client_);
    for (const auto& [index, node, last_seen] : to_diagnose_) {
      diagnose(batch, plan_.steps[node], last_seen, outcome_.failures[index]);
    }
    batch.wait();
    delete_hooks();
    return std::move(outcome_);
  }

 private:
  [[nodiscard]] Node node_of(const Step& step) const { return static_cast<Node>(&step - plan_.steps.data()); }

  // While anything else is under way, it may be what their pods lack.
  void give_up_on_failing() {
    std::vector<Node> failing = pod_failures_.failing();
    // Pods from before a deploy may be what it, or the user, has just repaired.
    std::erase_if(failing, [this](Node node) { return !plan_.steps[node].writes() && !limits_.only_waits; });
    if (!limits_.fail_early || scheduler_.writing() > 0 || failing.size() < scheduler_.waiting()) return;
    for (const Node node : failing) waiter_.give_up(plan_.steps[node], "its pods cannot start");
  }

  // Hooks that ask to be deleted. It comes last, since a failed one's pods are what tells why.
  void delete_hooks() {
    kube::Batch batch(client_);
    for (const auto& [node, live] : hooks_) {
      const Step& step = plan_.steps[node];
      const State state = outcome_.steps[node].state;
      const auto& hook = std::get<plan::RunHook>(step.operation);
      const bool goes =
          (state == State::settled && hook.deleted_on_success) || (state == State::failed && hook.deleted_on_failure);
      if (!goes) continue;
      writer_.remove(step, live, false, batch.expect([this, which = node](const Written& written) {
        if (written.error && !written.error.is(Reason::withheld)) {
          report(which, Kind::warning, "cannot delete this hook: " + written.error.message);
        }
      }));
    }
    batch.wait();
  }

  void start(Node node) {
    const Step& step = plan_.steps[node];
    outcome_.steps[node].state = State::writing;
    report(node, Kind::started);
    std::visit([this, node](const auto& operation) { start(node, operation); }, step.operation);
  }

  void start(Node node, const plan::NoOp& /*nothing*/) {
    await_ready(node, plan_.steps[node].live.value_or(plan_.steps[node].object));
  }
  void start(Node node, const plan::RunHook& hook) { start(node, hook.apply); }
  void start(Node node, const plan::Orphan& /*orphan*/) { orphan(node, plan_.steps[node].note); }
  void start(Node node, const plan::Delete& /*delete*/) {
    const Object& object = plan_.steps[node].object;
    const bool holds_others = object.is(kinds::name_space) || object.is(kinds::crd);
    holds_others && !plan_.options.delete_foreign ? remove_unless_needed(node) : remove(node);
  }

  void start(Node node, const plan::Apply& write) {
    const Step& step = plan_.steps[node];
    if (write.action == Action::create && step.live) {
      apply_after(node, *step.live);
    } else if (write.action == Action::replace && step.live) {
      writer_.remove(step, *step.live, /*foreground=*/true, [this, node](const Written& written) {
        if (accept(node, written)) apply_after(node, written.object);
      });
    } else {
      apply(node);
    }
  }

  void start(Node node, const plan::Await& /*await*/) {
    const auto found = [this, node](const WaitResult& waited) { applied(node, {Action::await, waited.last_seen}); };
    scheduler_.pause(node);
    waiter_.until_exists(plan_.steps[node], limits_.apply_timeout, then(node, "not there", found));
  }

  void apply_after(Node node, const Object& old) {
    waiter_.until_gone(plan_.steps[node], old,
                       then(node, "the old one is not gone", [this, node](const WaitResult&) { apply(node); }));
  }

  void apply(Node node) {
    const Step& step = plan_.steps[node];
    const auto write = [this, node](bool /*watched*/) {
      writer_.apply(plan_.steps[node], [this, node](const Written& written) { applied(node, written); });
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
    if (std::holds_alternative<plan::RunHook>(step.operation)) hooks_.emplace(node, written.object);

    if (written.object.terminating()) {
      fail(node, "someone is deleting it", "Run this again once it is gone.");
    } else {
      await_ready(node, written.object);
    }
  }

  void await_ready(Node node, const Object& known) {
    if (!plan_.steps[node].wait) {
      settle(node);
      return;
    }
    scheduler_.written(node);
    if (has_pods_to_watch(plan_.steps[node])) pod_failures_.watch(node, known);
    waiter_.until_ready(plan_.steps[node], known, then(node, "not ready", [this, node](const WaitResult& waited) {
                          if (!waited.at_once && waited.kind == WaitResult::Kind::done)
                            report(node, Kind::ready, waited.detail);
                          settle(node);
                        }));
  }

  // The deciding look: by now, finalizers have removed what they were going to, and others may have added something.
  void remove_unless_needed(Node node) {
    const auto decide = [this, node](const observe::ContentsByContainer& found) {
      const ObjectId& id = plan_.steps[node].id();
      const std::string reason = foreign_objects_.reason_to_keep(id, found.at(id));
      if (!reason.empty()) report(node, Kind::warning, "kept, because " + reason);
      reason.empty() ? remove(node) : orphan(node, "");
    };
    observe::list_contents(client_, {plan_.steps[node].id()}, discovery_, lifetime_.wrap(decide));
  }

  void remove(Node node) {
    const Step& step = plan_.steps[node];
    const auto write = [this, node](bool foreground, bool await_pods) {
      writer_.remove(plan_.steps[node], plan_.steps[node].object, foreground,
                     [this, node, await_pods](const Written& written) { removed(node, written, await_pods); });
    };
    if (step.wait && step.policy.examines_pods && kinds::is_workload(step.id()) && !step.object.is(kinds::pod)) {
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
    writer_.orphan(plan_.steps[node], [this, node, why](const Written& written) {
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
          hooks_.erase(node);  // It may still be running.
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
    outcome_.steps[node].state = State::settled;
    scheduler_.settled(node);
    stop_looking(node);
    report(node, Kind::settled);
  }

  void fail(Node node, const std::string& message, const std::string& hint = {}) {
    outcome_.steps[node].state = State::failed;
    outcome_.failures.push_back(plan_.steps[node].object.problem(message, hint));
    scheduler_.failed(node);
    stop_looking(node);
    report(node, Kind::failed, message);
  }

  void stop_looking(Node node) {
    waiter_.forget(plan_.steps[node]);
    pod_failures_.forget(node);
  }

  // What is wrong with the pods comes first, where a narrow terminal does not cut it off.
  void announce(Node node) {
    std::vector<std::string> parts{pod_failures_.trouble(node), announced_[node]};
    std::erase(parts, "");
    report(node, Kind::waiting, join(parts, "; "));
  }

  void report(Node node, Kind kind, std::string detail = {}, std::string hint = {}) {
    callbacks_.on_event({kind, outcome_.steps[node].action, plan_.steps[node].id(), std::move(detail),
                         outcome_.steps[node].lingers, node, std::move(hint)});
  }

  kube::Client& client_;
  const plan::Plan& plan_;
  const Discovery& discovery_;
  const Limits& limits_;
  const Callbacks& callbacks_;
  Scheduler scheduler_;
  plan::ForeignObjects foreign_objects_;
  Writer writer_;
  WatchScopes scopes_;
  Waiter waiter_;
  PodFailureWatcher pod_failures_;
  Outcome outcome_;
  bool halted_ = false;
  std::map<Node, Object> hooks_;
  std::map<Node, std::string> announced_;  // What each step was last said to wait for.
  std::vector<std::tuple<std::size_t, Node, Object>> to_diagnose_;
  http::Lifetime lifetime_;
};

}  // namespace

Outcome execute(kube::Client& client, const plan::Plan& plan, const Discovery& discovery, const Limits& limits,
                const Callbacks& callbacks, const std::optional<Made>& made) {
  return Execution(client, plan, discovery, limits, callbacks).run(made);
}

}  // namespace davit::apply
