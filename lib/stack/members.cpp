#include "stack/members.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "chart/earlier_release.hpp"
#include "object/other_tools.hpp"
#include "observe/reads.hpp"
#include "plan/foreign_objects.hpp"
#include "stack/history.hpp"
#include "stack/targets.hpp"

namespace davit::stack {
namespace {

std::string cluster_key(const Connection& connection) {
  return text_at(connection.cluster, text_at(connection.cluster, "uid").empty() ? "server" : "uid");
}

App own_app_of(const Stack& stack, const Options& options, const Connection& connection, std::size_t index,
               const Listener& out) {
  const plan::Options& given = options.base.options;
  App own{{connection.target.name, plan::record_of_stack({connection.ns, stack.name})},
          label_of(connection.target.name, "Namespaces"),
          App::Role::namespaces,
          index,
          true,
          connection.clients};
  own.request.source = deploy::Documents{};
  own.request.options = {.app = own.entry.app,
                         .remembered = {.history_max = 0, .stack = connection.ns + "/" + stack.name},
                         .limits = given.limits,
                         .release = given.release == plan::Release::none ? given.release : plan::Release::forget,
                         .preview = given.preview,
                         .delete_foreign = given.delete_foreign,
                         .ignores_dependents = true,
                         .now = given.now};
  own.snapshot = connection.snapshot;
  if (own.snapshot) own.state = own.snapshot->state_of(own.entry.app);
  if (!own.clients) return own;
  const std::shared_ptr<kube::Client> client = own.client();
  own.state = observe::load_app_state(*client, own.entry.app, "", &connection.discovery);
  if (own.state.record_denied) throw kube::error_from(own.state.record_denied, "read the stack's record");
  AppReporter reporter(own, out);
  own.state = deploy::await_turn(*client, own.request.options, own.state, reporter);
  return own;
}

bool has_app(const Stack& stack, const std::string& target, const Connection& connection, const std::string& app) {
  const Target* found = stack.find_target(target);
  return found != nullptr && found->problems.empty() &&
         std::ranges::any_of(found->entries_in(connection.ns),
                             [&](const Entry& each) { return each.app.str() == app; });
}

// As with helmfile, only `installed: false` deletes a release.
bool is_left_alone(const std::string& app, const plan::Member& member, const Connection& connection) {
  const auto is = [&](Entry::State state) {
    return std::ranges::any_of(connection.target.entries_in(connection.ns, state),
                               [&](const Entry& each) { return each.app.str() == app; });
  };
  return (member.is_of_helmfile || is(Entry::State::disabled)) && !is(Entry::State::uninstalled);
}

class AppFinder {
 public:
  AppFinder(const Stack& stack, const Options& options, const Connections& connections)
      : stack_(stack), options_(options), connections_(connections) {}

  Membership run(const Listener& out) && {
    add_records(out);
    for (std::size_t index = 0; index < connections_.size(); ++index) add_entries(index);
    throw_if_any(std::move(problems_));
    for (const std::string& name : options_.group.value_or(std::vector<std::string>{})) {
      const AppName app{connections_.front().ns, name};
      if (!targets_.contains({cluster_key(connections_.front()), app.str()}))
        add({"", app}, App::Role::deleted, 0, true);
    }
    for (const StackRecord& record : found_.records) add_other_members(record);
    return std::move(found_);
  }

 private:
  void add_records(const Listener& out) {
    std::map<std::pair<std::string, std::string>, std::size_t> records;
    for (std::size_t index = 0; const Connection& each : connections_) {
      const auto [found, is_new] = records.try_emplace({cluster_key(each), each.ns}, found_.records.size());
      if (is_new) found_.records.push_back({.cluster = {each.discovery}});
      found_.records[record_of_.emplace_back(found->second)].connections.push_back(index++);
    }
    found_.apps.resize(options_.group ? 0 : records.size());
    run_each(found_.apps.size(), records.size(), [&](std::size_t index) {
      StackRecord& record = found_.records[index];
      const std::size_t first = record.connections.front();
      found_.apps[index] = own_app_of(stack_, options_, connections_[first], first, out);
      record.own_app = record.apps.emplace_back(index);
      record.members = observe::settings_of(found_.apps[index].state).members;
    });
  }

