#include "commands/stack.hpp"

#include "args/flags.hpp"
#include "base/text.hpp"
#include "render/json.hpp"
#include "source/files.hpp"
#include "stack/prepare.hpp"
#include "stack/saved_plan.hpp"
#include "stack/targets.hpp"
#include "ui/signals.hpp"
#include "ui/stack_printer.hpp"
#include "ui/stack_progress.hpp"

namespace davit::cli {
namespace {

stack::Stack read_file_of(const AppOptions& given, Session& session) {
  stack::Stack read = stack::read_stack(source::read_file(given.stack), given.stack);
  const auto all_have = [&](const std::string stack::Target::* key) {
    return std::ranges::none_of(read.targets, [&](const stack::Target& each) { return (each.*key).empty(); });
  };
  if (all_have(&stack::Target::context))
    forbid(session.global, {{"--context"}},
           "cannot be used: the stack names its contexts, and --target chooses among them");
  if (all_have(&stack::Target::ns) && session.global.given.contains("--namespace"))
    session.console.warn(Diagnostic{"--namespace has no effect: the stack names its own"});
  return read;
}

stack::Options options_for(const AppOptions& given, const Session& session) {
  const GlobalOptions& global = session.global;
  stack::Options options{.selection = {{}, given.targets, given.with_needs},
                         .given = global.given,
                         .connection = global.connection,
                         .ns = global.ns.empty() ? "" : checked_namespace(global.ns, "--namespace"),
                         .parallel = given.parallel};
  for (const std::string& each : given.names) append(options.selection.apps, split(each, ','));
  return options;
}

stack::Options options_for(ChangeOptions given, plan::Goal goal, const Session& session) {
  stack::Options options = options_for(given.plan.app, session);
  PlanOptions unused;
  forbid(session.global, kapp_selection_flags(unused.filter, unused.as_given.kapp),
         "is for one app, and cannot be combined with -s");
  options.regenerated = given.plan.regenerated;
  // That is how the parser gives a flag without a value.
  std::ranges::replace(options.regenerated, std::string("true"), std::string());
  if (options.selection.apps.size() != 1 && !std::ranges::all_of(options.regenerated, &std::string::empty))
    throw Error("with a stack, --regenerate takes a name only for one app", "Select that with -a.");
  options.render_timeout = given.plan.inputs.timeout;
  given.plan.app = {};
  options.base = request_of(given, goal, "default");
  return options;
}

void start_document(const stack::Stack& read, Console& console) {
  console.document().update({{"stack", {{"name", read.name}}}, {"apps", Json::array()}});
}

int conclude_preview(const stack::Plan& plan, StackPrinter& printer, const ChangeOptions& given, const std::string& out,
                     Console& console) {
  if (!out.empty()) {
    source::replace_private_file(out, stack::save_plan(plan));
    console.notice("Saved. To apply exactly this: davit deploy --plan " + out);
  }
  console.say(printer.summary() + ".");
  if (printer.changes_objects())
    return given.display.exit_code || given.display.diff_exit_status ? exit_changes : exit_success;
  return given.display.diff_exit_status ? exit_no_changes : exit_success;
}

int run_plan(stack::Plan& plan, const ChangeOptions& given, const StackChange& change, StackProgress& progress,
             Session& session) {
  Console& console = session.console;
  StackPrinter printer(plan, given.display, console);
  const bool preview = plan.options.base.options.preview;
  const bool asks = !preview && !session.global.yes && change.plan_file.empty() && plan.writes();
  if (Diagnostics errors = stack::errors_of(plan); !errors.empty()) {
    printer.fill_document(nullptr);
    console.warn(plan.findings.of(plan::Severity::warning));
    throw Error(std::move(errors));
  }
  const Diagnostics passed = stack::exceeded_thresholds(plan);
  printer.print_plan(asks, passed);
  if (preview || !passed.empty()) {
    printer.fill_document(nullptr);
    if (!passed.empty() && !preview) console.notice("nothing was changed");
    return passed.empty() ? conclude_preview(plan, printer, given, change.out, console) : exit_error;
  }
  if (asks && !console.confirm(printer.summary() + ". Continue?", false)) throw Error("not approved");
  if (!asks && printer.changes_objects()) console.say(printer.summary() + ".");

  const auto began = std::chrono::steady_clock::now();
  const auto total = static_cast<std::size_t>(std::ranges::count_if(
      plan.apps, [](const stack::App& app) { return app.prepared && app.role != stack::App::Role::namespaces; }));
  set_writing(plan.writes());
  const stack::Outcome outcome = stack::commit(
      plan, asks, {progress, std::bind_front(&StackProgress::ended, &progress), [&] { progress.tick(total); }},
      stop_token());
  printer.fill_document(&outcome);
  if (!printer.print_outcome(outcome, std::chrono::steady_clock::now() - began))
    return stop_signal() != 0 ? exit_signalled + stop_signal() : exit_error;
  if (!given.display.apply_exit_status) return exit_success;
  return printer.changes_objects() ? exit_changes : exit_no_changes;
}

// As it was saved, since planning again would show another.
int show_stale(const stack::Options& options, const state::StalePlan& stale, const ChangeOptions& given,
               Console& console) {
  console.document()["stale"] = true;
  bool changes = false;
  for (const auto& [label, saved] : options.saved) {
    if (!saved.shown.writes()) continue;
    changes = true;
    DeployPrinter printer(given.display, console);
    printer.subject = label;
    printer.cluster = text_at(saved.cluster, "server");
    printer.on(saved.input.options.app, deploy::Planned{saved.shown});
    Json& document = console.document()["apps"].emplace_back(render::plan_json(saved.shown, nullptr));
    document["target"] = contains(label, "/") ? split(label, '/').front() : "";
  }
  console.say(fmt::format("Shown as it was saved. It can no longer be applied: {}.", stale.what()));
  return changes && given.display.exit_code ? exit_changes : exit_success;
}

}  // namespace

bool is_for_stack(const AppOptions& given, const Session& session) {
  const GlobalOptions& global = session.global;
  if (!global.given.contains("--stack")) {
    forbid(global, {{"--target"}, {"--with-needs"}, {"--drift"}}, "applies only to -s");
    if (!global.given.contains("--plan")) forbid(global, {{"--parallel"}}, "applies only to -s");
    return false;
  }
  require(global, "--stack", !given.stack.empty());
  PlanOptions unused;
  Flags of_one_app = input_flags(unused) + kapp_input_flags(unused) + previous_app_flag(unused) +
                     Flags{{"--app-namespace"}, {"--sa-annotation"}, {"--diff-filter"}, {"--app-metadata-file-output"},
                           {"--plan"},          {"--json"},          {"--column"}};
  std::erase_if(of_one_app, [](const Flag& flag) { return flag.names == "--render-timeout"; });
  forbid(global, of_one_app, "is for one app, and cannot be combined with -s");
  forbid(global, {{"--create-namespace"}}, "is not needed with -s: a stack makes its namespaces");
  return true;
}

int change_stack(const ChangeOptions& given, StackChange change, Session& session) {
  Console& console = session.console;
  console.document().update({{"apps", Json::array()}, {"findings", Json::array()}, {"summary", Json::object()}});
  StackProgress progress(console, session.global);
  stack::Options options = options_for(given, change.goal, session);
  options.listeners = progress.listeners();
  options.rolls_back = change.rolls_back;
  options.of_drift = change.of_drift;
  options.base.logs = change.logs;
  const bool is_saved = !change.plan_file.empty();
  if (is_saved)
    forbid(session.global, {{"--app"}, {"--namespace"}, {"--ignore-dependents"}},
           "cannot be combined with the plan of a stack, which is taken as it was saved");
  stack::Stack read = is_saved ? stack::load_plan(std::move(change.saved), change.plan_file, options)
                               : read_file_of(given.plan.app, session);
  start_document(read, console);
  if (is_saved) stack::require_same_clusters(read, options, change.plan_file);
  if (is_saved && options.base.options.preview) console.document()["stale"] = false;
  try {
    stack::Plan plan = stack::prepare(std::move(read), options, progress);
    return run_plan(plan, given, change, progress, session);
  } catch (const Error& error) {
    const auto* stale = dynamic_cast<const state::StalePlan*>(&error);
    if (stale != nullptr && options.base.options.preview) return show_stale(options, *stale, given, console);
    console.error(error.problems());
    if (!options.base.options.preview) console.notice("nothing was changed");
    return exit_error;
  }
}

stack::Plan read_stack_order(const PlanOptions& given, bool offline, Session& session) {
  StackProgress progress(session.console, session.global);
  stack::Options options = options_for(ChangeOptions{given}, plan::Goal::deploy, session);
  options.offline = offline;
  options.stops_at_order = options.base.options.preview = true;
  if (offline) options.ns = session.offline_ns();
  stack::Plan plan = stack::prepare(read_file_of(given.app, session), std::move(options), progress);
  session.console.warn(plan.findings.of(plan::Severity::warning));
  throw_if_any(stack::errors_of(plan));
  return plan;
}

int for_each_app(const AppOptions& given, Session& session, const std::function<int(const AppOptions&)>& run) {
  if (!is_for_stack(given, session)) {
    require(session.global, "--app", !given.name.empty());
    return run(given);
  }
  Console& console = session.console;
  const stack::Options options = options_for(given, session);
  const stack::Stack read = read_file_of(given, session);
  start_document(read, console);
  int worst = exit_success;
  for (const stack::Connection& connection : stack::connect_all(read, options)) {
    session.use(connection.clients->config());
    for (const stack::Entry& entry : read.entries_of(connection.target, connection.ns)) {
      if (stop_signal() != 0 || (!options.selection.apps.empty() && !is_among(entry.app.name, options.selection.apps)))
        continue;
      console.say(fmt::format("# {} in namespace {}", stack::label_of(entry.target, entry.app.name), entry.app.ns));
      session.global.ns = entry.app.ns;
      Json own = console.apart([&] { worst = std::max(worst, run({entry.app.name})); });
      if (!at(own, "errors").empty()) worst = std::max<int>(worst, exit_error);
      own.update({{"app", {{"name", entry.app.name}, {"namespace", entry.app.ns}}}, {"target", entry.target}});
      console.document()["apps"].push_back(std::move(own));
    }
  }
  return worst;
}

}  // namespace davit::cli
