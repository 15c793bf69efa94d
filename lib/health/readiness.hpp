// Whether an object has become what its manifest asks for, judged from its status for the current generation.
#pragma once

#include "object/discovery.hpp"
#include "object/object.hpp"

namespace davit::health {

struct Readiness {
  enum class State : std::uint8_t { ready, pending, failed };

  State state = State::ready;
  std::string detail;                  // Such as "2 of 3 ready".
  bool unblocks = false;               // Pending, but what needs the object may start.
  bool is_guess = false;               // Pending on weak evidence, so a wait gives way in time.
  bool is_for_want_of_status = false;  // Ready only because there is nothing to judge.
  std::string rule;                    // What decided, such as "the rule of Deployment" or "davit/ready-when".

  [[nodiscard]] bool ready() const { return state == State::ready; }
};

// Whether readiness() needs more than the object's metadata.
bool has_readiness(const Object& object);

Readiness readiness(const Object& live);
// Whether the verdict on `now` is only a condition that its controller has not touched since `before`.
bool is_left_over(const Readiness& verdict, const Object& before, const Object& now);

// Before 1.24 the cluster gives each account a token Secret, and a pod needs it.
bool gets_generated_token(const Object& object, const Discovery& discovery);
Readiness generated_token_readiness(const Object& account);

// A custom resource whose controller has reported nothing.
bool lacks_status(const Object& live);

// Whether a claim stays pending until a pod uses it, given the cluster's StorageClasses.
bool binds_on_first_use(const Object& pending_claim, const Objects& classes);

// Whether the controller of a known kind says that it could not clean up.
bool delete_has_failed(const Object& live);

// Whether a deleted object has a finalizer or, for a Namespace, says that it cannot be emptied.
bool is_held(const Object& live);

// What keeps a deleted object from going.
std::string deletion_blocker(const Object& live);

}  // namespace davit::health
