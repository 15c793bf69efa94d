// Whether a wait for readiness is over, judged from the object and from how long the wait has lasted.
#pragma once

#include "apply/waiter.hpp"

namespace davit::apply {

struct WaitState {
  std::optional<WaitResult::Kind> kind;  // None while the wait goes on.
  std::string detail;
  Duration look_again{};  // If set, time alone can change the state.
  bool unblocks = false;
  std::string hint;
};

struct Waited {
  Duration in_all{};
  Duration in_calm{};  // Since the verdict last changed, and the plan's controllers of the object were last under way.
  Timestamp now;
  bool to_timeout = false;
};

WaitState state_of_present(const plan::Step& step, const Object& live, const Waited& waited);
// `last` is its last state, if that was seen.
WaitState state_of_vanished(const plan::Step& step, const Object* last);

}  // namespace davit::apply
