// Fetches charts into $XDG_CACHE_HOME/davit/charts, so that all the renders of a run see the same one.
#pragma once

#include "source/inputs.hpp"
namespace davit::chart {

// A chart on this machine stays where it is, unless it lacks dependencies: those are added to a copy. A chart with an
// exact version or a digest is fetched only once.
std::string path_of_chart(const source::ChartOptions& options, Duration timeout);

}  // namespace davit::chart
