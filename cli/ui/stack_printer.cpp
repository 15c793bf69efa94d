#include "ui/stack_printer.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "render/json.hpp"
#include "render/markdown.hpp"
#include "ui/deploy_printer.hpp"
#include "ui/report.hpp"
#include "ui/signals.hpp"

namespace davit::cli {
namespace {

using Role = stack::App::Role;
using AppState = stack::AppOutcome::State;

auto positions_in(const stack::Plan& plan) { return std::views::iota(std::size_t{0}, plan.apps.size()); }

// Not the stack's own, nor a member that was deleted by hand.
bool counts_as_app(const stack::Plan& plan, std::size_t index) {
  const stack::App& app = plan.apps[index];
  return plan.plans[index] && app.role != Role::namespaces && (app.is_in_file() || app.record() != nullptr);
}

// The stack's own Namespaces are made first, and deleted last.
std::vector<std::size_t> in_order_of_turns(const stack::Plan& plan) {
  std::vector<std::size_t> apps = plan.schedule.order.sorted();
  std::erase_if(apps, [&](std::size_t index) { return index >= plan.apps.size() || !plan.plans[index]; });
  std::ranges::stable_partition(
      apps, [&](std::size_t index) { return (plan.apps[index].role == Role::namespaces) != plan.options.deletes(); });
  return apps;
}

void add_counts(Json& total, const Json& document) {
  for_each_member(document, "summary", [&](const std::string& action, const Json& count) {
    total["summary"][action] = int_at(member(total["summary"], action), "") + int_at(count, "");
  });
}

Json app_json(const stack::App& app, const deploy::Prepared* shown, const stack::AppOutcome* outcome) {
  deploy::Run unstarted{shown != nullptr ? *shown : deploy::Prepared{.plan = {.options = {.app = app.entry.app}}},
                        {.record = app.state.record}};
  unstarted.plan.options.preview = outcome == nullptr;
  unstarted.outcome.steps.resize(unstarted.plan.steps.size());
  const bool has_run = outcome != nullptr && !outcome->reports.empty();
  Json document = has_run ? report_json(outcome->reports.front()) : run_json(unstarted);
  for (std::size_t later = 1; has_run && later < outcome->reports.size(); ++later) {
    const Json more = run_json(outcome->reports[later]);
    for (const Json& change : list_at(more, "changes")) {
      add_counts(document, {{"summary", {{text_at(change, "action"), 1}}}});
      document["changes"].push_back(change);
    }
  }
  const plan::Plan& plan = has_run ? outcome->reports.front().plan : unstarted.plan;
  Diagnostics errors = shown != nullptr ? shown->errors() : app.errors;
  if (outcome != nullptr) {
    append(errors, outcome->errors);
    document["result"] = std::array{"not-started", "done", "failed"}.at(static_cast<std::size_t>(outcome->state));
  }
  document.update({{"target", app.entry.target},
                   {"errors", render::diagnostics_json(errors)},
                   {"warnings", render::diagnostics_json(plan.findings.of(plan::Severity::warning))}});
  return document;
}

// Returns its title. Many apps may have the same remark on what was not checked, so those are left to the caller.
std::string print_app(const stack::App& app, plan::Plan shown, DeployPrinter printer,
                      std::set<std::string>& unchecked) {
  std::erase_if(shown.findings.all, [&](const plan::Finding& each) {
    if (each.is_general) unchecked.insert(each.text.message);
    return each.is_general;
  });
  for (plan::Finding& each : shown.findings.all) {
    if (each.severity == plan::Severity::warning && !each.is_impact)
      each.text = stack::labelled(app, {each.text}).front();
  }
  printer.on(app.entry.app, deploy::Planned{shown});
  if (!shown.findings.notes().empty()) printer.end_paragraph();
  return printer.title_of(shown);
}

}  // namespace

bool changes_objects(const stack::Plan& plan) {
  return plan.findings.has(plan::Code::missing_record) ||
         std::ranges::any_of(positions_in(plan), [&](std::size_t index) { return plan.changes_objects(index); });
}

std::string summary_of(const stack::Plan& plan) {
  std::map<plan::Action, std::size_t> counts;
  std::size_t apps = 0;
  std::size_t changing = 0;
  for (const std::size_t index : in_order_of_turns(plan)) {
    for (const plan::Step& step : plan.plan_of(index)->plan.steps) {
      if (step.writes() || plan.apps[index].role != Role::namespaces) ++counts[step.action()];
    }
    apps += counts_as_app(plan, index) ? 1 : 0;
    changing += counts_as_app(plan, index) && plan.changes_objects(index) ? 1 : 0;
  }
  const auto gone =
      static_cast<std::size_t>(std::ranges::count(plan.findings.all, plan::Code::missing_record, &plan::Finding::code));
  if (changes_objects(plan))
    return fmt::format("{} of {} to change: {}", changing + gone, count_of(apps + gone, "app"), plan::summary(counts));
  const bool releases = plan.options.base.options.release != plan::Release::none;
  if (plan.options.deletes())
    return plan.writes() ? "Only records are left to delete" : (releases ? "Nothing to release" : "Nothing to delete");
  return fmt::format("No changes{} in {}: {}", plan.writes() && !plan.options.base.options.preview ? " to objects" : "",
                     count_of(apps, "app"), plan::summary(counts));
}

void print_plan(const stack::Plan& plan, bool asks, const Diagnostics& errors, const DisplayOptions& options,
                Console& console) {
  std::vector<render::TitledPlan> plans;
  std::set<std::string> unchecked;
  std::vector<std::string> unchanged;
  for (const std::size_t index : in_order_of_turns(plan)) {
    const stack::App& app = plan.apps[index];
    const deploy::Prepared& own = *plan.plan_of(index);
    if (!own.plan.writes() || !own.errors().empty()) {
      console.warn(stack::labelled(app, own.plan.findings.of(plan::Severity::warning)));
      for (const plan::Finding& each : own.plan.findings.all) {
        if (each.code == plan::Code::hand_edits) console.say(app.label + ": " + each.text.message);
      }

      continue;
    }
    DeployPrinter printer(options, console);
    printer.asks = asks;
    printer.cluster = name_of_cluster(app.clients->config());
    printer.subject =
        app.role == Role::namespaces ? "Namespaces" : fmt::format("{} in namespace {}", app.label, app.entry.app.ns);
    if (app.role == Role::deleted && !plan.options.deletes()) printer.subject += ", which has left the stack,";
    plans.push_back({print_app(app, own.plan, std::move(printer), unchecked), &own.plan, app.label});
  }
  for (const std::size_t index : positions_in(plan)) {
    const deploy::Prepared* own = plan.plan_of(index);
    if (own != nullptr && plan.apps[index].role == Role::deployed && !own->plan.writes() && own->errors().empty())
      unchanged.push_back(plan.apps[index].label);
  }
  for (const std::string& note : unchecked) console.say(note);
  console.warn(plan.findings.of(plan::Severity::warning));
  for (const std::string& note : plan.findings.notes()) console.say(note);
  std::vector<std::string> conclusion{summary_of(plan) + "."};
  if (!unchanged.empty()) console.say(conclusion.emplace_back("Unchanged: " + some_of(unchanged, 30)));
  if (console.format() == Format::markdown)
    console.out() << render::plans_markdown("The stack " + plan.stack.name, conclusion, plan.findings, errors, plans,
                                            context_of(options));
  console.error(errors);
}

bool print_outcome(const stack::Plan& plan, const stack::Outcome& outcome, Duration elapsed, Console& console) {
  std::map<AppState, std::vector<std::string>> names;
  bool is_complete = outcome.errors.empty() && !outcome.is_cut_short;
  for (const std::size_t index : positions_in(plan)) {
    const stack::App& app = plan.apps[index];
    const stack::AppOutcome& own = outcome.apps[index];
    const deploy::Report* report = own.reports.empty() ? nullptr : &own.reports.front();
    if (report != nullptr && !report->notes().empty())
      console.say(fmt::format("\nNotes of {}:\n{}\n", app.label, report->notes()));
    console.error(stack::labelled(app, own.errors));
    if (report != nullptr && report->rollback && !report->rollback->has_failed())
      console.notice(
          fmt::format("{} was rolled back to revision {}.", app.label, report->rollback->request.rollback_to));
    is_complete = is_complete && own.errors.empty() && own.state != AppState::failed;
    if (counts_as_app(plan, index)) names[own.state].push_back(app.label);
  }
  console.error(outcome.errors);
  const std::string done = count_of(names[AppState::done].size(), "app");
  if (is_complete && names.size() == 1) {
    console.say(changes_objects(plan) ? fmt::format("Done in {}: {}.", format_duration(elapsed), done)
                                      : summary_of(plan) + ".");
    return true;
  }
  std::vector<std::string> parts{done + " done"};
  for (const auto& [state, words] : {std::pair{AppState::failed, stop_signal() != 0 ? "stopped" : "failed"},
                                     {AppState::not_started, "still to do"}}) {
    if (!names[state].empty())
      parts.push_back(fmt::format("{} {} ({})", names[state].size(), words, some_of(names[state])));
  }
  report_failure(join(parts, ", "), " The next run goes on from here.", console);
  return false;
}

Json stack_json(const stack::Plan& plan, const stack::Outcome* outcome) {
  Json document = {{"findings", render::findings_json(plan.findings)},
                   {"notes", plan.findings.notes()},
                   {"namespaces", Json::array()},
                   {"apps", Json::array()},
                   {"summary", Json::object()}};
  for (const std::size_t index : positions_in(plan)) {
    const stack::App& app = plan.apps[index];
    if (!app.is_selected || (app.role == Role::namespaces && !plan.plans[index])) continue;
    const Json own = document[app.role == Role::namespaces ? "namespaces" : "apps"].emplace_back(
        app_json(app, plan.plan_of(index), outcome != nullptr ? &outcome->apps[index] : nullptr));
    for (Json finding : list_at(own, "findings")) {
      finding.update({{"app", app.entry.app.name}, {"target", app.entry.target}});
      document["findings"].push_back(std::move(finding));
    }
    add_counts(document, own);
  }
  return document;
}

}  // namespace davit::cli
