// Which objects of a set need which others. docs/ordering.md gives the rules; each is one function in needs.cpp.
#pragma once

#include <set>
#include <vector>

#include "graph/resolve.hpp"
#include "object/discovery.hpp"
#include "object/object.hpp"

namespace davit::plan {

// In each rule, `then` needs `first`; the nodes are positions in `objects`. They come strongest first.
std::vector<graph::Rule> deploy_dependencies(const Objects& objects, const Discovery& discovery);
std::vector<graph::Rule> delete_dependencies(const Objects& objects, const Discovery& discovery);

// What is wrong with the depends-on annotations. Their targets may also be among `skipped`.
Diagnostics check_depends_on(const Objects& objects, const std::set<ObjectId>& skipped);

}  // namespace davit::plan
