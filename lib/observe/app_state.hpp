// What there is of an app: its record, or kapp's. It writes nothing.
#pragma once

#include "plan/desired_state.hpp"
#include "state/kapp_record.hpp"
#include "state/revisions.hpp"

namespace davit::observe {

// What any work on an app starts from.
struct AppState {
  Discovery discovery;
  std::optional<state::Record> record;
  ApiError record_denied;              // The caller may not read the record, so there may be one.
  std::optional<state::KappApp> kapp;  // An app that is still kapp's, or is only a label.
  state::LockState dead_lock;          // As it was when its holder was found to have stopped.
  mutable std::shared_ptr<const std::optional<state::Input>> last_input;  // Null until it has been read.
};

// It takes one round trip for an app that has only ever been davit's. If there is no such app but there is one called
// `previous`, the record is that one's. With `known`, the cluster is not asked what it serves.
AppState load_app_state(kube::Client& client, const AppName& app, const std::string& previous = "",
                        const Discovery* known = nullptr);

struct NoSuchApp : Error {
  using Error::Error;
};

// These throw, suggesting a name that is near, if there is no such app. The second also does for one of kapp's.
void require_app(kube::Client& client, const AppState& app_state, const AppName& app);
const state::Record& existing_record(kube::Client& client, const AppState& app_state, const AppName& app);
// "Did you mean shop?", or nothing.
std::string suggest_app(kube::Client& client, const AppName& app);

// The app as it is now, with what has been learnt of its lock.
AppState load_again(kube::Client& client, const plan::Options& options, const AppState& earlier);

plan::Settings settings_of(const AppState& app_state);
plan::ClusterState cluster_state_of(const AppState& app_state, const AppName& app);

// Nothing if the app has none. Throws if it cannot be read.
std::optional<state::Record> read_record(kube::Client& client, const AppName& app);

// Whether the app lives in the namespace `default` rather than in `ns`. `app.ns` is the namespace of its record, or
// empty if the record goes with the objects.
bool lives_in_default(kube::Client& client, const AppName& app, const std::string& ns);

}  // namespace davit::observe
