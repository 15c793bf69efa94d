// Which objects of a set need which others. docs/ordering.md gives the rules; each is one function in dependencies.cpp.
#pragma once

#include "plan/finding.hpp"
#include "plan/object_set.hpp"

namespace davit::plan {

// In each rule, `then` needs `first`; the nodes are positions in `objects`. They come strongest first.
std::vector<graph::Rule> deploy_dependencies(const Objects& objects, const Discovery& discovery);
std::vector<graph::Rule> delete_dependencies(const Objects& objects, const Discovery& discovery);
// Only what an object cannot work without: its Namespace and what holds there, its CRD, its identity and what it names.
std::vector<graph::Rule> named_dependencies(const Objects& objects, const Discovery& discovery);

// What is wrong with the depends-on annotations. Their targets may also be among `skipped`.
void check_depends_on(const Objects& objects, const std::set<ObjectId>& skipped, Findings& findings);

// Two of the rules, which have a file of their own.
void webhook_dependencies(const ObjectSet& set, std::vector<graph::Rule>& rules);
void admission_policy_dependencies(const ObjectSet& set, std::vector<graph::Rule>& rules);

}  // namespace davit::plan
