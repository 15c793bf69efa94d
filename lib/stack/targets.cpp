#include "stack/targets.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "kube/discovery.hpp"
#include "object/selector.hpp"

namespace davit::stack {
namespace {

void require_known(const char* flag, const char* noun, const std::vector<std::string>& names,
                   const std::vector<std::string>& known) {
  for (const std::string& name : names) {
    if (!name.empty() && is_among(name, known)) continue;
    throw Error(fmt::format("{}: the stack has no {} \"{}\"", flag, noun, name),
                did_you_mean(name, known, known.empty() ? "" : "It has: " + some_of(known, 20)));
  }
}

void check_pin(const Connection& connection) {
  const std::string& pinned = connection.target.cluster;
  const std::string& uid = text_at(connection.cluster, "uid");
  if (pinned.empty() || pinned == uid) return;
  if (uid.empty())
    throw Error("it is pinned to a cluster, and you may not read the Namespace kube-system, whose UID would tell");
  throw Error(fmt::format("the context {} leads to another cluster than the one that it is pinned to",
                          connection.clients->config().context),
              fmt::format("There, at {}, kube-system has the UID {}.", connection.clients->config().server, uid));
}

}  // namespace

bool Selection::has(const Entry& entry) const {
  Json own = {{"name", entry.app.name}, {"namespace", entry.app.ns}};
  for_each_member(entry.labels, "", [&](const std::string& key, const Json& value) { own[key] = value; });
  return (apps.empty() || is_among(entry.app.name, apps)) &&
         (labels.empty() || std::ranges::any_of(labels, [&](const Json& each) { return selects(each, own); }));
}

std::vector<Target> selected_targets(const Stack& stack, const Selection& selection) {
  std::vector<std::string> targets = mapped(stack.targets, &Target::name);
  std::erase(targets, "");
  require_known("--target", "target", selection.targets, targets);
  std::set<std::string> wanted(selection.targets.begin(), selection.targets.end());
  std::vector<std::string> apps;
  std::vector<Target> selected;
  for (const Target& each : stack.targets | std::views::reverse) {
    if (!selection.targets.empty() && !wanted.contains(each.name)) continue;
    throw_if_any(each.problems);
    if (selection.with_needs) wanted.insert(each.needs.begin(), each.needs.end());
    bool has_app = selection.has_all_apps();
    for (const Entry& entry : has_app ? Entries() : each.entries_in("")) {
      has_app = has_app || selection.has(entry);
      add_once(apps, entry.app.name);
    }
    if (has_app) selected.insert(selected.begin(), each);
  }
  require_known("--app", selection.targets.empty() ? "app" : "app for these targets called", selection.apps, apps);
  if (selected.empty()) throw Error("--selector: no app has these labels");
  return selected;
}

CommandLine flags_for(const kube::ConfigOptions& config) {
  CommandLine flags;
  for (const auto& [flag, value] :
       {std::pair{"--kubeconfig", config.kubeconfig}, {"--context", config.context}, {"--as", config.as_user}}) {
    if (!value.empty()) append(flags, {flag, value});
  }
  for (const std::string& group : config.as_groups) append(flags, {"--as-group", group});
  return flags;
}

Connection connect(const Target& target, const Options& options) {
  Connection connection{target, target.ns.empty() ? options.ns : target.ns};
  if (options.offline) {
    if (connection.ns.empty()) connection.ns = "default";
    connection.cluster["server"] = target.context;
    if (const auto* snapshot = find_in(options.snapshots, target.name))
      connection.discovery = (connection.snapshot = *snapshot)->discovery();
    return connection;
  }
  kube::ConfigOptions config = options.connection;
  if (!target.context.empty()) config.context = target.context;
  connection.clients = std::make_shared<Clients>(kube::load_config(config), options.listeners);
  if (connection.ns.empty()) connection.ns = connection.clients->config().ns;
  // In a pod there is no context to name.
  if (const std::string& used = connection.clients->config().context; is_among(used, kube::context_names(config)))
    config.context = used;
  connection.flags = flags_for(config);
  const std::shared_ptr<kube::Client> client = connection.clients->take();
  kube::Batch batch(*client);
  kube::discover(batch, connection.discovery);
  connection.cluster = state::cluster_of(*client);
  batch.wait();
  check_pin(connection);
  return connection;
}

std::vector<Connection> connect_all(const Stack& stack, const Options& options) {
  const std::vector<Target> targets = selected_targets(stack, options.selection);
  std::vector<Connection> connections(targets.size());
  std::vector<Diagnostics> problems(targets.size());
  run_each(targets.size(), targets.size(), [&](std::size_t index) {
    try {
      connections[index] = connect(targets[index], options);
    } catch (const Error& error) {
      problems[index] = error.problems();
      for (Diagnostic& each : problems[index]) {
        if (!targets[index].name.empty()) each.message.insert(0, "the target " + targets[index].name + ": ");
        if (targets.size() > 1)
          each.hint = join_filled({each.hint, "To leave it out, name the others with --target."}, "\n");
      }
    }
  });
  Diagnostics all;
  for (Diagnostics& each : problems) append(all, std::move(each));
  throw_if_any(std::move(all));
  return connections;
}

bool is_on_cluster_of(const Target& target, const Connection& connection, const Options& options) {
  if (!target.cluster.empty()) return target.cluster == text_at(connection.cluster, "uid");
  kube::ConfigOptions config = options.connection;
  if (!target.context.empty()) config.context = target.context;
  try {
    return kube::load_config(config).server == connection.clients->config().server;
  } catch (const Error&) {
    return false;  // A pipeline often has only its own target's context.
  }
}

std::string label_of(const std::string& target, const std::string& app) {
  return target.empty() ? app : target + "/" + app;
}

}  // namespace davit::stack
