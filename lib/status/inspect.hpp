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
};

struct InspectOptions {
  bool descendants = false;
  bool whole = false;
};

// The app's objects as they are now. Those that have a status are read whole; with `whole`, all are.
plan::ClusterState read_app(kube::Client& client, const observe::AppState& app_state, const AppName& app, bool whole,
                            Diagnostics& warnings);

// Throws if there is no such app.
std::vector<Inspected> inspect(kube::Client& client, const AppName& app, const InspectOptions& options,
                               Diagnostics& warnings);

}  // namespace davit::status