  void add(Entry entry, App::Role role, std::size_t connection, bool is_selected) {
    std::string label = label_of(entry.target, entry.app.name);
    // An app whose namespace has changed leaves its old self behind.
    if (!labels_.insert(label).second) label += " (in " + entry.app.ns + ")";
    found_.records[record_of_[connection]].apps.push_back(found_.apps.size());
    found_.apps.push_back({std::move(entry), std::move(label), role, connection, is_selected,
                           connections_[connection].clients, connections_[connection].flags,
                           connections_[connection].snapshot});
  }

  void check_context(const Entry& entry, const Connection& connection) {
    if (!connection.clients || is_among(entry.context, {"", connection.clients->config().context})) return;
    problems_.push_back({fmt::format("the release {} has the kubeContext {}, and this run is for the context {}",
                                     entry.app.name, entry.context, connection.clients->config().context),
                         entry.where, "Give its target that context. All releases of an environment need the same."});
  }

  void add_entries(std::size_t index) {
    const Connection& connection = connections_[index];
    const plan::Members& members = found_.records[record_of_[index]].members;
    for (Entry& entry : connection.target.entries_in(connection.ns)) {
      check_context(entry, connection);
      const auto [claim, is_new] = targets_.try_emplace({cluster_key(connection), entry.app.str()}, entry.target);
      const auto stored = members.find(entry.app.str());
      const bool is_of_other = stored != members.end() && stored->second.target != entry.target &&
                               has_app(stack_, stored->second.target, connection, stored->first) &&
                               !options_.selection.targets.empty();
      if (!is_new || is_of_other)
        problems_.push_back(
            {fmt::format("the targets {} and {} share a cluster, and both have the app {} in the namespace {}",
                         is_new ? stored->second.target : claim->second, entry.target, entry.app.name, entry.app.ns),
             entry.where, "Give one of them another namespace, or the app only one of them."});
      const bool is_selected = options_.selection.has(entry);
      add(std::move(entry), options_.deletes() ? App::Role::deleted : App::Role::deployed, index, is_selected);
    }
  }

  // The members that no selected target has in the file. Only the members of such a target are deleted.
  void add_other_members(const StackRecord& record) {
    for (const auto& [name, member] : record.members) {
      if (targets_.contains({cluster_key(connections_[record.connections.front()]), name})) continue;
      const auto own = std::ranges::find(record.connections, member.target,
                                         [&](std::size_t each) { return connections_[each].target.name; });
      const bool is_connected = own != record.connections.end();
      Entry entry{member.target, app_named(name).value_or(AppName{})};
      if (is_connected && !options_.deletes() && options_.rollback_to.empty() &&
          is_left_alone(name, member, connections_[*own]))
        entry.state = Entry::State::disabled;
      const bool goes = is_connected && options_.prunes() && entry.state != Entry::State::disabled;
      add(std::move(entry), App::Role::deleted, is_connected ? *own : record.connections.front(), goes);
    }
  }

