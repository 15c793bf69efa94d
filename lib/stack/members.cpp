#include "stack/members.hpp"

#include "base/text.hpp"
#include "plan/foreign_objects.hpp"
#include "stack/order.hpp"
#include "stack/targets.hpp"

namespace davit::stack {
namespace {

std::string cluster_key(const Connection& connection) {
  return text_at(connection.cluster, text_at(connection.cluster, "uid").empty() ? "server" : "uid");
}

std::string stack_name_at(const Plan& plan, const Connection& connection) {
  return connection.ns + "/" + plan.stack.name;
}

void add_app(Plan& plan, Entry entry, App::Role role, std::size_t connection, bool is_selected) {
  plan.records[plan.connections[connection].record].apps.push_back(plan.apps.size());
  std::string label = label_of(entry.target, role == App::Role::namespaces ? "Namespaces" : entry.app.name);
  const bool rolls_back = plan.options.given.contains("--rollback-on-failure")
                              ? plan.options.rolls_back
                              : true_at(entry.keys, "rollbackOnFailure");
  plan.apps.push_back({std::move(entry), std::move(label), role, connection, is_selected, rolls_back});
}

void add_records(Plan& plan) {
  std::map<std::pair<std::string, std::string>, std::size_t> records;
  for (std::size_t index = 0; index < plan.connections.size(); ++index) {
    Connection& connection = plan.connections[index];
    const auto [found, is_new] = records.try_emplace({cluster_key(connection), connection.ns}, plan.records.size());
    connection.record = found->second;
    if (!is_new) continue;
    plan.records.emplace_back();
    if (plan.options.group) continue;
    plan.records.back().own_app = plan.apps.size();
    add_app(plan, {connection.target.name, plan::record_of_stack({connection.ns, plan.stack.name})},
            App::Role::namespaces, index, true);
  }
}

void read_own_record(Plan& plan, StackRecord& record, Reporter& out) {
  if (!record.own_app) return;
  App& own = plan.apps[*record.own_app];
  const Connection& connection = plan.connections[own.connection];
  const plan::Options& given = plan.options.base.options;
  deploy::Request request{{{.app = own.entry.app,
                            .remembered = {.history_max = 0, .stack = stack_name_at(plan, connection)},
                            .preview = given.preview,
                            .delete_foreign = given.delete_foreign,
                            .ignores_dependents = true,
                            .now = given.now}}};
  request.limits = plan.options.base.limits;
  const std::shared_ptr<kube::Client> client = plan.client_of(own);
  deploy::Run& run = own.run.emplace(
      std::move(request),
      client ? observe::load_app_state(*client, own.entry.app, "", &connection.discovery) : observe::AppState{});
  if (run.app.record_denied) throw kube::error_from(run.app.record_denied, "read the stack's record");
  AppReporter reporter(own, out);
  try {
    if (client) run.with_all_documents(*client, reporter);
  } catch (const Error& error) {
    throw Error(replace_all(error.what(), "the app " + own.entry.app.name, "the stack " + plan.stack.name),
                error.problems().front().hint);
  }
  record.members_before = observe::settings_of(run.app).members;
}

void report_two_targets(Plan& plan, const Entry& entry, const std::string& other) {
  plan.findings.error(
      plan::Code::stack,
      {fmt::format("the targets {} and {} share a cluster, and both have the app {} in the namespace {}", other,
                   entry.target, entry.app.name, entry.app.ns),
       entry.where, "Give one of them another namespace, or the app only one of them."});
}

bool has_app(const Stack& stack, const std::string& target, const Connection& connection, const std::string& app) {
  const Target* found = stack.find_target(target);
  return found != nullptr && std::ranges::any_of(stack.entries_of(*found, connection.ns),
                                                 [&](const Entry& each) { return each.app.str() == app; });
}

// Each app that the file has for a cluster, with its target.
using Claims = std::map<std::pair<std::string, std::string>, std::string>;

void add_entries(Plan& plan, std::size_t index, Claims& claims) {
  const Connection& connection = plan.connections[index];
  const plan::Members& members = plan.records[connection.record].members_before;
  const Selection& selection = plan.options.selection;
  for (Entry& entry : plan.stack.entries_of(connection.target, connection.ns)) {
    const auto [claim, is_new] = claims.try_emplace({cluster_key(connection), entry.app.str()}, entry.target);
    const auto stored = members.find(entry.app.str());
    if (!is_new) {
      report_two_targets(plan, entry, claim->second);
    } else if (stored != members.end() && stored->second.target != entry.target &&
               has_app(plan.stack, stored->second.target, connection, stored->first) && !selection.targets.empty()) {
      report_two_targets(plan, entry, stored->second.target);
    }
    const bool is_selected = selection.apps.empty() || is_among(entry.app.name, selection.apps);
    add_app(plan, std::move(entry), plan.options.deletes() ? App::Role::deleted : App::Role::deployed, index,
            is_selected);
  }
}

// The members that no selected target has in the file. Only those of such a target are deleted.
void add_other_members(Plan& plan, StackRecord& record, const Claims& claims) {
  const std::size_t first = plan.apps[record.apps.front()].connection;

  for (const auto& [name, member] : record.members_before) {
    if (claims.contains({cluster_key(plan.connections[first]), name})) continue;
    const auto is_its = [&, &target = member.target](const Connection& each) {
      return each.target.name == target && &plan.records[each.record] == &record;
    };
    const auto connection = std::ranges::find_if(plan.connections, is_its);
    const bool is_connected = connection != plan.connections.end();

    const bool goes =
        is_connected && (plan.options.deletes() ? plan.options.selection.apps.empty() : plan.options.prunes());
    add_app(plan, {member.target, app_named(name).value_or(AppName{})}, App::Role::deleted,
            is_connected ? static_cast<std::size_t>(connection - plan.connections.begin()) : first, goes);
  }
}

void note_gone_targets(Plan& plan) {
  std::map<std::string, std::vector<std::string>> commands;
  for (const App& app : plan.apps) {
    if (app.record() != nullptr && app.role == App::Role::deleted &&
        plan.stack.find_target(app.entry.target) == nullptr)
      commands[app.entry.target].push_back(plan.command_for(app, {"davit", "delete"}));
  }
  for (const auto& [target, lines] : commands)
    plan.findings.note(plan::Code::stack,
                       fmt::format("The target {} has left the file. Its apps stay until you delete them:\n  {}",
                                   target.empty() ? "without a name" : target, join(lines, "\n  ")));
}

}  // namespace

void find_apps(Plan& plan, Reporter& out) {
  add_records(plan);
  run_each(plan.records.size(), plan.records.size(),
           [&](std::size_t index) { read_own_record(plan, plan.records[index], out); });
  Claims claims;
  for (std::size_t index = 0; index < plan.connections.size(); ++index) add_entries(plan, index, claims);
  throw_if_any(plan.findings.of(plan::Severity::error));
  for (const std::string& name : plan.options.group.value_or(std::vector<std::string>{})) {
    const AppName app{plan.connections.front().ns, name};
    if (!claims.contains({cluster_key(plan.connections.front()), app.str()}))
      add_app(plan, {"", app}, App::Role::deleted, 0, true);
  }
  for (StackRecord& record : plan.records) {
    if (record.own_app) add_other_members(plan, record, claims);
  }
}

void check_claims(Plan& plan) {
  note_gone_targets(plan);
  for (App& app : plan.apps) {
    if (!app.run || app.role == App::Role::namespaces || plan.options.group) continue;
    const std::string own = stack_name_at(plan, plan.connections[app.connection]);
    const std::string other = observe::settings_of(app.run->app).stack;
    plan::Options& options = app.run->request.options;
    if (!plan.options.of_drift) options.remembered.stack = own;
    // Otherwise a stack would never be rid of one that was deleted by hand.
    const bool is_gone = app.entry.keys.is_null() && app.record() == nullptr && plan.options.prunes();
    app.is_selected = app.is_selected || is_gone;
    if (!app.is_selected || is_among(other, {"", own})) continue;
    if (app.entry.keys.is_null()) {
      app.run.reset();
    } else if (!options.take_over || app.role == App::Role::deleted) {
      plan.findings.error(plan::Code::other_owner,
                          {fmt::format("the app {} belongs to the stack {}", app.label, other), app.entry.where,
                           "A deploy with --take-over moves it into this one."});
    }
  }
}

void check_needed_targets(Plan& plan) {
  std::map<std::string, std::string> needed;  // Each with one that needs it.
  for (const Connection& connection : plan.connections) {
    for (const std::string& name : connection.target.needs) needed.emplace(name, connection.target.name);
  }
  for (const Connection& connection : plan.connections) needed.erase(connection.target.name);
  const std::vector<std::string>& apps = plan.options.selection.apps;
  for (const auto& [name, dependent] : needed) {
    std::vector<std::string> missing;
    std::vector<Entry> entries = plan.stack.entries_of(*plan.stack.find_target(name), "");
    const auto is_left_out = [&](const Entry& each) { return !apps.empty() && !is_among(each.app.name, apps); };
    if (std::ranges::all_of(entries, is_left_out)) continue;
    try {
      const Connection connection = connect(*plan.stack.find_target(name), plan.options);
      const std::shared_ptr<kube::Client> client = connection.clients->take();
      for (const Entry& entry : plan.stack.entries_of(connection.target, connection.ns)) {
        if (is_left_out(entry)) continue;
        const std::optional<state::Record> record = observe::read_record(*client, entry.app);
        if (!record || !is_deployed(&*record)) {
          missing.push_back(entry.app.name);
        } else if (record->revisions.back().rollback_to != 0) {
          missing.push_back(entry.app.name + " (it was rolled back)");
        }
      }
    } catch (const Error& error) {
      plan.findings.warn(plan::Code::stack,
                         {fmt::format("cannot tell whether the target {}, which {} needs, is deployed: {}", name,
                                      dependent, error.what())});
    }
    if (missing.empty()) continue;
    plan.findings.error(plan::Code::stack,
                        {.message = fmt::format("the target {} needs {}, where this is not deployed: {}", dependent,
                                                name, some_of(missing, 10)),
                         .hint = "--with-needs deploys that first."});
  }
}

}  // namespace davit::stack
