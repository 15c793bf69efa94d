#include "apply/wait_state.hpp"

#include <fmt/core.h>

#include "health/conventions.hpp"
#include "kinds/workloads.hpp"

namespace davit::apply {
namespace {

using plan::GracePeriod;
using std::chrono::seconds;

// For a new verdict, a generated token, or a first status that other steps wait for. None of them may ever come.
constexpr seconds grace_period{30};

constexpr seconds guess_period{60};

// Since anyone last wrote to it, its controller included.
Duration untouched_for(const Object& live, Timestamp now) {
  std::string last = text_at(live.body(), "metadata.creationTimestamp");
  for (const Json& entry : list_at(live.body(), "metadata.managedFields"))
    last = std::max(last, text_at(entry, "time"));
  return now - parse_timestamp(last).value_or(now);
}

// Waits for something that need not come, and then goes on with a warning.
WaitState until_period_ends(Duration period, const std::string& detail, const plan::Step& step, const Object& live,
                            const Waited& waited) {
  // An earlier run has waited for an object that this one does not write.
  const Duration calm = step.writes() ? waited.in_calm : std::max(waited.in_calm, untouched_for(live, waited.now));
  if (calm < period && !waited.to_timeout) return {std::nullopt, detail, std::min<Duration>(period - calm, seconds(1))};
  WaitState state{WaitResult::Kind::doubtful, "going on without knowing that it is ready: " + detail};
  if (step.grace_period == GracePeriod::generated_token) return state;
  state.hint = fmt::format(
      "If it is ready as it is, annotate it with davit/ready-when: \"{}\".\nAnother test there, as for kubectl wait "
      "--for, says what to wait for.",
      health::test_that_holds(live.body()));
  return state;
}

}  // namespace

WaitState state_of_present(const plan::Step& step, const Object& live, const Waited& waited) {
  const health::Readiness readiness = step.readiness_of(live);
  if (readiness.state == health::Readiness::State::failed) {
    const bool is_old = step.writes() && step.live && health::is_left_over(readiness, *step.live, live);
    if (!is_old || waited.in_all >= grace_period) return {WaitResult::Kind::failed, readiness.detail};
    return {std::nullopt, "its failure dates from before this write: " + readiness.detail,
            grace_period - waited.in_all};
  }
  const bool awaits_status =
      step.grace_period == GracePeriod::first_status || step.grace_period == GracePeriod::needed_status;
  if (health::lacks_status(live) && (readiness.is_guess || (readiness.ready() && awaits_status))) {
    const Duration period = step.grace_period == GracePeriod::needed_status ? grace_period : plan::first_status_period;
    return until_period_ends(period, "no status from its controller yet", step, live, waited);
  }
  if (readiness.is_guess) return until_period_ends(guess_period, readiness.detail, step, live, waited);
  if (!readiness.ready()) return {std::nullopt, readiness.detail, {}, readiness.unblocks};
  if (step.grace_period == GracePeriod::generated_token) {
    const health::Readiness token = health::generated_token_readiness(live);
    if (!token.ready()) return until_period_ends(grace_period, token.detail, step, live, waited);
  }
  return {WaitResult::Kind::done, readiness.detail};
}

WaitState state_of_vanished(const plan::Step& step, const Object* last) {
  if (!kinds::deletes_itself(step.object)) return {WaitResult::Kind::failed, "it was deleted before it was ready"};
  if (last == nullptr) return {WaitResult::Kind::doubtful, "it deleted itself before davit could see how it ended"};
  const health::Readiness readiness = health::readiness(*last);
  if (readiness.state == health::Readiness::State::pending)
    return {WaitResult::Kind::failed, "it was deleted before it had finished"};
  return {readiness.ready() ? WaitResult::Kind::done : WaitResult::Kind::failed, readiness.detail};
}

}  // namespace davit::apply
