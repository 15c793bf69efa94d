// The present state of an app's objects.
#pragma once

#include "observe/app_state.hpp"

namespace davit::status {

struct Inspected {
  ObjectId id;
  std::string state;  // ready, pending, failed, deleting, finished, missing or unknown.
  std::string detail;
  std::optional<Object> live;
  std::size_t depth = 0;  // Above 0 for what a controller made of the row before it that has one less.
  std::string rule;       // What decided its state.
};

struct InspectOptions {
  bool descendants = false;
  bool whole = false;
};

// The app's objects as they are now. Those that have a status are read whole; with `whole`, all are.
plan::ClusterState read_app(kube::Client& client, const observe::AppState& app_state, const AppName& app, bool whole,
                            Diagnostics& warnings);

using RuleOf = std::function<health::Rule(const Object&)>;

// Reads the rest of those of which a rule needs more than the metadata.
void read_for_rules(kube::Client& client, const RuleOf& rule_of, plan::ClusterState& cluster);

// The object as it is given.
Inspected describe(const Object& live, const health::Rule& rule);

// Puts what is wrong with their pods before the details of the workloads that are not ready.
void add_pod_troubles(std::vector<Inspected>& rows, const Objects& pods);

// Throws if there is no such app.
std::vector<Inspected> inspect(kube::Client& client, const observe::AppState& app_state, const AppName& app,
                               const RuleOf& rule_of, const InspectOptions& options, Diagnostics& warnings);

}  // namespace davit::status
