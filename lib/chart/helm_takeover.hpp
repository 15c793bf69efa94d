// Keeps a takeover from losing the values of a Helm release.
#pragma once

#include "chart/render.hpp"

namespace davit::chart {

// The Helm release from which the render goes on, if davit has not deployed the chart yet. Throws if the run takes over
// a release that has values, and gives none: the chart's defaults would take their place.
std::optional<EarlierRelease> helm_release_to_take(const AppName& release, const Chart& chart,
                                                   const EarlierRelease& of_app, const Context& context);

void warn_of_dropped_values(const EarlierRelease& of_helm, const AppName& release, const Json& given,
                            const plan::Options& options, plan::Findings& findings);

}  // namespace davit::chart
