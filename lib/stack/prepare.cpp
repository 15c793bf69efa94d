#include "stack/prepare.hpp"

#include <future>

#include <fmt/core.h>

#include "base/text.hpp"
#include "deploy/documents.hpp"
#include "deploy/order_preview.hpp"
#include "deploy/rollback.hpp"
#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "object/depends_on.hpp"
#include "observe/lookups.hpp"
#include "observe/reads.hpp"
#include "stack/entries.hpp"
#include "stack/members.hpp"
#include "stack/order.hpp"
#include "stack/ownership.hpp"
#include "stack/targets.hpp"

namespace davit::stack {
namespace {

// Each may be running a renderer, or parsing.
constexpr std::size_t most_at_once = 16;

// An error becomes the app's.
void for_each_app(Plan& plan, const std::function<bool(const App&)>& is_meant,
                  const std::function<void(App&, kube::Client*)>& work) {
  std::vector<App*> apps;
  for (App& app : plan.apps) {
    if (app.errors.empty() && is_meant(app)) apps.push_back(&app);
  }
  run_each(apps.size(), std::min(plan.options.parallel, most_at_once), [&](std::size_t index) {
    App& app = *apps[index];
    try {
      work(app, plan.client_of(app).get());
    } catch (const state::StalePlan& stale) {
      throw state::StalePlan(labelled(app, stale.problems()));
    } catch (const Error& error) {
      app.errors = error.problems();
    }
  });
}

void take_saved(const Options& options, const App& app, deploy::Request& request) {
  const auto saved = options.saved.find(app.label);
  if (saved == options.saved.end() && app.is_selected && !options.saved.empty())
    throw state::StalePlan("it has joined the stack since the plan was saved", "Save a new one with davit diff --out.");
  if (saved != options.saved.end() && app.is_selected) request.expected = saved->second.expected;
}

void read_app(const Plan& plan, App& app, kube::Client* client, Reporter& out) {
  const Options& options = plan.options;
  deploy::Run& run = app.run.emplace(request_of(app.entry, options), observe::AppState{});
  deploy::Request& request = run.request;
  request.options.goal = app.role == App::Role::deleted ? plan::Goal::delete_app : plan::Goal::deploy;
  if (app.role == App::Role::deleted) {
    request.options.remembered.record_labels.clear();
    request.options.wait = options.base.options.wait;  // The file's is about readiness.
  }
  request.options.rolls_back = app.rolls_back;
  request.options.ignores_dependents = !options.group;  // That is checked for the stack as a whole.
  if (!options.group) request.thresholds.max_deletes.reset();
  if (client != nullptr)
    run.app = observe::load_app_state(*client, app.entry.app, "", &plan.connections[app.connection].discovery);
  if (app.role == App::Role::deleted) return;
  AppReporter reporter(app, out);
  if (const auto saved = options.saved.find(app.label); saved != options.saved.end()) {
    const plan::Options now = request.options;
    static_cast<state::Input&>(request) = saved->second.input;
    std::tie(request.options.wait, request.options.remembered.history_max, request.options.preview,
             request.options.rolls_back) = std::tie(now.wait, now.remembered.history_max, now.preview, now.rolls_back);
    request.options.owned_by_others.clear();
  } else if (!options.saved.empty()) {
    throw Error("its source could not be read when the plan was saved");
  } else if (options.of_drift && client != nullptr) {
    if (!run.app.record && !run.app.record_denied && options.selection.apps.empty()) app.is_selected = false;
    request = deploy::repeat_last(*client, request, run.app, reporter);
  } else {
    load_source(plan.stack, app.entry, options, request);
  }
}

// An app that is not selected is only looked at, so its lock is not waited for.
void render_app(App& app, kube::Client* client, Reporter& out) {
  if (!app.run) return;
  deploy::Run& run = *app.run;
  AppReporter reporter(app, out);
  const bool preview = std::exchange(run.request.options.preview, run.request.options.preview || !app.is_selected);
  app.request = client != nullptr ? run.with_all_documents(*client, reporter)
                                  : deploy::with_documents(nullptr, run.request, run.app);
  run.request.options.preview = preview;
}

// The cluster's kinds, and those that the apps define. A chart that may ask for one of these is to be rendered again.
Discovery offer_coming_apis(Plan& plan, const StackRecord& record, std::set<const App*>& to_render) {
  Discovery all = plan.connections[plan.apps[record.apps.front()].connection].discovery;
  const std::set<std::string> served = all.api_versions();
  std::set<std::string> coming;
  for (const std::size_t index : record.apps) {
    const App& app = plan.apps[index];
    Discovery own;
    kinds::add_defined_kinds(own, app.request.documents);
    kinds::add_defined_kinds(all, app.request.documents);
    if (app.is_selected || plan.options.selection.with_needs)
      std::ranges::set_difference(own.api_versions(), served, std::inserter(coming, coming.end()));
  }
  for (const std::size_t index : record.apps) {
    App& app = plan.apps[index];
    if (!app.run || !app.run->request.to_render || !app.request.to_render) continue;
    deploy::ChartRequest& wanted = *app.run->request.to_render;
    std::ranges::set_difference(coming, app.request.to_render->release.api_versions,
                                std::inserter(wanted.coming_apis, wanted.coming_apis.end()));
    if (wanted.coming_apis.empty() ||
        (!wanted.chart->traits.asks_for_apis && !app.request.findings.has(plan::Code::lookup)))
      continue;
    app.run->render_again();
    to_render.insert(&app);
  }
  return all;
}

void read_documents(Plan& plan, Reporter& out) {
  const auto is_deployed_app = [](const App& app) { return app.role == App::Role::deployed; };
  for_each_app(
      plan, [](const App& app) { return app.role != App::Role::namespaces; },
      [&](App& app, kube::Client* client) {
        read_app(plan, app, client, out);
        if (is_deployed_app(app)) render_app(app, client, out);
      });
  std::set<const App*> to_render;
  std::vector<Discovery> discoveries;
  discoveries.reserve(plan.records.size());
  for (const StackRecord& record : plan.records) discoveries.push_back(offer_coming_apis(plan, record, to_render));
  for_each_app(plan, is_deployed_app, [&](App& app, kube::Client* client) {
    if (to_render.contains(&app)) render_app(app, client, out);
    app.objects = deploy::applied_objects(app.request.options, app.request.documents,
                                          discoveries[plan.connections[app.connection].record]);
  });
}

// What is wrong with an app that the run is not for only leaves its needs unknown.
void throw_unread(Plan& plan) {
  Diagnostics problems;
  for (const App& app : plan.apps) {
    for (Diagnostic& each : app.is_selected ? labelled(app, app.errors) : Diagnostics{}) {
      if (each.where.line == 0 && !each.where.file.empty())
        each.message.insert(app.label.size(), ": " + each.where.file);
      if (each.where.line == 0) each.where = app.entry.where;
      problems.push_back(std::move(each));
    }
    if (app.is_selected || app.errors.empty()) continue;
    const std::string& why = app.errors.front().message;
    plan.findings.warn(
        plan::Code::stack,
        {plan.options.of_drift ? fmt::format("{} is left out: {}", app.label, why)
                               : fmt::format("cannot tell what {}, which is left out, has: {}", app.label, why)});
  }
  throw_if_any(std::move(problems));
}

void read_namespaces(Plan& plan, StackRecord& record) {
  const std::shared_ptr<kube::Client> client = record.own_app ? plan.client_of(plan.apps[*record.own_app]) : nullptr;
  if (!client || plan.options.deletes()) return;
  std::vector<plan::Lookup> lookups;
  for (const std::string& ns : namespaces_of(plan, record))
    lookups.push_back({kinds::namespace_id(ns), kinds::resource_of(kinds::name_space)});
  record.namespaces.ask(lookups);
  observe::read(*client, record.namespaces);
}

void expect_departures(Plan& plan, const StackRecord& record) {
  const auto going = std::make_shared<plan::Departures>();
  for (const std::size_t index : record.apps) {
    const App& app = plan.apps[index];
    if (!app.is_selected || app.record() == nullptr || app.role == App::Role::namespaces) continue;
    if (app.role == App::Role::deleted) going->app_ids.insert(app.record()->id);
    const std::set<ObjectId> wanted = app.role == App::Role::deployed ? ids_of(app.objects) : std::set<ObjectId>{};
    for (const ObjectId& id : app.record()->inventory | std::views::keys) {
      if (!wanted.contains(id) && !app.moves.contains(id)) going->objects.insert(id);
    }
  }
  for (const std::size_t index : record.apps) {
    if (std::optional<deploy::Run>& run = plan.apps[index].run) run->request.rest_of_stack.going = going;
  }
}

// The inventory of its app tells, which spares reading it.
bool is_coming(const Object& object, const App& maker, const StackRecord& record, const Discovery& served) {
  if (record.namespaces.sought.contains(object.id())) return record.namespaces.known_absent(object.id());
  const state::Record* stored = maker.record();
  if (stored == nullptr || !stored->inventory.contains(object.id()))
    return !maker.run || !maker.run->request.rest_of_stack.moving_in.contains(object.id());
  return object.is(kinds::crd) && (served.preferred(kinds::defined_kind(object)) == nullptr ||
                                   stored->inventory.at(object.id()).digest != digest_of(object.body()));
}

void expect_arrivals(Plan& plan, const StackRecord& record, const Relations& relations) {
  for (std::size_t position = 0; position < record.apps.size(); ++position) {
    App& app = plan.apps[record.apps[position]];
    if (!app.run || app.role != App::Role::deployed) continue;
    deploy::Request& request = app.run->request;
    const auto& named = relations.named[position];
    for (const auto& [maker_position, object] : named | std::views::values) {
      const App& maker = plan.apps[record.apps[maker_position]];
      const bool is_in_time =
          maker.is_selected && maker.role != App::Role::deleted && (!plan.options.group || maker_position < position);
      if (is_in_time && is_coming(object, maker, record, app.run->app.discovery))
        request.rest_of_stack.coming.push_back(object);
    }
    for (const Object& each : plan.options.group ? Objects() : app.objects) {
      for (const ObjectId& id :
           parse_depends_on(each.annotation(depends_on_annotation)).value_or(std::vector<ObjectId>{})) {
        if (named.contains(id)) request.options.owned_by_others.insert(id);
      }
    }
  }
}

void plan_apps(Plan& plan, const std::function<bool(const App&)>& is_meant, Reporter& out) {
  const auto is_due = [&](const App& app) { return app.is_selected && !app.prepared && is_meant(app); };
  for_each_app(plan, is_due, [&](App& app, kube::Client* client) {
    if (!app.run || client == nullptr) return;
    // A stack that was never deployed has nothing of its own to delete, or to have drifted.
    if (app.role == App::Role::namespaces &&
        (plan.options.of_drift || (plan.options.deletes() && app.record() == nullptr)))
      return;
    take_saved(plan.options, app, app.run->request);
    AppReporter reporter(app, out);
    const deploy::Prepared& prepared = app.prepared.emplace(app.run->plan(*client, reporter));
    for (const plan::Step& step : prepared.plan.steps) {
      if (app.role == App::Role::deleted && step.deletes()) app.objects.push_back(step.object);
    }
  });
}

}  // namespace

Plan prepare(Stack stack, Options options, Reporter& out) {
  Plan plan{std::move(stack), std::move(options)};
  plan.connections = connect_all(plan.stack, plan.options);
  find_apps(plan, out);
  std::erase_if(plan.records, [](const StackRecord& each) { return each.apps.empty(); });
  auto reading = std::async(std::launch::async, [&] {
    run_each(plan.records.size(), plan.records.size(),
             [&](std::size_t index) { read_namespaces(plan, plan.records[index]); });
  });
  read_documents(plan, out);
  reading.get();
  throw_unread(plan);
  check_claims(plan);
  for (StackRecord& record : plan.records) {
    if (!plan.options.deletes() && !plan.options.of_drift) share_objects(plan, record);
    expect_departures(plan, record);
  }
  // What an app that goes needs is known from its live objects, which its plan reads.
  if (!plan.options.stops_at_order) plan_apps(plan, [](const App& app) { return app.role == App::Role::deleted; }, out);
  for (StackRecord& record : plan.records) {
    const Relations relations = relate_apps(plan, record);
    record.members = members_after(plan, record);
    choose_namespaces(plan, record);
    expect_departures(plan, record);
    expect_arrivals(plan, record, relations);
  }
  if (plan.options.stops_at_order) return plan;
  if (!plan.options.deletes() && !plan.options.of_drift) check_needed_targets(plan);
  // The plans of apps in a loop, or without their needs, would only add errors that follow from that.
  if (!plan.findings.of(plan::Severity::error).empty()) return plan;
  plan_apps(plan, [](const App&) { return true; }, out);
  order_steps(plan);
  return plan;
}

Diagnostics errors_of(const Plan& plan) {
  Diagnostics errors = plan.findings.of(plan::Severity::error);
  for (const App& app : plan.apps) {
    if (app.is_selected) append(errors, labelled(app, app.prepared ? app.prepared->errors() : app.errors));
  }
  return errors;
}

Diagnostics exceeded_thresholds(const Plan& plan) {
  const plan::Thresholds& thresholds = plan.options.base.thresholds;
  plan::Plan whole{.findings = plan.findings};
  Diagnostics reasons;
  for (const App& app : plan.apps) {
    if (!app.prepared) continue;
    append(reasons, labelled(app, checks::exceeded_thresholds(app.prepared->plan, {thresholds.fail_on})));
    if (thresholds.max_deletes)
      std::ranges::copy_if(app.prepared->plan.steps, std::back_inserter(whole.steps), &plan::Step::writes);
  }
  append(reasons, checks::exceeded_thresholds(whole, thresholds));
  return reasons;
}

}  // namespace davit::stack
