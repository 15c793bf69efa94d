// Reads the server's dry runs: field changes, errors, and what cannot be judged yet.
#pragma once

#include "plan/draft.hpp"
#include "plan/plan.hpp"

namespace davit::plan {

struct Decision {
  Operation operation;
  std::string note;
  ApiError error;  // Why the server will not have it.
};

// Replacing any other would delete others' objects, data, or an object that the app did not make.
bool is_replaceable(const Candidate& candidate);

// What is to be done with a manifest. `defer_reason` says why an error now need not mean one at the object's turn, and
// is empty if it does.
Decision decide(const Candidate& candidate, const ClusterState& cluster, const Options& options,
                const std::function<std::string(const ApiError&)>& defer_reason);

// Whether it is written, and more than changes hands by that.
bool changes_object(const Candidate& candidate, const ClusterState& cluster, const Options& options);

// Whether running `earlier` can turn this error of `later` into a success.
bool may_resolve(const Step& earlier, graph::Need need, const PlannedObject& later, const ApiError& error);

}  // namespace davit::plan
