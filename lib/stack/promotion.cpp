#include "stack/promotion.hpp"

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "stack/prepare.hpp"
#include "stack/targets.hpp"

namespace davit::stack {
namespace {

// The same for two renders of the same sources, whatever a chart generates.
std::string digest_of_sources(const Objects& documents, const std::optional<state::RenderedChart>& chart) {
  return sha256_hex(to_json(chart ? Json{chart->digest, chart->values} : Json(mapped(documents, &Object::body))));
}

struct Pending {
  std::vector<std::string> undeployed;
  std::vector<std::string> changed;
};

// Such as "web (it was rolled back)".
std::string name_with_state(const std::string& name, const state::Record* record) {
  return record != nullptr && !record->revisions.empty() && record->revisions.back().rollback_to != 0
             ? name + " (it was rolled back)"
             : name;
}

// `names` are of the apps that the run deploys or deletes.
Pending pending_by_plan(const Plan& plan, const Target& target, const std::set<std::string>& names, const Listener& out,
                        Promotion& promotion) {
  Options options = plan.options;
  options.selection = {.targets = {target.name}};
  for (const Entry& each : target.entries_in("")) {
    if (names.contains(each.app.name)) options.selection.apps.push_back(each.app.name);
  }
  if (options.selection.apps.empty() && !plan.options.prunes()) return {};
  if (plan.options.prunes()) options.selection.apps.clear();
  options.base.options.preview = options.skips_needs = true;
  options.base.assesses_impact = false;
  options.inputs.regenerated.clear();
  const Plan there = prepare(plan.stack, options, out);
  if (there.schedule.steps.empty()) throw_if_any(errors_of(there));
  Pending pending;
  for (std::size_t index = 0; index < there.apps.size(); ++index) {
    const App& app = there.apps[index];
    if (app.role == App::Role::namespaces || !app.is_selected || !names.contains(app.entry.app.name)) continue;
    const deploy::Prepared* own = there.plan_of(index);
    throw_if_any(labelled(app, own != nullptr ? Diagnostics() : app.errors));
    const bool is_deleted = app.role == App::Role::deleted;
    if (own == nullptr ||
        (is_deleted ? app.record() == nullptr : app.is_deployed() && !own->plan.writes() && own->errors().empty()))
      continue;
    (is_deleted || app.is_deployed() ? pending.changed : pending.undeployed)
        .push_back(name_with_state(app.entry.app.name, app.record()));
    promotion.awaited[target.name][app.entry.app.str()] =
        is_deleted ? "" : digest_of_sources(own->rendered.documents, own->rendered.chart);
  }
  return pending;
}

// A saved plan has no sources, but says what was pending when it was made.
Pending pending_by_records(const Plan& plan, const Target& target, const std::set<std::string>& names) {
  const Connection connection = connect(target, plan.options);
  const std::shared_ptr<kube::Client> client = connection.clients->take();
  std::map<std::string, std::optional<std::string>> wanted;
  for (const Entry& each : target.entries_in(connection.ns)) {
    if (names.contains(each.app.name)) wanted[each.app.str()];
  }
  if (const auto* awaited = find_in(plan.options.awaited, target.name)) {
    for (const auto& [app, digest] : *awaited) wanted[app] = digest;
  }
  Pending pending;
  for (const auto& [name, digest] : wanted) {
    const AppName app = app_named(name).value_or(AppName{});
    const std::optional<state::Record> record = observe::read_record(*client, app);
    if (!record || !has_succeeded(*record)) {
      if (record || digest != "") pending.undeployed.push_back(app.name);
      continue;
    }
    const std::optional<state::Input> last =
        digest ? state::last_input(*client, *record, /*of_whole_app=*/true) : std::nullopt;
    const bool is_rolled_back_since =
        record->revisions.back().rollback_to != 0 &&
        parse_timestamp(record->revisions.back().started) >= plan.options.saved.begin()->second.input.options.time();
    if (digest ? !last || digest_of_sources(last->documents, last->chart) != digest : is_rolled_back_since)
      pending.changed.push_back(name_with_state(app.name, &*record));
  }
  return pending;
}

}  // namespace

Promotion check_promotion(const Plan& plan, const Listener& out) {
  Promotion promotion;
  std::map<std::string, std::pair<std::string, std::set<std::string>>> needed;  // With one that needs it, and its apps.
  for (const App& app : plan.apps) {
    const Target& target = plan.connections[app.connection].target;
    for (const std::string& name :
         app.is_selected&& app.role != App::Role::namespaces ? target.needs : std::vector<std::string>()) {
      needed[name].first = target.name;
      needed[name].second.insert(app.entry.app.name);
    }
  }
  for (const Connection& connection : plan.connections) needed.erase(connection.target.name);
  if (plan.options.given.contains("--skip-needs") && needed.empty() && !plan.options.skips_needs)
    promotion.findings.warn(plan::Code::no_effect,
                            {"--skip-needs has no effect: the run leaves out no target that is needed"});
  if (plan.options.given.contains("--skip-needs") || plan.options.skips_needs) return promotion;
  const plan::Severity severity = plan.options.base.options.preview ? plan::Severity::warning : plan::Severity::error;
  for (const auto& [name, use] : needed) {
    const auto& [dependent, apps] = use;
    const Target& target = *plan.stack.find_target(name);
    const auto add = [&](const std::string& message, const std::string& hint) {
      promotion.findings.add(severity, plan::Code::stack,
                             {.message = message, .hint = hint + " --skip-needs goes on anyway."});
    };
    try {
      const Pending pending = plan.options.saved.empty() ? pending_by_plan(plan, target, apps, out, promotion)
                                                         : pending_by_records(plan, target, apps);
      const std::string hint = plan.options.saved.empty()
                                   ? fmt::format("Deploy {} first; --with-needs does both.", name)
                                   : fmt::format("Deploy {} first.", name);
      for (const auto& [names, words] : {std::pair{&pending.undeployed, "where this is not deployed"},
                                         {&pending.changed, "which has changes pending"}}) {
        if (!names->empty())
          add(fmt::format("the target {} needs {}, {}: {}", dependent, name, words, some_of(*names, 10)), hint);
      }
    } catch (const Error& error) {
      add(fmt::format("cannot tell whether the target {}, which {} needs, has changes pending: {}", name, dependent,
                      error.what()),
          "The check needs to read that target, and to render its apps.");
    }
  }
  return promotion;
}

}  // namespace davit::stack
