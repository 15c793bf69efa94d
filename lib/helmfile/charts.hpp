// Where the chart of a release comes from.
#pragma once

#include "helmfile/states.hpp"
#include "source/inputs.hpp"

namespace davit::helmfile {

// Whether helmfile has to make its chart, of plain manifests or a kustomization, or to fetch it from git or the like.
bool needs_building(const State& state, const Json& release);

// Whether `helmfile repos` has to give Helm a login, or certificates, for its repository.
bool needs_login(const State& state, const Json& release);

// Without the values.
source::ChartOptions chart_of(const State& state, const Json& release);

}  // namespace davit::helmfile
