// Turns what other tools' annotations, Config and flags say into davit's own terms: manifests, and a policy for each.
#pragma once

#include "compat/kapp/config.hpp"
#include "plan/required_reads.hpp"

namespace davit::compat {

struct Translated {
  plan::DesiredState want;
  Config config;  // From the documents or, for deleting an app, from what it remembers.
};

// Argo CD's annotation wins where an object has Helm's too.
std::optional<plan::Hook> hook_in(const Object& object);

// Whether a mark on the manifest allows replacing it.
bool asks_to_be_replaced(const Object& manifest);

// What needs no cluster.
Translated translate(Objects documents, const plan::Options& options, plan::Settings remembered);

// The objects that resolve() needs whole.
std::vector<plan::Lookup> objects_to_read_whole(const plan::DesiredState& want, const Config& config,
                                                const plan::ClusterState& cluster);

// For an object that is found to leave only after resolve().
void add_leaving_policy(const Object& live, plan::DesiredState& want);

// The rest: labels, nonces, filters and versioned names, which may add and rename manifests; then every policy.
plan::DesiredState resolve(plan::DesiredState want, const Config& config, const plan::ClusterState& cluster);

}  // namespace davit::compat
