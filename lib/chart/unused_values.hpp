// The values that the user has set and the chart has no use for, as a mistyped key.
#pragma once

#include "chart/helm.hpp"

namespace davit::chart {

// The keys of `values` that are not among `defaults`, and of which nothing in `text`, the chart's files, suggests that
// a template reads them. A template may read a key only under a setting that is off, so no render can tell that.
std::vector<FieldPath> undeclared_values(const Json& values, const Json& defaults, const Json& metadata,
                                         const std::function<const std::string&()>& text);

// One for each of those that Helm can do without. `renders` are of the same inputs, and show which fields vary anyway.
// Helm runs only if there is such a key.
Diagnostics unused_values(const Chart& chart, const Release& release, const Output& output,
                          const std::vector<Objects>& renders);

}  // namespace davit::chart
