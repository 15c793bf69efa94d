// The apps of a namespace, be they davit's or still kapp's, and their changes in kapp's terms.
#pragma once

#include "observe/app_state.hpp"

namespace davit::status {

struct AppSummary {
  AppName name;
  std::string label;                    // "key=value", which its objects have.
  Object record;                        // Only its labels and its time of creation.
  std::optional<std::size_t> objects;   // None for an app of kapp's, which keeps no list.
  std::vector<std::string> namespaces;  // "(cluster)" stands for none.
  state::Revision last;
};

// An empty `ns` stands for all.
std::vector<AppSummary> list_apps(kube::Client& client, const std::string& ns, Diagnostics& warnings);

// The app must exist.
std::string label_of(const observe::AppState& app_state);
std::vector<state::KappChange> changes_of(kube::Client& client, const observe::AppState& app_state);

// None while it runs.
std::optional<bool> succeeded(const state::Revision& revision);

// What kapp's record would hold, for --app-metadata-file-output.
Json kapp_metadata(const state::Record& record);

}  // namespace davit::status
