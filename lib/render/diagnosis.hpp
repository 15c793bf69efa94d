// The doctor's findings, as text and as JSON. `flags` end each command, so that it reaches the same cluster.
#pragma once

#include "diagnosis/chain.hpp"
#include "render/text.hpp"

namespace davit::render {

void print_advice(std::ostream& out, const diagnosis::Advice& advice, const CommandLine& flags, Style style);
void print_finding(std::ostream& out, const diagnosis::Finding& finding, const CommandLine& flags, Style style);

Json advice_json(const diagnosis::Advice& advice, const CommandLine& flags);
Json finding_json(const diagnosis::Finding& finding, const CommandLine& flags);

}  // namespace davit::render
