// What the keys of a helmfile mean to davit: an option, nothing, or a refusal. No key is passed over unless it is known
// to make no difference to the cluster.
#pragma once

#include "helmfile/states.hpp"

namespace davit::helmfile {

// The release's own, or else that of the state's helmDefaults.
const Json& setting_of(const State& state, const Json& release, std::string_view key);

// By the keys of a stack file.
Json options_of(const State& state, const Json& release);

// Empty if it names none.
std::string context_of(const State& state, const Json& release, const std::string& environment);

// Throws if its condition names no boolean.
bool is_enabled(const State& state, const Json& release);

// For the state's own keys.
Diagnostics refusals_of(const State& state);
// `is_built` if helmfile makes a chart of the release, with all that it asks for.
Diagnostics refusals_of(const State& state, const Json& release, bool is_built);

// A problem with a release.
Diagnostic problem_of(const State& state, const Json& release, const std::string& message, std::string hint = {});

}  // namespace davit::helmfile