  const Stack& stack_;
  const Options& options_;
  const Connections& connections_;
  Membership found_;
  std::vector<std::size_t> record_of_;                                  // For each connection.
  std::map<std::pair<std::string, std::string>, std::string> targets_;  // Of each app that the file has for a cluster.
  std::set<std::string> labels_;
  Diagnostics problems_;
};

// For an app that has a record, and is or was a release of a helmfile.
void check_release(const App& app, const Options& options, plan::Findings& findings) {
  if (app.entry.state == Entry::State::disabled && options.prunes())
    findings.note(plan::Code::stack, fmt::format("{} is left alone: the helmfile has disabled it, or no longer has it. "
                                                 "installed: false deletes it.",
                                                 app.label));
  if (app.is_selected && app.entry.origin == Entry::Origin::helmfile &&
      app.request.options.release == plan::Release::forget)
    findings.warn(
        plan::Code::previous_owner,
        {.message = app.label + " becomes no Helm release, so helmfile will refuse its objects",
         .hint =
             "To go back to helmfile, pass --to helm. After this run, that takes a deploy with --take-over first."});
}

// A rollback counts back from the stack's last revision, which knows nothing of what was done to one app since.
void check_changed_alone(const App& app, const Apps& apps, const StackRecords& records, const Options& options,
                         plan::Findings& findings) {
  for (const StackRecord& record : records) {
    if (!record.own_app || !is_among(app.connection, record.connections)) continue;
    const Revisions& all = revisions_in(apps[*record.own_app].state.record, app.entry.target);
    if (all.empty() || app.record()->revisions.empty() || all.back().outcome != plan::outcome_succeeded ||
        options.rollback_to.at(app.entry.target) == all.back().number)
      continue;
    const auto last = std::ranges::find(all.back().members, app.entry.app.str(), &plan::MemberRevision::app);
    if (last == all.back().members.end() || last->number >= app.record()->revisions.back().number) continue;
    findings.warn(plan::Code::history,
                  {.message = fmt::format(
                       "{} was changed by itself after the stack's last revision, {}, and this goes back past both",
                       app.label, all.back().number),
                   .hint = fmt::format("--to {} undoes only what came after that revision.", all.back().number)});
  }
}

}  // namespace

Membership find_apps(const Stack& stack, const Options& options, const Connections& connections, const Listener& out) {
  return AppFinder(stack, options, connections).run(out);
}

plan::Findings check_members(const Stack& stack, const Options& options, const StackRecords& records,
                             const Apps& apps) {
  plan::Findings findings;
  std::map<std::string, std::vector<std::string>> of_gone_targets;
  for (const App& app : apps) {
    const bool is_listed = std::ranges::any_of(records, [&](const StackRecord& each) {
      return is_among(app.connection, each.connections) &&
             (each.members.empty() || each.members.contains(app.entry.app.str()));
    });
    if (options.of_drift && app.role == App::Role::deployed && !app.is_selected && is_listed && !app.state.record &&
        !app.state.record_denied && options.selection.has_all_apps()) {
      findings.warn(plan::Code::missing_record,
                    {fmt::format("{} is not deployed: there is no record of it in {}", app.label, app.entry.app.ns)});
    } else if (!app.is_selected && !app.errors.empty()) {
      const std::string& why = app.errors.front().message;
      findings.warn(
          plan::Code::stack,
          {options.of_drift ? fmt::format("{} is left out: {}", app.label, why)
                            : fmt::format("cannot tell what {}, which is left out, has: {}", app.label, why)});
    }
    if (app.record() == nullptr || app.role == App::Role::namespaces || options.group) continue;
    if (app.role == App::Role::deleted && stack.find_target(app.entry.target) == nullptr)
      of_gone_targets[app.entry.target].push_back(app.command({"davit", "delete"}));
    if (app.entry.revision && app.entry.revision->is_outside)
      findings.note(plan::Code::stack,
                    app.label + " is left as it is: it ran at that time too, but was not yet in the stack.");
    check_release(app, options, findings);
    if (app.is_selected && options.rollback_to.contains(app.entry.target))
      check_changed_alone(app, apps, records, options, findings);
    const plan::Options& own = app.request.options;
    const std::string& other = app.record()->settings.stack;
    if (app.is_selected && !options.of_drift && !is_among(other, {"", own.remembered.stack}) &&
        (!own.take_over || app.role == App::Role::deleted))
      findings.error(plan::Code::other_owner, {fmt::format("the app {} belongs to the stack {}", app.label, other),
                                               app.entry.where, "A deploy with --take-over moves it into this one."});
  }
  for (const auto& [target, lines] : of_gone_targets)
    findings.note(plan::Code::stack,
                  fmt::format("The target {} has left the file. Its apps stay until you delete them:\n  {}",
                              target.empty() ? "without a name" : target, join(lines, "\n  ")));
  return findings;
}

plan::Findings check_uninstalled(const Connections& connections) {
  plan::Findings findings;
  for (const Connection& connection : connections) {
    plan::ClusterState cluster{connection.discovery};
    for (const Entry& entry : connection.target.entries_in(connection.ns, Entry::State::uninstalled)) {
      const plan::Answer records = observe::until_answered(*connection.clients->take(), cluster,
                                                           [&] { return chart::helm_records(cluster, entry.app); });
      if (!chart::release_of_helm(records.objects).exists) continue;
      findings.warn(
          plan::Code::previous_owner,
          {fmt::format("the release {} has installed: false, but is still Helm's, and davit deletes only its own",
                       label_of(entry.target, entry.app.name)),
           entry.where, "To delete it: " + helm_line({"uninstall"}, entry.app, connection.flags)});
    }
  }
  return findings;
}

}  // namespace davit::stack
