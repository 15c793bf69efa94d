// The plan of a stack: that of each app, and the order among them.
#pragma once

#include <deque>

#include "deploy/run.hpp"
#include "diagnosis/chain.hpp"
#include "stack/file.hpp"
#include "stack/relations.hpp"
#include "stack/threads.hpp"

namespace davit::stack {

struct Selection {
  std::vector<std::string> apps;  // Empty for all.
  std::vector<std::string> targets;
  bool with_needs = false;

  [[nodiscard]] bool narrows() const { return !apps.empty() || !targets.empty(); }
};

struct Options {
  Selection selection;
  deploy::Request base;         // What the flags ask of every app. Its goal is deploy or delete_app.
  std::set<std::string> given;  // The flags that win over the file.
  kube::ConfigOptions connection;
  kube::Client::Listeners listeners;  // Called on any thread.
  std::string ns;                     // For where the file names none; empty for the context's.
  std::size_t parallel = 64;
  Duration render_timeout = source::usual_render_timeout;
  std::vector<std::string> regenerated;  // As for one app.
  bool rolls_back = false;
  bool of_drift = false;  // Each app is compared with its last revision, and not with its source.
  bool offline = false;
  bool stops_at_order = false;  // Only the documents and the order are wanted.
  // For one of kapp's app groups: its members. It has no record and no Namespaces, and goes by name.
  std::optional<std::vector<std::string>> group;
  std::map<std::string, state::SavedPlan> saved;  // By the label of an app. They stand in for the sources.

  [[nodiscard]] bool deletes() const { return base.options.goal == plan::Goal::delete_app; }
  [[nodiscard]] bool prunes() const { return !selection.narrows() && !of_drift; }
};

struct Connection {
  Target target;
  std::string ns;                    // Of the stack's record.
  std::shared_ptr<Clients> clients;  // Null without a cluster.
  Discovery discovery;
  Json cluster;
  std::size_t record = 0;
};

struct App {
  enum class Role : std::uint8_t {
    deployed,
    deleted,
    namespaces,  // It has the stack's own record, and the Namespaces that are no app's.
  };
  Entry entry;
  std::string label;  // As messages name it.
  Role role = Role::deployed;
  std::size_t connection = 0;
  bool is_selected = false;
  bool rolls_back = false;

  std::optional<deploy::Run> run;  // None if it could not be read.
  kinds::SecretMask secrets;
  deploy::Request request;  // With all its documents.
  Objects objects;          // Its manifests in their namespaces or, if it is deleted, its live objects.
  std::vector<Relation> needs;
  std::optional<deploy::Prepared> prepared;
  Diagnostics errors;                     // Besides those of its plan.
  std::set<ObjectId> late_prunes;         // What it prunes only once the others are done with it.
  std::map<ObjectId, std::size_t> moves;  // What it gives to which app.

  [[nodiscard]] const state::Record* record() const { return run && run->app.record ? &*run->app.record : nullptr; }
  [[nodiscard]] bool writes() const { return prepared && prepared->writes(); }
  [[nodiscard]] bool writes_objects() const { return prepared && prepared->plan.writes(); }
};

// One record of a stack. Targets that share a cluster and the stack's namespace share it.
struct StackRecord {
  std::vector<std::size_t> apps;
  std::optional<std::size_t> own_app;
  plan::ClusterState namespaces;
  plan::Members members_before;
  plan::Members members;  // Once the run has succeeded.
  std::vector<graph::Edge> delete_order;
};

struct Step {
  enum class Kind : std::uint8_t {
    app,
    late_prunes,
    target,  // Makes its Namespaces, and locks the stack's record.
  };
  Kind kind = Kind::app;
  std::size_t index = 0;  // Of an app, or of a connection.
};

struct Plan {
  Stack stack;
  Options options;
  std::vector<Connection> connections;
  std::vector<StackRecord> records;
  std::deque<App> apps;
  std::vector<Step> steps;  // The first are those of the apps, in their positions.
  graph::Dag order;
  plan::Findings findings;  // About no one app's plan.

  [[nodiscard]] std::shared_ptr<kube::Client> client_of(App& app) const {
    const std::shared_ptr<Clients>& clients = connections[app.connection].clients;
    return clients ? clients->take(&app.secrets) : nullptr;
  }
  // Such as "davit delete", for that app alone, as it is to be typed.
  [[nodiscard]] std::string command_for(const App& app, diagnosis::CommandLine command) const {
    return diagnosis::shell_line(std::move(command), {"-a", app.entry.app.name, "-n", app.entry.app.ns, "--context",
                                                      connections[app.connection].clients->config().context});
  }
  [[nodiscard]] bool writes(const StackRecord& record) const {
    return record.members != record.members_before ||
           std::ranges::any_of(record.apps, [&](std::size_t each) { return apps[each].writes(); });
  }
  [[nodiscard]] bool writes() const {
    return std::ranges::any_of(records, [&](const StackRecord& each) { return writes(each); });
  }
};

// Hears of every app, on that app's thread.
class Reporter {
 public:
  virtual ~Reporter() = default;
  virtual void on(const App& app, const deploy::Event& event) = 0;
};

class AppReporter : public deploy::Reporter {
 public:
  AppReporter(const App& app, stack::Reporter& out) : app_(app), out_(out) {}
  void on(const AppName& /*name*/, const deploy::Event& event) override { out_.on(app_, event); }

 private:
  const App& app_;
  stack::Reporter& out_;
};

// With the app's label before each message.
inline Diagnostics labelled(const App& app, Diagnostics problems) {
  for (Diagnostic& each : problems) each.message.insert(0, app.label + ": ");
  return problems;
}

}  // namespace davit::stack
