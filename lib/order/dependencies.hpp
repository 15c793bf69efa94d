// Which objects of a set need which others. docs/ordering.md gives the rules; each is one function in dependencies.cpp.
#pragma once

#include "order/object_set.hpp"

namespace davit::order {

// In each rule, `then` needs `first`; the nodes are positions in `objects`. They come strongest first.
std::vector<graph::Rule> deploy_dependencies(const Objects& objects, const Discovery& discovery);
std::vector<graph::Rule> delete_dependencies(const Objects& objects, const Discovery& discovery);
// Only what an object cannot work without: its Namespace and what holds there, its CRD, its identity and what it names.
std::vector<graph::Rule> named_dependencies(const Objects& objects, const Discovery& discovery);

// Two of the rules, which have a file of their own.
void webhook_dependencies(const ObjectSet& set, std::vector<graph::Rule>& rules);
void admission_policy_dependencies(const ObjectSet& set, std::vector<graph::Rule>& rules);

}  // namespace davit::order
