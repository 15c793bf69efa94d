// Fetches charts into $XDG_CACHE_HOME/davit/charts, so that all the renders of a run see the same one.
#pragma once

#include "source/chart.hpp"

namespace davit::source {

// That of the chart itself if it is on this machine. One with an exact version or a digest is fetched only once.
std::string path_of_chart(const ChartOptions& options, Duration timeout);

}  // namespace davit::source
