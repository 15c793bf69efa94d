#include "commands/stack.hpp"

#include <fmt/core.h>

#include "args/flags.hpp"
#include "base/text.hpp"
#include "commands/change.hpp"
#include "deploy/app_readiness.hpp"
#include "object/selector.hpp"
#include "plan/record_names.hpp"
#include "render/json.hpp"
#include "review/compare.hpp"
#include "source/files.hpp"
#include "stack/file.hpp"
#include "stack/prepare.hpp"
#include "stack/rollback.hpp"
#include "stack/saved_plan.hpp"
#include "stack/targets.hpp"
#include "ui/deploy_printer.hpp"
#include "ui/report.hpp"
#include "ui/signals.hpp"
#include "ui/stack_printer.hpp"
#include "ui/stack_progress.hpp"

namespace davit::cli {
namespace {

stack::GivenVariables variables_of(const AppOptions& given) {
  return {mapped(given.variable_files, source::read_input), given.variables};
}

// A flag that the file would overrule might be meant to lead to another stack.
stack::Stack read_file_of(const AppOptions& given, const stack::GivenVariables& variables,
                          const stack::Options& options, const GlobalOptions& global) {
  const stack::Selection& selection = options.selection;
  stack::Stack read = stack::read_stack(source::read_file(given.stack), given.stack, variables, options.inputs.timeout);
  // Which apps there are may take a helmfile's evaluation to tell, which a rollback does without.
  for (const stack::Target& each :
       stack::selected_targets(read, {.targets = selection.targets, .with_needs = selection.with_needs})) {
    if (!is_among(each.context, {"", global.connection.context}))
      forbid(global, {{"--context"}}, "cannot be used: the stack names its contexts, and --target chooses among them");
    if (!is_among(each.ns, {"", global.ns}))
      forbid(global, {{"--namespace"}}, "cannot be used: the stack names its own, " + each.ns);
  }
  const auto any_has = [&](const auto& test) {
    return std::ranges::any_of(stack::selected_targets(read, selection), [&](const stack::Target& target) {
      return std::ranges::any_of(target.entries_in(""),
                                 [&](const stack::Entry& each) { return selection.has(each) && test(each.inputs); });
    });
  };
  const auto has_chart = [](const source::Inputs& each) { return !each.chart.reference.empty(); };
  const auto may_have_chart = [&](const source::Inputs& each) {
    return has_chart(each) || !each.kustomizations.empty();
  };
  const char* only_charts = "applies only to charts, and none of these apps has one";
  if (!options.inputs.regenerated.empty() && !any_has(may_have_chart)) forbid(global, {{"--regenerate"}}, only_charts);
  if (const source::ChartOptions& chart = options.inputs.chart;
      (!chart.kube_version.empty() || !chart.api_versions.empty()) && !any_has(has_chart))
    forbid(global, {{"--kube-version"}, {"--api-versions"}}, only_charts);
  return read;
}

stack::Options options_for(const AppOptions& given, Session& session) {
  const GlobalOptions& global = session.global;
  stack::Options options{.selection = {{}, given.targets, given.with_needs},
                         .given = global.given,
                         .connection = global.connection,
                         .listeners = session.console.listeners(global),
                         .ns = global.ns.empty() ? "" : checked_namespace(global.ns, "--namespace"),
                         .parallel = given.parallel};
  if (!given.skip_needs) options.given.erase("--skip-needs");
  for (const std::string& each : given.names) append(options.selection.apps, split(each, ','));
  for (const std::string& each : given.selectors) {
    require(global, "--selector", !trim(each).empty());
    options.selection.labels.push_back(parse_selector(each));
  }
  return options;
}

stack::Options options_for(ChangeOptions given, plan::Goal goal, Session& session) {
  stack::Options options = options_for(given.plan.app, session);
  PlanOptions unused;
  forbid(session.global, kapp_selection_flags(unused.filter, unused.as_given),
         "is for one app, and cannot be combined with -s");
  options.inputs = given.plan.inputs;
  if (options.selection.apps.size() != 1 && !std::ranges::all_of(options.inputs.regenerated, &std::string::empty))
    throw Error("with a stack, --regenerate takes a name only for one app", "Select that with -a.");
  given.plan.app = {};
  options.base = request_of(given, goal, "default");
  return options;
}

void start_document(const stack::Stack& read, Console& console) {
  console.document().update({{"stack", {{"name", read.name}}}, {"apps", Json::array()}});
}

int run_plan(const stack::Plan& plan, const ChangeOptions& given, const std::string& out, StackProgress& progress,
             Session& session) {
  Console& console = session.console;
  const bool preview = plan.options.base.options.preview;
  const bool asks = !preview && !session.global.yes && given.plan_file.empty() && plan.writes();
  const auto conclude = [&](bool has_failed, const stack::Outcome* outcome) {
    if (console.format() == Format::json) console.document().update(stack_json(plan, outcome));
    return exit_code(has_failed, changes_objects(plan), preview, given.display);
  };
  Diagnostics errors = stack::errors_of(plan);
  // A review still shows the apps that have no error.
  if (!errors.empty() && (!preview || plan.schedule.steps.empty())) {
    conclude(true, nullptr);
    console.warn(plan.findings.of(plan::Severity::warning));
    throw Error(std::move(errors));
  }
  if (errors.empty()) errors = stack::exceeded_thresholds(plan);
  print_plan(plan, asks, errors, given.display, console);
  if (!errors.empty() && !preview) console.notice("nothing was changed");
  if (!errors.empty()) return conclude(true, nullptr);
  if (!out.empty()) save_plan(out, stack::save_plan(plan), session);
  if (asks && !console.confirm(summary_of(plan) + ". Continue?", false)) throw Error("not approved");
  if (preview || (!asks && changes_objects(plan))) console.say(summary_of(plan) + ".");
  if (preview) return conclude(false, nullptr);
  const auto began = std::chrono::steady_clock::now();
  std::size_t total = 0;
  for (std::size_t index = 0; index < plan.apps.size(); ++index)
    total += plan.plans[index] && plan.apps[index].role != stack::App::Role::namespaces ? 1 : 0;
  set_writing(plan.writes());
  const stack::Outcome outcome = stack::commit(
      plan, asks ? plan::Approval::By::answer : plan::Approval::By::flag,
      {progress.listener(), std::bind_front(&StackProgress::ended, &progress), [&] { progress.tick(total); }},
      stop_token());
  return conclude(!print_outcome(plan, outcome, std::chrono::steady_clock::now() - began, console), &outcome);
}

// A saved plan that can no longer be applied is shown as it was saved, since planning again would show another.
stack::Plan plan_or_as_saved(const stack::Stack& read, const stack::Options& options, StackProgress& progress,
                             Console& console) {
  try {
    return stack::prepare(read, options, progress.listener());
  } catch (const plan::NotApproved& stale) {
    if (!options.base.options.preview) throw;
    console.document()["stale"] = true;
    stack::Plan saved = stack::as_saved(read, options);
    saved.findings.note(plan::Code::raced, shown_as_saved(stale));
    return saved;
  }
}

int run_for_entry(const stack::Entry& entry, PlanOptions given, const Session& session,
                  const std::function<int(const PlanOptions&)>& run) {
  given.as_given.limits = entry.with_keys(given.as_given, session.global.given).limits;
  given.app = {entry.app.name};
  try {
    return run(given);
  } catch (const observe::NoSuchApp& error) {
    throw Error(error.what(), "It is in the stack file, but has not been deployed.");
  }
}

}  // namespace

bool is_for_stack(const AppOptions& given, const Session& session) {
  const GlobalOptions& global = session.global;
  if (!global.given.contains("--stack")) {
    forbid(global, {{"--target"}, {"--selector"}, {"--var"}, {"--var-file"}, {"--with-needs"}, {"--drift"}},
           "applies only to -s");
    if (!global.given.contains("--plan")) forbid(global, {{"--parallel"}, {"--skip-needs"}}, "applies only to -s");
    return false;
  }
  require(global, "--stack", !given.stack.empty());
  PlanOptions unused;
  Flags of_one_app = input_flags(unused) + kapp_input_flags(unused) +
                     flags_of(unused.as_given, {OptionGroup::previous_app}) +
                     Flags{{"--app-namespace"}, {"--sa-annotation"}, {"--diff-filter"}, {"--app-metadata-file-output"},
                           {"--plan"},          {"--json"},          {"--column"}};
  std::erase_if(of_one_app, [](const Flag& flag) {
    return is_among(flag.names, {"--render-timeout", "--kube-version", "--api-versions",
                                 "--dangerous-override-ownership-of-existing-resources"});
  });
  forbid(global, of_one_app, "is for one app, and cannot be combined with -s");
  forbid(global, {{"--create-namespace"}}, "is not needed with -s: a stack makes its namespaces");
  return true;
}

int change_stack(const ChangeOptions& given, StackChange change, Session& session) {
  Console& console = session.console;
  console.document().update({{"apps", Json::array()}, {"findings", Json::array()}, {"summary", Json::object()}});
  StackProgress progress(console);
  stack::Options options = options_for(given, change.goal, session);
  options.of_drift = change.of_drift;
  if (options.deletes() || options.of_drift)
    forbid(session.global, {{"--kube-version"}, {"--api-versions"}}, "has no use: this renders no chart");
  warn_of_idle_flags(given, session);
  if (!session.global.tty)
    console.warn(Diagnostic{"--tty has no effect: the plan of a stack has none of kapp's tables"});
  const bool is_saved = !given.plan_file.empty();
  if (is_saved)
    forbid(session.global, {{"--app"}, {"--namespace"}, {"--ignore-dependents"}},
           "cannot be combined with the plan of a stack, which is taken as it was saved");
  const stack::GivenVariables variables = variables_of(given.plan.app);
  stack::Stack read = is_saved ? stack::load_plan(std::move(change.saved), given.plan_file, options)
                               : read_file_of(given.plan.app, variables, options, session.global);
  start_document(read, console);
  if (is_saved) stack::require_same_clusters(read, options, given.plan_file);
  if (is_saved && options.base.options.preview) console.document()["stale"] = false;
  if (!change.base.empty()) {
    const review::Checkout base(given.plan.app.stack, change.base, options.inputs.timeout);
    ChangeOptions own = given;
    own.display.base = name_base(base, console);
    const stack::Plan plan =
        review::compare_stack(base, read, given.plan.app.stack, variables, options, progress.listener());
    if (!changes_objects(plan)) console.say("Compared with " + own.display.base + ".");
    return run_plan(plan, own, "", progress, session);
  }
  try {
    if (change.is_rollback) read = stack::stack_at_revision(read, change.to, options);
    for (const auto& [target, number] : options.rollback_to)
      console.notice(fmt::format("Rolling {} back to revision {}.", target.empty() ? read.name : target, number));
    return run_plan(plan_or_as_saved(read, options, progress, console), given, change.out, progress, session);
  } catch (const Error& error) {
    return report_refusal(error, options.base.options.preview, console);
  }
}

std::vector<std::pair<std::string, std::vector<plan::Revision>>> read_stack_history(const AppOptions& given,
                                                                                    Session& session) {
  const stack::Options options = options_for(given, session);
  const stack::Stack read = read_file_of(given, variables_of(given), options, session.global);
  session.console.document()["stack"]["name"] = read.name;
  return mapped(stack::read_histories(read, options),
                [](const auto& each) { return std::pair(each.first.name, each.second); });
}

stack::Plan read_stack_order(const PlanOptions& given, bool offline, Session& session) {
  StackProgress progress(session.console);
  stack::Options options = options_for(ChangeOptions{given}, plan::Goal::deploy, session);
  options.offline = offline;
  options.stops_at_order = options.base.options.preview = true;
  if (offline) options.ns = session.offline_ns();
  stack::Plan plan = stack::prepare(read_file_of(given.app, variables_of(given.app), options, session.global), options,
                                    progress.listener());
  session.console.warn(plan.findings.of(plan::Severity::warning));
  throw_if_any(stack::errors_of(plan));
  return plan;
}

int for_each_app(const PlanOptions& given, Session& session, const std::function<int(const PlanOptions&)>& run) {
  if (!is_for_stack(given.app, session)) {
    require(session.global, "--app", !given.app.name.empty());
    return run(given);
  }
  Console& console = session.console;
  const stack::Options options = options_for(given.app, session);
  const stack::Stack read = read_file_of(given.app, variables_of(given.app), options, session.global);
  start_document(read, console);
  int worst = exit_success;
  for (const stack::Connection& connection : stack::connect_all(read, options)) {
    session.use(connection.clients->config());
    session.global.connection.context =
        connection.target.context.empty() ? options.connection.context : connection.target.context;
    if (const plan::Limits& limits = given.as_given.limits; limits.only_waits) {
      DeployPrinter printer({}, console);
      deploy::state_at_rest(session.client(), plan::record_of_stack({connection.ns, read.name}), limits.wait_timeout,
                            printer);
    }
    for (const stack::Entry& entry : connection.target.entries_in(connection.ns)) {
      if (stop_signal() != 0 || !options.selection.has(entry)) continue;
      console.say(fmt::format("# {} in namespace {}", stack::label_of(entry.target, entry.app.name), entry.app.ns));
      session.global.ns = entry.app.ns;
      Json own = console.apart([&] { worst = std::max(worst, run_for_entry(entry, given, session, run)); });
      if (!at(own, "errors").empty()) worst = std::max<int>(worst, exit_error);
      own.update({{"app", {{"name", entry.app.name}, {"namespace", entry.app.ns}}}, {"target", entry.target}});
      console.document()["apps"].push_back(std::move(own));
    }
  }
  return worst;
}

}  // namespace davit::cli
