#include "ui/stack_printer.hpp"

#include <sstream>

#include <fmt/core.h>

#include "base/text.hpp"
#include "render/json.hpp"
#include "render/markdown.hpp"
#include "render/overview.hpp"
#include "ui/deploy_printer.hpp"
#include "ui/report.hpp"
#include "ui/signals.hpp"

namespace davit::cli {
namespace {

using Role = stack::App::Role;
using AppState = stack::AppOutcome::State;

auto positions_in(const stack::Plan& plan) { return std::views::iota(std::size_t{0}, plan.apps.size()); }

// Not the stack's own, nor one that is to be deleted and is gone already.
bool counts_as_app(const stack::Plan& plan, std::size_t index) {
  const stack::App& app = plan.apps[index];
  return plan.plans[index] && app.role != Role::namespaces &&
         (app.role == Role::deployed || app.record() != nullptr || plan.changes_objects(index));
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

std::string versions_of(const stack::App& app, const deploy::Prepared& own) {
  std::string before;
  for (const plan::Revision& each : app.record() != nullptr ? app.record()->revisions : std::vector<plan::Revision>())
    before = each.description == "delete" ? before : each.chart_version;
  const std::string after = own.rendered.chart ? own.rendered.chart->version : "";
  return before.empty() || after.empty() || before == after ? std::max(before, after) : before + " -> " + after;
}

std::string place_of(const stack::Connection& connection, const DisplayOptions& options) {
  return connection.clients ? "on " + name_of_cluster(connection.clients->config()) : "against " + options.base;
}

// What a stack's plan shows.
struct Shown {
  std::vector<std::vector<render::AppPlan>> changing;  // By connection.
  std::vector<std::vector<std::string>> unchanged;
  plan::Findings findings;  // The warnings of all apps, and the stack's own findings.
  // Many apps may have the same note, so each stands once, with its apps.
  std::vector<std::pair<std::string, std::vector<std::string>>> notes;

  void add_findings(const stack::App& app, const plan::Plan& own, bool is_changing) {
    for (const plan::Finding& each : own.findings.all) {
      if (each.is_impact || each.severity == plan::Severity::error) continue;
      if (each.severity == plan::Severity::warning) findings.warn(each.code, stack::labelled(app, {each.text}).front());
      if (each.severity != plan::Severity::note || (!is_changing && each.code != plan::Code::hand_edits)) continue;
      auto note = std::ranges::find(notes, each.text.message, [](const auto& known) { return known.first; });
      if (note == notes.end()) note = notes.insert(note, {each.text.message, {}});
      if (!each.is_general) note->second.push_back(app.label);
    }
  }
};

Shown shown_of(const stack::Plan& plan) {
  Shown shown{std::vector<std::vector<render::AppPlan>>(plan.connections.size()),
              std::vector<std::vector<std::string>>(plan.connections.size())};
  for (const std::size_t index : in_order_of_turns(plan)) {
    const stack::App& app = plan.apps[index];
    const deploy::Prepared& own = *plan.plan_of(index);
    const bool is_changing = own.plan.writes() && own.errors().empty();
    const std::string name = app.label.substr(app.entry.target.empty() ? 0 : app.entry.target.size() + 1);
    const std::string label = plan.connections.size() > 1 ? app.label : name;
    shown.add_findings(app, own.plan, is_changing);
    if (is_changing) {
      shown.changing[app.connection].push_back(
          {name, label, versions_of(app, own), &own.plan, app.role == Role::namespaces && !own.plan.is_first});
    } else if (app.role == Role::deployed && own.errors().empty()) {
      shown.unchanged[app.connection].push_back(label);
    }
  }
  append(shown.findings.all, plan.findings.all);
  return shown;
}

// Every object and field, app by app.
void print_in_full(const stack::Plan& plan, const DisplayOptions& options, std::ostream& out, render::Style style,
                   Console& console) {
  for (const std::size_t index : in_order_of_turns(plan)) {
    const stack::App& app = plan.apps[index];
    plan::Plan own = plan.plan_of(index)->plan;
    if (!own.writes() || !plan.plan_of(index)->errors().empty()) continue;
    DeployPrinter printer(options, console);
    printer.place = place_of(plan.connections[app.connection], options);
    printer.subject =
        app.role == Role::namespaces ? "Namespaces" : fmt::format("{} in namespace {}", app.label, app.entry.app.ns);
    if (app.role == Role::deleted && !plan.options.deletes()) printer.subject += ", which has left the stack,";
    own.findings = {};
    printer.print_plan(out, own, style);
  }
}

void print_text(const stack::Plan& plan, const Shown& shown, const DisplayOptions& options, std::ostream& out,
                render::Style style, Console& console) {
  const render::PlanLayout layout{options.changes, context_of(options), Console::screen().value_or(Size{}).columns};
  const bool in_full = options.changes || options.yaml;
  if (in_full) print_in_full(plan, options, out, style, console);
  std::vector<render::AppPlan> all;
  for (std::size_t index = 0; changes_objects(plan) && index < plan.connections.size(); ++index) {
    const std::string& target = plan.connections[index].target.name;
    render::print_overview(
        out,
        fmt::format("{} {}", target.empty() ? plan.stack.name : target, place_of(plan.connections[index], options)),
        shown.changing[index], shown.unchanged[index].size(), layout, options.summary && !in_full, style);
    append(all, shown.changing[index]);
  }
  render::print_impact(out, impact_lines(all, options.changes ? render::Extent::every_right : render::Extent::brief),
                       layout.width, style);
  out.flush();
}

}  // namespace

bool changes_objects(const stack::Plan& plan) {
  return plan.findings.has(plan::Code::missing_record) ||
         std::ranges::any_of(positions_in(plan), [&](std::size_t index) { return plan.changes_objects(index); });
}

std::string summary_of(const stack::Plan& plan) {
  render::StepCounts counts;
  std::size_t apps = 0;
  std::size_t changing = 0;
  for (const std::size_t index : in_order_of_turns(plan)) {
    for (const plan::Step& step : plan.plan_of(index)->plan.steps) {
      if (step.writes() || plan.apps[index].role != Role::namespaces) counts.add(step);
    }
    apps += counts_as_app(plan, index) ? 1 : 0;
    changing += counts_as_app(plan, index) && plan.changes_objects(index) ? 1 : 0;
  }
  const auto gone =
      static_cast<std::size_t>(std::ranges::count(plan.findings.all, plan::Code::missing_record, &plan::Finding::code));
  if (changes_objects(plan))
    return fmt::format("{} of {} to change: {}", changing + gone, count_of(apps + gone, "app"), counts.summary());
  const bool releases = plan.options.base.options.release != plan::Release::none;
  if (plan.options.deletes())
    return plan.writes() ? "Only records are left to delete" : (releases ? "Nothing to release" : "Nothing to delete");
  return fmt::format("No changes{} in {}: {}", plan.writes() && !plan.options.base.options.preview ? " to objects" : "",
                     count_of(apps, "app"), counts.summary());
}

void print_plan(const stack::Plan& plan, bool asks, const Diagnostics& errors, const DisplayOptions& options,
                Console& console) {
  const Shown shown = shown_of(plan);
  // Whoever is asked has to see it, and a document comes only at the end.
  if (console.format() == Format::text) {
    print_text(plan, shown, options, console.out(), console.out_style(), console);
  } else if (asks) {
    print_text(plan, shown, options, console.err(), console.err_style(), console);
  }
  console.warn(shown.findings.of(plan::Severity::warning));
  for (const auto& [note, apps] : shown.notes) console.say(apps.empty() ? note : some_of(apps, 3) + ": " + note);
  for (const std::string& note : plan.findings.notes()) console.say(note);
  const auto has_hand_edits = [](const auto& own) { return own && shows_hand_edits_as_drift(own->plan); };
  if (std::ranges::any_of(plan.plans, has_hand_edits)) console.say(about_reverting_edits);
  if (console.format() == Format::markdown) {
    std::vector<render::AppPlan> changing;
    std::vector<std::string> unchanged;
    for (std::size_t index = 0; index < plan.connections.size(); ++index) {
      append(changing, shown.changing[index]);
      append(unchanged, shown.unchanged[index]);
    }
    std::vector<std::string> conclusion{summary_of(plan) + "."};
    if (!unchanged.empty()) conclusion.push_back("Unchanged: " + some_of(unchanged, 30));
    const stack::Connection& first = plan.connections.front();
    const std::string where =
        plan.connections.size() > 1 && first.clients
            ? ""
            : join_filled({plan.connections.size() > 1 ? "" : first.target.name, place_of(first, options)}, " ");
    console.out() << render::plans_markdown(join_filled({"The stack " + plan.stack.name, where}, ", "), conclusion,
                                            shown.findings, errors, changing, context_of(options));
  }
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
    for (const std::string& each : report != nullptr ? notices_after(*report) : std::vector<std::string>())
      console.notice(app.label + ": " + each);
    if (report != nullptr && report->rollback && !report->rollback->has_failed()) {
      const std::int64_t number = report->rollback->request.rollback_to;
      console.notice(fmt::format("{} was rolled back to {}.", app.label,
                                 number > 0 ? fmt::format("revision {}", number) : "what Helm had"));
    }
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
