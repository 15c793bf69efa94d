#include "ui/stack_printer.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "render/json.hpp"
#include "render/markdown.hpp"
#include "ui/signals.hpp"

namespace davit::cli {
namespace {

using Role = stack::App::Role;
using AppState = stack::AppOutcome::State;

bool changes(const stack::App& app) { return app.prepared && app.prepared->plan.writes(); }

// Not the stack's own, nor a member that was deleted by hand.
bool counts_as_app(const stack::App& app) {
  return app.prepared && app.role != Role::namespaces && (!app.entry.keys.is_null() || app.record() != nullptr);
}

// Those that have a plan. The stack's own Namespaces are made first, and deleted last.
std::vector<const stack::App*> in_order_of_turns(const stack::Plan& plan) {
  std::vector<const stack::App*> apps;
  for (const graph::Node node : plan.order.sorted()) {
    if (node < plan.apps.size() && plan.apps[node].prepared) apps.push_back(&plan.apps[node]);
  }
  std::ranges::stable_partition(
      apps, [&](const stack::App* app) { return (app->role == Role::namespaces) != plan.options.deletes(); });
  return apps;
}

Json document_of(const stack::App& app, const stack::AppOutcome* outcome) {
  const deploy::Result* run = outcome != nullptr && !outcome->runs.empty() ? &outcome->runs.front() : nullptr;
  const plan::Plan none{.options = {.app = app.entry.app}};
  const plan::Plan& shown = app.prepared ? app.prepared->plan : none;
  const plan::Plan& plan = run != nullptr ? run->plan : shown;
  const apply::Outcome steps =
      run != nullptr ? run->outcome : apply::Outcome{std::vector<apply::StepResult>(plan.steps.size())};
  Json document = render::plan_json(plan, outcome != nullptr ? &steps : nullptr);
  for (std::size_t i = 1; outcome != nullptr && i < outcome->runs.size(); ++i) {
    const Json later = render::plan_json(outcome->runs[i].plan, &outcome->runs[i].outcome);
    for (const Json& change : list_at(later, "changes")) {
      Json& count = document["summary"][text_at(change, "action")];
      count = int_at(count, "") + 1;
      document["changes"].push_back(change);
    }
  }
  Diagnostics errors = app.prepared ? app.prepared->errors() : app.errors;
  if (outcome != nullptr) append(errors, outcome->errors);
  document.update({{"target", app.entry.target},
                   {"errors", render::diagnostics_json(errors)},
                   {"warnings", render::diagnostics_json(plan.findings.of(plan::Severity::warning))}});
  const state::Record* record = run != nullptr && run->record ? &*run->record : app.record();
  if (record != nullptr && !record->revisions.empty()) document["revision"] = record->revisions.back().number;
  if (outcome == nullptr) return document;
  document["result"] = std::array{"not-started", "done", "failed"}.at(static_cast<std::size_t>(outcome->state));
  if (!outcome->chart_notes.empty()) document["chartNotes"] = outcome->chart_notes;
  if (const auto& back = outcome->rollback) {
    document["rollback"] = render::plan_json(back->plan, &back->outcome);
    document["rollback"]["to"] = outcome->rolled_back_to;
  }
  return document;
}

}  // namespace

DeployPrinter StackPrinter::printer_for(const stack::App& app) const {
  DeployPrinter printer(options_, console_);
  const kube::Config& config = plan_.connections[app.connection].clients->config();
  printer.cluster = fmt::format("{} ({})", config.context, config.server);
  printer.subject =
      app.role == Role::namespaces ? "Namespaces" : fmt::format("{} in namespace {}", app.label, app.entry.app.ns);
  if (app.role == Role::deleted && !plan_.options.deletes()) printer.subject += ", which has left the stack,";
  return printer;
}

bool StackPrinter::changes_objects() const { return std::ranges::any_of(plan_.apps, changes); }

std::string StackPrinter::unchanged_line() const {
  std::vector<std::string> names;
  for (const stack::App& app : plan_.apps) {
    if (app.prepared && app.role == Role::deployed && !changes(app)) names.push_back(app.label);
  }
  return names.empty() ? "" : "Unchanged: " + some_of(names, 30);
}

std::string StackPrinter::summary() const {
  std::map<plan::Action, std::size_t> counts;
  std::size_t apps = 0;
  std::size_t changing = 0;
  for (const stack::App& app : plan_.apps) {
    if (!app.prepared) continue;
    for (const plan::Step& step : app.prepared->plan.steps) {
      if (step.writes() || app.role != Role::namespaces) ++counts[step.action()];
    }
    apps += counts_as_app(app) ? 1 : 0;
    changing += counts_as_app(app) && changes(app) ? 1 : 0;
  }
  if (changes_objects())
    return fmt::format("{} of {} to change: {}", changing, count_of(apps, "app"), plan::summary(counts));
  if (plan_.options.deletes()) return plan_.writes() ? "Only records are left to delete" : "Nothing to delete";
  return fmt::format("No changes{} in {}: {}",
                     plan_.writes() && !plan_.options.base.options.preview ? " to objects" : "", count_of(apps, "app"),
                     plan::summary(counts));
}

void StackPrinter::print_plan(bool asks, const Diagnostics& errors) {
  std::vector<render::TitledPlan> plans;
  std::set<std::string> unchecked;
  for (const stack::App* app : in_order_of_turns(plan_)) {
    const std::optional<deploy::Prepared>& prepared = app->prepared;
    if (!prepared) continue;
    const plan::Plan& own = prepared->plan;
    if (!changes(*app)) {
      console_.warn(stack::labelled(*app, own.findings.of(plan::Severity::warning)));
      continue;
    }
    // Many apps may say the same of what was not checked.
    plan::Plan shown = own;
    std::erase_if(shown.findings.all, [&](const plan::Finding& each) {
      if (each.code != plan::Code::not_checked || !each.text.message.starts_with("Not checked:")) return false;
      unchecked.insert(each.text.message);
      return true;
    });
    for (plan::Finding& each : shown.findings.all) {
      if (each.severity == plan::Severity::warning && !each.is_impact)
        each.text = stack::labelled(*app, {each.text}).front();
      if (each.code == plan::Code::kept_values)
        each.text.hint = replace_all(each.text.hint, "--regenerate=", "-a " + app->entry.app.name + " --regenerate=");
    }
    DeployPrinter printer = printer_for(*app);
    printer.asks = asks;
    printer.on(app->entry.app, deploy::Planned{shown});
    if (!shown.findings.notes().empty() && console_.format() == Format::text) console_.out() << '\n';
    plans.push_back({printer.title_of(shown), &own});
  }
  for (const std::string& note : unchecked) console_.say(note);
  console_.warn(plan_.findings.of(plan::Severity::warning));
  for (const std::string& note : plan_.findings.notes()) console_.say(note);
  std::vector<std::string> conclusion{summary() + "."};
  if (const std::string line = unchanged_line(); !line.empty()) console_.say(conclusion.emplace_back(line));
  if (console_.format() == Format::markdown)
    console_.out() << render::plans_markdown("The stack " + plan_.stack.name, conclusion, plan_.findings, errors, plans,
                                             context_of(options_));
  console_.error(errors);
}

bool StackPrinter::print_outcome(const stack::Outcome& outcome, Duration elapsed) {
  std::map<AppState, std::vector<std::string>> names;
  bool is_complete = outcome.errors.empty();
  for (std::size_t index = 0; index < plan_.apps.size(); ++index) {
    const stack::App& app = plan_.apps[index];
    const stack::AppOutcome& own = outcome.apps[index];
    if (!own.chart_notes.empty()) console_.say(fmt::format("\nNotes of {}:\n{}\n", app.label, own.chart_notes));
    console_.error(stack::labelled(app, own.errors));
    if (own.rollback && own.rollback->outcome.complete())
      console_.notice(fmt::format("{} was rolled back to revision {}.", app.label, own.rolled_back_to));
    is_complete = is_complete && own.errors.empty();
    const bool has_more = own.state == AppState::done && !app.late_prunes.empty() && own.runs.size() < 2;
    if (counts_as_app(app)) names[has_more ? AppState::not_started : own.state].push_back(app.label);
  }
  console_.error(outcome.errors);
  if (is_complete && names.size() == names.count(AppState::done)) {
    console_.say(changes_objects() ? fmt::format("Done in {}: {}.", format_duration(elapsed),
                                                 count_of(names[AppState::done].size(), "app"))
                                   : summary() + ".");
    return true;
  }
  std::vector<std::string> parts{count_of(names[AppState::done].size(), "app") + " done"};
  for (const auto& [state, words] : {std::pair{AppState::failed, stop_signal() != 0 ? "stopped" : "failed"},
                                     {AppState::not_started, "still to do"}}) {
    if (!names[state].empty())
      parts.push_back(fmt::format("{} {} ({})", names[state].size(), words, some_of(names[state])));
  }
  if (stop_signal() != 0 && console_.format() != Format::text) console_.error({{"interrupted"}});
  console_.notice(fmt::format("{}: {}. The next run goes on from here.", stop_signal() != 0 ? "Interrupted" : "Failed",
                              join(parts, ", ")));
  return false;
}

void StackPrinter::fill_document(const stack::Outcome* outcome) {
  if (console_.format() != Format::json) return;
  Json& document = console_.document();
  document.update({{"findings", render::findings_json(plan_.findings)},
                   {"notes", plan_.findings.notes()},
                   {"namespaces", Json::array()}});
  for (std::size_t index = 0; index < plan_.apps.size(); ++index) {
    const stack::App& app = plan_.apps[index];
    if (!app.is_selected || (app.role == Role::namespaces && !app.prepared)) continue;
    const Json& own = document[app.role == Role::namespaces ? "namespaces" : "apps"].emplace_back(
        document_of(app, outcome != nullptr ? &outcome->apps[index] : nullptr));
    for (Json finding : list_at(own, "findings")) {
      finding.update({{"app", app.entry.app.name}, {"target", app.entry.target}});
      document["findings"].push_back(std::move(finding));
    }
    for_each_member(own, "summary", [&](const std::string& action, const Json& count) {
      Json& total = document["summary"][action];
      total = int_at(total, "") + int_at(count, "");
    });
  }
}

}  // namespace davit::cli
