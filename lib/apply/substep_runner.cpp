#include "apply/substep_runner.hpp"

#include <fmt/core.h>

namespace davit::apply {

using plan::Substep;

SubstepRunner::SubstepRunner(kube::Client& client, Callbacks callbacks, Duration timeout)
    : client_(client), callbacks_(std::move(callbacks)), timeout_(timeout) {}

void SubstepRunner::run_before(const plan::Step& step, Done done) { start(step, false, std::move(done)); }
void SubstepRunner::run_after(const plan::Step& step, Done done) { start(step, true, std::move(done)); }

void SubstepRunner::start(const plan::Step& step, bool after_write, Done done) {
  std::vector<const Substep*> substeps;
  for (const Substep& each : step.upgrade.substeps) {
    if ((each.kind == Substep::Kind::delete_stuck) == after_write) substeps.push_back(&each);
  }
  if (substeps.empty()) return done({}, std::nullopt);
  const auto run = std::make_shared<Run>(*this, step, std::move(substeps), std::move(done));
  runs_[&step] = run;
  run->take_turn();
}

SubstepRunner::Run::Run(SubstepRunner& runner, const plan::Step& of_step, std::vector<const Substep*> substeps,
                        Done done)
    : step(of_step), runner_(runner), substeps_(std::move(substeps)), done_(std::move(done)) {}

void SubstepRunner::Run::take_turn() {
  const bool only_waits = substep().kind == Substep::Kind::await_size || substep().kind == Substep::Kind::delete_stuck;
  if (runner_.callbacks_.gate() == kube::WriteGate::never || (only_waits && runner_.callbacks_.is_halted()))
    return end({Reason::withheld});
  act(*this);
}

void SubstepRunner::Run::send(kube::Request request, const kube::OnReply& then) {
  if (request.method != "GET") {
    request.gate = [gate = runner_.callbacks_.gate, weak = weak_from_this()] {
      return weak.expired() ? kube::WriteGate::never : gate();
    };
  }
  runner_.client_.send(std::move(request), while_running(then));
}

void SubstepRunner::Run::send_all(std::vector<kube::Request> requests,
                                  const std::function<void(const ApiError&)>& then) {
  if (requests.empty()) return then({});
  const auto open = std::make_shared<std::pair<std::size_t, ApiError>>(requests.size(), ApiError{});
  for (kube::Request& request : requests) {
    send(std::move(request), [open, then](const kube::Reply& reply) {
      if (!open->second && !reply.error.absent()) open->second = reply.error;
      if (--open->first == 0) then(open->second);
    });
  }
}

void SubstepRunner::Run::get(const ApiResource& resource, const ObjectId& id, const OnObject& then) {
  send(kube::get(resource, id, kube::Detail::whole), [this, resource, then](kube::Reply reply) {
    if (reply.error && !reply.error.absent()) return fail(reply.error);
    then(reply.error ? std::nullopt
                     : std::optional(kube::object_from(std::move(reply.body), resource, kube::Detail::whole)));
  });
}

void SubstepRunner::Run::list(const kube::Collection& collection, const std::function<void(const Objects&)>& then) {
  kube::list(runner_.client_, collection, while_running([this, then](const kube::Listing& listing) {
               listing.error ? fail(listing.error) : then(listing.objects);
             }));
}

void SubstepRunner::Run::finish() {
  // The line opens with the name of the step's object.
  const bool is_of_own = substep().objects == std::vector{step.id()};
  if (substep().kind != Substep::Kind::delete_stuck) {
    report(Progress::done, is_of_own ? fmt::format("{} ({})", name_of(substep().kind), substep().reason)
                                     : describe(substep(), step.id().ns));
  }
  if (index_ + 1 == substeps_.size()) return end({});
  ++index_;
  memory = {};
  go_on();
}

void SubstepRunner::Run::go_on() {
  since_ = Clock::now();
  take_turn();
}

void SubstepRunner::Run::again(const std::string& waits_for) {
  using std::chrono::milliseconds;
  const Duration spent = time_without_progress();
  if (spent >= runner_.timeout_) {
    return end({Reason::transient, fmt::format("not done after {}: {}", format_duration(runner_.timeout_), waits_for),
                "Run this again to go on from here."});
  }
  if (spent > milliseconds(1000) && std::exchange(announced_, waits_for) != waits_for)
    report(Progress::waiting, waits_for);
  runner_.client_.loop().after(std::clamp<Duration>(spent / 2, milliseconds(50), milliseconds(2000)),
                               while_running([this] { take_turn(); }));
}

void SubstepRunner::Run::fail(const ApiError& error) {
  // Admission's view of a class or a quota lags behind the writes that came first.
  const bool may_lag = error.is(Reason::not_admitted) && time_without_progress() < std::chrono::seconds(5);
  const bool may_pass = error.may_pass() && time_without_progress() < std::chrono::minutes(1);
  may_lag || may_pass ? again(error.message) : end(error);
}

void SubstepRunner::Run::report(Progress progress, const std::string& text) {
  runner_.callbacks_.on_progress(step, progress, text);
}

void SubstepRunner::Run::end(const ApiError& error) {
  const std::shared_ptr<Run> alive = shared_from_this();
  runner_.cancel(step);
  done_(error, remade);
}

}  // namespace davit::apply
