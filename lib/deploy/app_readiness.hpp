// Judges objects, and waits for an app, by the rules that a deploy would use. It writes nothing.
#pragma once

#include "deploy/reporter.hpp"
#include "plan/options.hpp"
#include "status/inspect.hpp"

namespace davit::deploy {

// The documents as they are given, by the rules among them. Throws if one of those is bad.
std::vector<status::Inspected> judge(Objects documents, Diagnostics& warnings);

// The app's objects, by the rules that it remembers. Throws if there is no such app.
std::vector<status::Inspected> inspect_app(kube::Client& client, const AppName& app,
                                           const status::InspectOptions& options, Diagnostics& warnings);

struct Awaited {
  Diagnostics failures;
  std::size_t doubtful = 0;  // How many objects it gave up on, without knowing whether they are ready.
};

// Once a run of the app that is under way has ended.
observe::AppState state_at_rest(kube::Client& client, const AppName& name, Duration timeout, Reporter& out);

// A run of the app that is under way is waited for first. Throws if an object is missing or cannot be read.
Awaited wait_for_app(kube::Client& client, const plan::Options& options, Reporter& out);

}  // namespace davit::deploy
