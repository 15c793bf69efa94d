// Carries out the substeps of a step, one after another. Each is a look at the cluster and at most one round of writes,
// repeated until the look finds it done, so a lost reply or a race needs no handling of its own.
#pragma once

#include "kube/requests.hpp"
#include "plan/plan.hpp"

namespace davit::apply {

// Steps must outlive the runner.
class SubstepRunner {
 public:
  enum class Progress : std::uint8_t { done, waiting, warning };
  struct Callbacks {
    std::function<kube::WriteGate()> gate;
    std::function<bool()> is_halted;  // Then waits end, but a workload that has been deleted is still made anew.
    std::function<void(const plan::Step&, Progress, const std::string& text)> on_progress;
  };
  // `remade` is the step's workload, if a substep has read it after making it anew.
  using Done = std::function<void(const ApiError& error, const std::optional<Object>& remade)>;

  // `timeout` bounds each substep's time without progress.
  SubstepRunner(kube::Client& client, Callbacks callbacks, Duration timeout);

  // Those that precede the step's own write, and those that follow it. `done` may be called at once.
  void run_before(const plan::Step& step, Done done);
  void run_after(const plan::Step& step, Done done);
  // The step's run ends without a call of `done`.
  void cancel(const plan::Step& step) { runs_.erase(&step); }

  // One step's way through its substeps.
  class Run;

 private:
  void start(const plan::Step& step, bool after_write, Done done);

  kube::Client& client_;
  Callbacks callbacks_;
  Duration timeout_;
  std::map<const plan::Step*, std::shared_ptr<Run>> runs_;
};

// What the functions in substep_actions.cpp work with. Each turn of one ends in a call of finish(), again() or fail().
class SubstepRunner::Run : public std::enable_shared_from_this<Run> {
 public:
  using OnObject = std::function<void(const std::optional<Object>&)>;

  Run(SubstepRunner& runner, const plan::Step& of_step, std::vector<const plan::Substep*> substeps, Done done);

  [[nodiscard]] const plan::Substep& substep() const { return *substeps_[index_]; }

  // An error other than that the object is absent ends the turn, as does one of list().
  void get(const ApiResource& resource, const ObjectId& id, const OnObject& then);
  void list(const kube::Collection& collection, const std::function<void(const Objects&)>& then);
  // Gives the reply to `then`, whatever it is.
  void send(kube::Request request, const kube::OnReply& then);
  // Sends them together. `then` gets the first error other than that an object is absent.
  void send_all(std::vector<kube::Request> requests, const std::function<void(const ApiError&)>& then);

  void finish();
  // Another turn follows, after a pause that grows. `waits_for` is shown if the turns go on for a while.
  void again(const std::string& waits_for);
  // Something has been done, so the next turn follows at once and the time starts anew.
  void go_on();
  // Another turn follows if time may cure the error.
  void fail(const ApiError& error);
  void report(Progress progress, const std::string& text);
  [[nodiscard]] Duration time_without_progress() const { return Clock::now() - since_; }
  void take_turn();

  const plan::Step& step;
  std::optional<Object> remade;
  // For the present substep to keep from turn to turn.
  struct Memory {
    std::string refusal;        // Of the workload with the change.
    bool has_switched = false;  // Discovery shows the new storage version.
    bool is_rewriting = false;
    std::string page;               // The token of the next one to be rewritten.
    std::set<std::string> deleted;  // A pod is deleted once at most, whatever it comes back as.
  } memory;

 private:
  using Clock = std::chrono::steady_clock;

  void end(const ApiError& error);
  // The callback does nothing once the run has ended.
  template <class Callback>
  auto while_running(Callback callback) {
    return [weak = weak_from_this(), callback = std::move(callback)](auto&&... arguments) {
      if (const std::shared_ptr<Run> alive = weak.lock()) callback(std::forward<decltype(arguments)>(arguments)...);
    };
  }

  SubstepRunner& runner_;
  std::vector<const plan::Substep*> substeps_;
  Done done_;
  std::size_t index_ = 0;
  Clock::time_point since_ = Clock::now();
  std::string announced_;
};

// One turn of the run's present substep.
void act(SubstepRunner::Run& run);

}  // namespace davit::apply
