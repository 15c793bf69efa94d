// The functions that fill in one object's policy, each from one family of annotations and rules.
#pragma once

#include "compat/kapp/config.hpp"
#include "plan/cluster_state.hpp"

namespace davit::compat {

// What a reader takes besides the object.
struct Context {
  const plan::Options& options;
  const plan::Settings& settings;
  const Config& config;
  plan::Findings& findings;
  bool leaving = false;  // The object is a live one that is to go.

  // On a live object it is only a warning, since nothing in the manifests could put it right.
  void complain(const Object& object, std::string_view message, std::string hint = {}) const {
    findings.add(leaving ? plan::Severity::warning : plan::Severity::error, plan::Code::invalid_manifest, object,
                 message, std::move(hint));
  }
};

// Such a document is for the tools that render manifests, and never for a cluster.
bool is_local_config(const Object& manifest);

// Nothing if the object is no hook of Argo CD. One that is to be skipped, or names no known event, has no events.
std::optional<plan::Hook> argo_hook_in(const Object& object);
bool is_skipped_by_argo(const Object& object);

void read_exists_and_noop(plan::Desired& desired);
// nonce and renew-duration.
void stamp_nonces(plan::DesiredState& want, const plan::ClusterState& cluster);

// With the Config's rules for fields.
void read_strategies(plan::Policy& policy, const Object& object, const Context& context);
void read_keep_marks(plan::Policy& policy, const Object& object, const Context& context);
void read_sync_wave(plan::Policy& policy, const Object& object, const Context& context);
void read_change_rules(plan::Policy& policy, const Object& object, const Context& context);
void read_wait_rules(plan::Policy& policy, const Object& object, const Context& context);
void read_stated_rules(plan::Policy& policy, const Object& object, const Context& context);

}  // namespace davit::compat
