// What a revision holds, and what it changed, from its stored manifests alone.
#pragma once

#include "observe/app_state.hpp"
#include "plan/plan.hpp"

namespace davit::deploy {

// With their secret values masked. Each of these throws if the manifests are not stored.
Objects manifests_of(kube::Client& client, const observe::AppState& app, const state::Record& record,
                     std::int64_t number);

struct RevisionValues {
  Json own;      // Null if it has no chart.
  Json of_helm;  // Of the releases that it took over, by "namespace/name".
};
RevisionValues stored_values(kube::Client& client, const state::Record& record, std::int64_t number,
                             bool shows_secrets);

struct RevisionChanges {
  plan::Plan plan;
  std::int64_t compared_with = 0;  // The last one before it that is stored; 0 for the first revision.
};

RevisionChanges changes_of(kube::Client& client, const observe::AppState& app, const state::Record& record,
                           std::int64_t number);

}  // namespace davit::deploy
