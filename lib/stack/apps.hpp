// The apps of a stack's run and the records that list them: what every stage of its preparation works on.
#pragma once

#include "deploy/run.hpp"
#include "deploy/snapshot.hpp"
#include "diagnosis/chain.hpp"
#include "stack/stack.hpp"
#include "stack/threads.hpp"
#include "state/saved_plan.hpp"

namespace davit::stack {

struct Selection {
  std::vector<std::string> apps;  // Empty for all.
  std::vector<std::string> targets;
  bool with_needs = false;
  std::vector<Json> labels;  // Selectors, of which an app has to match one.

  [[nodiscard]] bool has_all_apps() const { return apps.empty() && labels.empty(); }
  // Every app has the labels name and namespace, unless it has its own of those keys.
  [[nodiscard]] bool has(const Entry& entry) const;
};

// By target and by "namespace/name": the digest of the sources that an app there has yet to get. Empty if it has yet to
// go.
using Awaited = std::map<std::string, std::map<std::string, std::string>>;

struct Options {
  Selection selection;
  deploy::Request base;         // What the flags ask of every app. Its goal is deploy or delete_app.
  source::Inputs inputs;        // Likewise, without any source.
  std::set<std::string> given;  // The flags that win over the file.
  kube::ConfigOptions connection;
  kube::Client::Listeners listeners;  // Called on any thread.
  std::string ns;                     // For where the file names none; empty for the context's.
  std::size_t parallel = 64;
  bool of_drift = false;  // Each app is compared with its last revision, and not with its source.
  bool offline = false;
  bool stops_at_order = false;  // Only the documents and the order are wanted.
  // For one of kapp's app groups: its members. A group has no record and no Namespaces, and goes by name.
  std::optional<std::vector<std::string>> group;
  std::map<std::string, state::SavedPlan> saved;  // By the label of an app. They stand in for the sources.

  bool skips_needs = false;                         // The targets that are needed are not looked at.
  Awaited awaited;                                  // Of a saved plan.
  std::map<std::string, std::int64_t> rollback_to;  // By target. Empty unless the run is a rollback.
  std::map<std::string, std::shared_ptr<deploy::Snapshot>>
      snapshots;  // By target. Offline, they stand in for the clusters.

  [[nodiscard]] bool deletes() const { return base.options.goal == plan::Goal::delete_app; }
  // Whether apps that have left the selected targets are deleted.
  [[nodiscard]] bool prunes() const { return selection.has_all_apps() && !of_drift; }
};

struct Connection {
  Target target;
  std::string ns;                    // Of the stack's record.
  std::shared_ptr<Clients> clients;  // Null without a cluster.
  Discovery discovery;
  Json cluster;
  CommandLine flags;  // With which another command reaches the same cluster.
  std::shared_ptr<const deploy::Snapshot> snapshot;
};
using Connections = std::vector<Connection>;

struct App {
  enum class Role : std::uint8_t {
    deployed,
    deleted,
    namespaces,  // This app has the stack's own record, and the Namespaces that are no other app's.
  };

  Entry entry;
  std::string label;  // As messages name the app.
  Role role = Role::deployed;
  std::size_t connection = 0;
  bool is_selected = false;
  std::shared_ptr<Clients> clients;
  CommandLine connection_flags;
  std::shared_ptr<const deploy::Snapshot> snapshot;
  std::shared_ptr<kinds::SecretMask> secrets = std::make_shared<kinds::SecretMask>();

  // Known once the app has been read.
  deploy::Request request;  // As its entry and the flags ask, with no thought of the other apps.
  observe::AppState state;
  deploy::Rendered rendered;
  Objects objects;     // Its manifests in their namespaces.
  Diagnostics errors;  // Besides those of its plan.
  bool has_left_for_other_stack = false;

  [[nodiscard]] bool is_in_file() const { return !entry.keys.is_null(); }
  [[nodiscard]] const state::Record* record() const {
    return state.record && !has_left_for_other_stack ? &*state.record : nullptr;
  }
  // Whether its last run succeeded.
  [[nodiscard]] bool is_deployed() const { return record() != nullptr && state::has_succeeded(*record()); }
  [[nodiscard]] std::shared_ptr<kube::Client> client() const { return clients->take(secrets.get()); }
  // Such as "davit delete", for this app alone, as it is to be typed.
  [[nodiscard]] std::string command(CommandLine words) const {
    append(words, {"-a", entry.app.name, "-n", entry.app.ns});
    return shell_line(std::move(words), connection_flags);
  }
};
using Apps = std::vector<App>;

// One record of a stack. Targets that share a cluster and the stack's namespace share a record.
struct StackRecord {
  std::vector<std::size_t> connections;
  std::vector<std::size_t> apps;
  std::optional<std::size_t> own_app;
  plan::Members members;       // Before the run.
  plan::ClusterState cluster;  // Its kinds, and the Namespaces of the apps.
};
using StackRecords = std::vector<StackRecord>;

// Hears of every app, on that app's thread.
using Listener = std::function<void(const App&, const deploy::Event&)>;

class AppReporter : public deploy::Reporter {
 public:
  AppReporter(const App& app, const Listener& out) : app_(app), out_(out) {}
  void on(const AppName& /*name*/, const deploy::Event& event) override { out_(app_, event); }

 private:
  const App& app_;
  const Listener& out_;
};

// With the app's label before each message.
inline Diagnostics labelled(const App& app, Diagnostics problems) {
  for (Diagnostic& each : problems) each.message.insert(0, app.label + ": ");
  return problems;
}

}  // namespace davit::stack
