// Decides which apps of a stack need which, which apps a selection takes, and what the records are to remember.
#pragma once

#include "graph/resolve.hpp"
#include "stack/apps.hpp"
#include "stack/relations.hpp"

namespace davit::stack {

struct Needs {
  // In the positions of the apps.
  std::vector<std::vector<Relation>> of_app;
  std::vector<std::map<ObjectId, std::pair<std::size_t, Object>>> named;  // The objects of other apps, with their apps.
  std::vector<bool> is_selected;                                          // Also by --with-needs.

  std::vector<graph::Edge> delete_order;
  std::vector<plan::Members> members;  // Of each record, once the run has succeeded.
  plan::Findings findings;             // Loops, needs that are not deployed, and deletes of what is still needed.
};

// `objects` are those of each app: its share or, if it is deleted, its live objects.
Needs needs_of(const Apps& apps, const StackRecords& records, const std::vector<Objects>& objects,
               const Options& options);

// A controller comes first: nothing else hangs for ever.
std::vector<graph::Rule> delete_rules(std::vector<Relation> relations);

graph::Rule after(graph::Node first, graph::Node then, graph::Strength strength, std::string reason);
Diagnostic loop_error(const std::vector<graph::Edge>& loop, const std::function<std::string(graph::Node)>& name_of);

}  // namespace davit::stack
