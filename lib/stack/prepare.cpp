#include "stack/prepare.hpp"

#include <future>

#include <fmt/core.h>

#include "checks/thresholds.hpp"
#include "kinds/builtin.hpp"
#include "observe/reads.hpp"
#include "stack/members.hpp"
#include "stack/promotion.hpp"
#include "stack/read_apps.hpp"
#include "stack/requests.hpp"
#include "stack/targets.hpp"
#include "state/saved_plan.hpp"

namespace davit::stack {
namespace {

StackRecords with_namespaces_read(StackRecords records, const Apps& apps, const Connections& connections) {
  run_each(records.size(), records.size(), [&](std::size_t index) {
    StackRecord& record = records[index];
    const std::shared_ptr<Clients>& clients = connections[record.connections.front()].clients;
    if (!record.own_app || !clients) return;
    for (const std::string& ns : namespaces_of(apps, record))
      record.cluster.ask({{kinds::namespace_id(ns), kinds::resource_of(kinds::name_space)}});
    observe::read(*clients->take(), record.cluster);
  });
  return records;
}

// The file's apps and the record's, rendered.
Plan with_apps(const Stack& stack, const Options& options, const Listener& out) {
  Connections connections = connect_all(stack, options);
  Membership found = find_apps(stack, options, connections, out);
  auto records = std::async(std::launch::async, [&, apps = found.apps] {
    return options.deletes() ? found.records : with_namespaces_read(found.records, apps, connections);
  });
  Apps apps =
      render_apps(read_apps(std::move(found.apps), stack, options, connections, out), found.records, options, out);
  StackRecords with_namespaces = records.get();
  return {.stack = stack,
          .options = options,
          .connections = std::move(connections),
          .records = std::move(with_namespaces),
          .apps = std::move(apps)};
}

// Plans those of the selected apps that have no plan yet, or only those that are deleted.
Plan with_plans(Plan plan, bool only_deleted, const Listener& out) {
  const Options& options = plan.options;
  const std::vector<deploy::Request> requests = requests_of(plan);
  for_each_app(plan.apps, options, [&](const App& app, std::size_t index) {
    // A stack that was never deployed has nothing of its own to delete, or to have drifted.
    const bool is_idle =
        app.role == App::Role::namespaces && (options.of_drift || (options.deletes() && app.record() == nullptr));
    if (!app.is_selected || (!app.clients && !app.snapshot) || app.has_left_for_other_stack || is_idle ||
        plan.plans[index] || (only_deleted && app.role != App::Role::deleted))
      return;
    if (!options.saved.empty() && !requests[index].approval)
      throw plan::NotApproved("it has joined the stack since the plan was saved",
                              "Save a new one with davit diff --out.");
    if (app.snapshot) {
      plan.plans[index] = app.snapshot->prepare(
          requests[index],
          app.role == App::Role::deployed ? app.rendered : app.snapshot->render(requests[index], app.state));
      return;
    }
    AppReporter reporter(app, out);
    plan.plans[index] = deploy::plan_app(*app.client(), requests[index], app.state, reporter,
                                         app.role == App::Role::deployed ? &app.rendered : nullptr);
  });
  return plan;
}

// What an app that goes needs is known from its live objects, which its plan has read.
std::vector<Objects> objects_by_app(const Plan& plan) {
  std::vector<Objects> objects;
  for (std::size_t index = 0; index < plan.apps.size(); ++index) {
    Objects& own = objects.emplace_back(plan.shares[index].objects);
    if (plan.plan_of(index) == nullptr) continue;
    for (const plan::Step& step : plan.plan_of(index)->plan.steps) {
      if (step.deletes()) own.push_back(step.object);
    }
  }
  return objects;
}

// The targets that the run leaves out although they are on the connection's cluster.
std::vector<std::string> other_targets_at(const Plan& plan, const Connection& connection) {
  // One cluster may have several addresses, so the stack's records there count too.
  std::set<std::string> recorded;
  for (const StackRecord& record : plan.records) {
    if (!state::is_same_cluster(plan.connections[record.connections.front()].cluster, connection.cluster)) continue;
    for (const auto& [app, member] : record.members) recorded.insert(member.target);
  }
  std::vector<std::string> names;
  for (const Target& target : plan.stack.targets) {
    const auto is_it = [&](const Connection& each) { return each.target.name == target.name; };
    if (std::ranges::none_of(plan.connections, is_it) &&
        (recorded.contains(target.name) || is_on_cluster_of(target, connection, plan.options)))
      names.push_back(target.name);
  }
  return names;
}

std::map<ObjectId, const App*> pruned_at(const Plan& plan, std::size_t connection) {
  std::map<ObjectId, const App*> pruned;
  for (std::size_t index = 0; index < plan.apps.size(); ++index) {
    if (plan.apps[index].connection != connection || plan.plan_of(index) == nullptr) continue;
    for (const plan::Step& step : plan.plan_of(index)->plan.steps) {
      if (step.deletes() && !step.is_other_tools_record()) pruned[step.id()] = &plan.apps[index];
    }
  }
  return pruned;
}

// An object that is pruned may have moved to an app that the run leaves out, so all those have to be known.
Diagnostics doubts_about_prunes(const Plan& plan, std::size_t connection, const Listener& out) {
  const std::map<ObjectId, const App*> pruned = pruned_at(plan, connection);
  Diagnostics doubts;
  const auto look_at = [&](const Plan& other) {
    for (const App& app : other.apps) {
      if (app.role != App::Role::deployed || (&other == &plan && app.is_selected) ||
          !state::is_same_cluster(other.connections[app.connection].cluster, plan.connections[connection].cluster))
        continue;
      if (!app.errors.empty())
        doubts.push_back(
            {fmt::format("{} would delete {}, which may have moved to {}: {}", pruned.begin()->second->label,
                         pruned.begin()->first.str(), app.label, app.errors.front().message),
             app.entry.where, "Put that right first."});
      for (const Object& each : app.objects) {
        if (pruned.contains(each.id()))
          doubts.push_back({fmt::format("{} would delete {}, which has moved to {}", pruned.at(each.id())->label,
                                        each.id().str(), app.label),
                            app.entry.where, "Deploy both in one run."});
      }
    }
  };
  if (pruned.empty()) return {};
  look_at(plan);
  // A rollback and a comparison have no sources of other targets.
  if (!plan.options.rollback_to.empty() || plan.options.offline) return doubts;
  Options others = plan.options;
  others.selection = {.targets = other_targets_at(plan, plan.connections[connection])};
  others.base.options.preview = true;
  others.inputs.regenerated.clear();
  if (!others.selection.targets.empty()) look_at(with_apps(plan.stack, others, out));
  return doubts;
}

}  // namespace

Plan prepare(const Stack& stack, const Options& options, const Listener& out) {
  const bool writes_manifests = !options.deletes() && !options.of_drift;
  Plan plan = with_apps(stack, options, out);
  plan.plans.resize(plan.apps.size());
  plan.findings = check_members(stack, options, plan.records, plan.apps);

  Ownership ownership = writes_manifests ? ownership_of(plan.apps, plan.records) : as_defined(plan.apps);
  plan.shares = std::move(ownership.shares);
  if (!options.stops_at_order) plan = with_plans(std::move(plan), /*only_deleted=*/true, out);

  plan.needs = needs_of(plan.apps, plan.records, objects_by_app(plan), options);
  for (std::size_t index = 0; index < plan.apps.size(); ++index)
    plan.apps[index].is_selected = plan.needs.is_selected[index];
  append(plan.findings.all, std::move(ownership.findings.all));
  append(plan.findings.all, plan.needs.findings.all);
  if (options.stops_at_order) return plan;
  if (writes_manifests && options.prunes() && !options.offline)
    append(plan.findings.all, check_uninstalled(plan.connections).all);
  if (writes_manifests && options.rollback_to.empty()) {
    Promotion promotion = check_promotion(plan, out);
    append(plan.findings.all, std::move(promotion.findings.all));
    plan.awaited = std::move(promotion.awaited);
  }

  // The plans of apps in a loop, or without their needs, would only add errors that follow from that. A review is
  // still to show the apps that could be read.
  if (!(options.base.options.preview ? plan.findings.of(plan::Severity::error) : errors_of(plan)).empty()) return plan;
  plan = with_plans(std::move(plan), /*only_deleted=*/false, out);
  plan.schedule = schedule_of(plan);
  append(plan.findings.all, plan.schedule.findings.all);
  for (std::size_t index = 0; writes_manifests && options.saved.empty() && index < plan.connections.size(); ++index) {
    for (Diagnostic& each : doubts_about_prunes(plan, index, out))
      plan.findings.error(plan::Code::stack, std::move(each));
  }
  return plan;
}

Diagnostics errors_of(const Plan& plan) {
  Diagnostics errors = plan.findings.of(plan::Severity::error);
  for (std::size_t index = 0; index < plan.apps.size(); ++index) {
    const App& app = plan.apps[index];
    if (const deploy::Prepared* own = plan.plan_of(index)) append(errors, labelled(app, own->errors()));
    for (Diagnostic each : app.is_selected ? app.errors : Diagnostics()) {
      if (each.where.line == 0 && !each.where.file.empty()) each.message.insert(0, each.where.file + ": ");
      if (each.where.line == 0) each.where = app.entry.where;
      append(errors, labelled(app, {each}));
    }
  }
  return errors;
}

Diagnostics exceeded_thresholds(const Plan& plan) {
  const plan::Thresholds& thresholds = plan.options.base.options.thresholds;
  plan::Plan whole{.findings = plan.findings};
  Diagnostics reasons;
  for (std::size_t index = 0; index < plan.apps.size(); ++index) {
    const deploy::Prepared* own = plan.plan_of(index);
    if (own == nullptr) continue;
    append(reasons, labelled(plan.apps[index], checks::exceeded_thresholds(own->plan, {thresholds.fail_on})));
    if (thresholds.max_deletes)
      std::ranges::copy_if(own->plan.steps, std::back_inserter(whole.steps), &plan::Step::writes);
  }
  append(reasons, checks::exceeded_thresholds(whole, thresholds));
  return reasons;
}

}  // namespace davit::stack
