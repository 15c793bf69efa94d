// Puts a draft in order: applies by what they need, deletes in reverse, and the two against each other.
#pragma once

#include "graph/resolve.hpp"
#include "plan/draft.hpp"

namespace davit::plan {

using graph::Need;
using graph::Node;
using graph::Nodes;
using graph::Strength;
using Rules = std::vector<graph::Rule>;

// Node i is candidate i.
graph::Resolution order_of(const Draft& draft);

// The part of it that policies ask for, strongest first.
std::vector<graph::Rule> declared_order(const Draft& draft);

}  // namespace davit::plan
