#include "stack/read_apps.hpp"

#include <ranges>

#include "deploy/order_preview.hpp"
#include "deploy/rollback.hpp"
#include "kinds/crd.hpp"
#include "plan/foreign_objects.hpp"
#include "plan/option_table.hpp"
#include "source/files.hpp"
#include "stack/rollback.hpp"

namespace davit::stack {
namespace {

plan::Options options_of(const App& app, const Options& of_stack, const std::string& stack_name) {
  plan::Options options = of_stack.base.options;
  options.app = app.entry.app;
  options.connection_flags = app.connection_flags;
  options.goal = app.role == App::Role::deleted ? plan::Goal::delete_app : plan::Goal::deploy;
  if (app.role == App::Role::deleted) options.remembered.record_labels.clear();
  if (of_stack.group) return options;
  options.placement.default_ns = app.entry.app.ns;
  options = app.entry.with_keys(std::move(options), of_stack.given);
  // The file's `wait` is about readiness.
  if (app.role == App::Role::deleted) options.wait = of_stack.base.options.wait;
  if (!of_stack.of_drift) options.remembered.stack = stack_name;
  if (options.release != plan::Release::none) options.runs_hooks = false;
  // These two are checked for the stack as a whole.
  options.ignores_dependents = true;
  options.thresholds.max_deletes.reset();
  return plan::checked(std::move(options));
}

void replace_variables(source::Text& file, const Variables& variables) {
  if (!variables.are_declared || file.text) return;
  manifest::File read = source::read_input(file.name);
  file.text = with_variables(read, variables).value_or(std::move(read.bytes));
}

source::Inputs inputs_of(const App& app, const Target& target, const Options& options) {
  const Entry& entry = app.entry;
  source::Inputs inputs = entry.inputs;
  inputs.timeout = options.inputs.timeout;
  inputs.chart.kube_version = options.inputs.chart.kube_version;
  inputs.chart.api_versions = options.inputs.chart.api_versions;
  inputs.ns = app.request.options.usual_ns();
  if (options.selection.has(entry)) inputs.regenerated = options.inputs.regenerated;
  for (source::Text& each : inputs.chart.values) replace_variables(each, target.variables);
  for (source::Patch& each : inputs.patches) replace_variables(each, target.variables);
  inputs.for_command.variables = {
      {"DAVIT_TARGET", entry.target}, {"DAVIT_APP", entry.app.name}, {"DAVIT_NAMESPACE", entry.app.ns}};
  return inputs;
}

deploy::Request request_of(const App& app, const Target& target, const Options& options, const Listener& out) {
  deploy::Request request = app.request;
  const auto saved = options.saved.find(app.label);
  throw_if_any(app.entry.refusals);
  if (app.role == App::Role::deleted) return request;
  if (saved != options.saved.end()) {
    request = deploy::request_of_saved(request, saved->second);
    request.options.owned_by_others.clear();
    request.approval.reset();
    return request;
  }
  if (!options.saved.empty()) throw Error("its source could not be read when the plan was saved");
  if (AppReporter reporter(app, out); options.of_drift)
    return deploy::repeat_last(*app.client(), request, app.state, reporter);
  request.source = deploy::load_sources(inputs_of(app, target, options), request.options.kapp.allow_empty);
  return request;
}

const chart::Chart* chart_of(const App& app) {
  const auto* sources = std::get_if<deploy::Sources>(&app.request.source);
  return sources != nullptr ? sources->chart.get() : nullptr;
}

// An entry that is renamed and keeps its releaseName goes on with the release of the app that has left.
std::optional<observe::AppState> predecessor_of(const App& app, const Apps& apps) {
  if (chart_of(app) == nullptr || app.record() != nullptr) return std::nullopt;
  const std::string& given = chart_of(app)->options.release_name;
  for (const App& other : apps) {
    if (other.role != App::Role::deleted || other.record() == nullptr || other.record()->revisions.empty() ||
        other.connection != app.connection || other.entry.app.ns != app.entry.app.ns)
      continue;
    const plan::Revision& last = other.record()->revisions.back();
    if (!last.chart.empty() && (last.release_name.empty() ? other.entry.app.name : last.release_name) ==
                                   (given.empty() ? app.entry.app.name : given))
      return other.state;
  }
  return std::nullopt;
}

// An app that is not selected is only looked at, so its lock is not waited for.
void render(App& app, bool is_rendered, const Listener& out) {
  deploy::Request request = app.request;
  request.options.preview = request.options.preview || !app.is_selected;
  const deploy::Rendered* earlier = is_rendered ? &app.rendered : nullptr;
  if (deploy::Reader no_cluster; !app.clients) {
    app.rendered = app.snapshot ? app.snapshot->render(request, app.state, earlier)
                                : deploy::render(no_cluster, request, app.state, earlier);
    return;
  }
  AppReporter reporter(app, out);
  const std::shared_ptr<kube::Client> client = app.client();
  app.state = deploy::await_turn(*client, request.options, std::move(app.state), reporter);
  app.rendered = deploy::render(*deploy::reader_of(*client), request, app.state, earlier);
}

// Puts each app's objects into their namespaces, and gives every app those that the run is to write.
void share_objects(Apps& apps, const StackRecord& record, const Options& options) {
  Discovery all = record.cluster.discovery;
  for (const std::size_t index : record.apps) kinds::add_defined_kinds(all, apps[index].rendered.documents);
  const auto shared = std::make_shared<plan::StackObjects>();
  for (const std::size_t index : record.apps) {
    App& app = apps[index];
    if (app.role != App::Role::deployed) continue;
    app.objects = deploy::applied_objects(app.request.options, app.rendered.documents, all);
    app.request.rest_of_stack.objects = shared;
    if (!app.is_selected && !options.selection.with_needs) continue;
    for (const Object& each : app.objects) {
      shared->objects.emplace(each.id(), plan::StackObjects::Entry{each, app.entry.app.str()});
      if (each.is(kinds::crd)) shared->definitions.push_back(each);
    }
  }
}

// What a chart has to have seen of the other apps. If this is as it was, rendering again would tell nothing new.
Json seen_by(const App& app) {
  const plan::StackObjects& all = *app.request.rest_of_stack.objects;
  Json seen;
  for (const auto& [id, other] : looked_up_by(app)) seen.push_back(all.objects.at(id).manifest.body());
  for (const Object& each : all.definitions) {
    if (chart_of(app)->traits.may_ask_for(text_at(each.body(), "spec.group")) &&
        all.objects.at(each.id()).app != app.entry.app.str())
      seen.push_back(each.id().name);
  }
  // A chart that has failed has not said what it looked for.
  if (!app.errors.empty() && !all.objects.empty() && chart_of(app)->traits.reads_capabilities)
    seen.push_back(all.objects.size());
  return seen;
}

}  // namespace

void for_each_app(Apps& apps, const Options& options, const std::function<void(App&, std::size_t)>& work) {
  // Each may be running a renderer, or parsing.
  constexpr std::size_t most_at_once = 16;
  run_each(apps.size(), std::min(options.parallel, most_at_once), [&](std::size_t index) {
    App& app = apps[index];
    try {
      if (app.errors.empty()) work(app, index);
    } catch (const plan::NotApproved& stale) {
      throw plan::NotApproved(labelled(app, stale.problems()));
    } catch (const Error& error) {
      app.errors = error.problems();
    }
  });
}

Apps read_apps(Apps apps, const Stack& stack, const Options& options, const Connections& connections,
               const Listener& out) {
  for_each_app(apps, options, [&](App& app, std::size_t) {
    if (app.role == App::Role::namespaces) return;
    const Connection& connection = connections[app.connection];
    const std::string stack_name = connection.ns + "/" + stack.name;
    app.request = options.base;
    app.request.options = options_of(app, options, stack_name);
    if (app.clients) app.state = observe::load_app_state(*app.client(), app.entry.app, "", &connection.discovery);
    if (app.snapshot) app.state = app.snapshot->state_of(app.entry.app);
    const bool is_gone = !app.state.record && !app.state.record_denied;
    app.has_left_for_other_stack =
        !app.is_in_file() && !options.group && !is_among(observe::settings_of(app.state).stack, {"", stack_name});
    // Otherwise a stack would never be rid of an app that was deleted by hand.
    if (is_gone && !app.is_in_file() && options.prunes()) app.is_selected = true;
    if (is_gone && options.of_drift && options.selection.has_all_apps()) app.is_selected = false;
    // It stays as a member does that the run leaves out.
    if (needs_no_restoring(app)) {
      app.role = App::Role::deleted;
      app.entry.keys = nullptr;
      app.is_selected = false;
    }
    app.request = app.entry.revision && app.role == App::Role::deployed
                      ? restoring(app, plan::record_of_stack({connection.ns, stack.name}))
                      : request_of(app, connection.target, options, out);
  });
  for (App& app : apps) app.request.predecessor = predecessor_of(app, apps);
  return apps;
}

Apps render_apps(Apps apps, const StackRecords& records, const Options& options, const Listener& out) {
  // Charts that look each other up might never agree.
  constexpr int most_rounds = 8;
  std::vector<Json> seen(apps.size());
  std::vector<bool> is_rendered(apps.size());
  std::vector<bool> is_due;
  for (const App& app : apps) is_due.push_back(app.role == App::Role::deployed);
  for (int round = 0; round < most_rounds && is_among(true, is_due); ++round) {
    for_each_app(apps, options, [&](App& app, std::size_t index) {
      if (is_due[index]) render(app, is_rendered[index], out);
    });
    for (const StackRecord& record : records) share_objects(apps, record, options);
    for (std::size_t index = 0; index < apps.size(); ++index) {
      App& app = apps[index];
      const Json now = chart_of(app) != nullptr ? seen_by(app) : Json();
      is_due[index] = std::exchange(seen[index], now) != now && round + 1 < most_rounds;
      is_rendered[index] = app.errors.empty() && (app.clients || app.snapshot);
      if (is_due[index]) app.errors.clear();
    }
  }
  return apps;
}

std::map<ObjectId, std::string> looked_up_by(const App& app) {
  const std::shared_ptr<const plan::StackObjects>& all = app.request.rest_of_stack.objects;
  const auto rendering = chart::decode_rendering(app.rendered.chart && all ? app.rendered.chart->rendering : Json());
  std::map<ObjectId, std::string> found;
  for (const auto& [query, result] : rendering ? rendering->lookups : chart::Lookups()) {
    for (const plan::StackObjects::Entry* each : all->matching(query, app.entry.app))
      found[each->manifest.id()] = each->app;
  }
  return found;
}

}  // namespace davit::stack
