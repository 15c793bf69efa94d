// A plan that is saved to be applied later. What is saved is its input and what it found; applying it plans again, and
// goes on only if that finds the same.
#pragma once

#include "kube/client.hpp"
#include "plan/approval.hpp"
#include "plan/plan.hpp"
#include "state/record.hpp"
#include "state/stored_input.hpp"

namespace davit::state {

plan::AppRevision revision_of(const std::optional<Record>& record);

struct SavedPlan {
  Input input;
  plan::Approval approval;
  plan::Plan shown;  // One that davit 0.2 saved has only the names and actions of its writes.
  Json cluster;
};

// Its `server`, `ca` and `uid`. That is the UID of kube-system, where the caller may read it.
Json cluster_of(kube::Client& client);
bool is_same_cluster(const Json& a, const Json& b);
// Throws unless they are one. `file` has the first.
void require_same_cluster(const Json& saved, const Json& now, const std::string& file);

// The text holds the values of Secrets.
std::string save_plan(const Json& cluster, const Input& input, const plan::Plan& plan,
                      const std::optional<Record>& record);
// Throws unless `stored`, which is from `file`, is a plan. Whether it is for this cluster is the caller's to ask.
SavedPlan decode_plan(Json stored, const std::string& file);

}  // namespace davit::state
