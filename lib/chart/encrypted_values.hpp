// Finds what a chart has made from encrypted values. A chart can put a value into any form, so whatever changes when
// the value does is secret.
#pragma once

#include "chart/helm.hpp"

namespace davit::chart {

// Marks those fields of the objects, and hides those lines of the notes. `output` is of the same chart and release.
Output with_secrets_marked(Output output, const Chart& chart, const Release& release);

// With a mask in the place of each word that `other` does not have in the same line.
std::string words_in_common(const std::string& text, const std::string& other);

}  // namespace davit::chart
