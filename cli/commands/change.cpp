#include "commands/change.hpp"

#include <fmt/core.h>

#include "args/flags.hpp"
#include "deploy/rollback.hpp"
#include "diagnosis/chain.hpp"
#include "render/json.hpp"
#include "review/compare.hpp"
#include "source/files.hpp"
#include "source/manifest_sources.hpp"
#include "stack/targets.hpp"
#include "ui/deploy_printer.hpp"
#include "ui/report.hpp"
#include "ui/signals.hpp"

namespace davit::cli {
namespace {

void start_app_document(Console& console) {
  if (!console.document().contains("changes"))
    console.document().update({{"changes", Json::array()}, {"findings", Json::array()}, {"summary", Json::object()}});
}

}  // namespace

MakePlan plan_from_flags(const ChangeOptions& options, plan::Goal goal, Session& session, const Adjust& adjust) {
  return [&options, goal, &session, adjust](deploy::Reporter& out) {
    deploy::Request request;
    observe::AppState app;
    deploy::Sources sources = session.load(options.plan, [&] {
      request = session.request(options, goal, session.ns_for(options.plan.app));
      app = observe::load_app_state(session.client(), request.options.app, request.options.kapp.previous_app);
    });
    if (goal == plan::Goal::deploy || goal == plan::Goal::delete_objects) request.source = std::move(sources);
    return deploy::plan_app(session.client(), adjust ? adjust(std::move(request), app, out) : request, app, out);
  };
}

MakePlan plan_from_file(const ChangeOptions& options, const Json& stored, Session& session) {
  return [&options, &stored, &session](deploy::Reporter& out) {
    kube::Client& client = session.client();
    state::SavedPlan saved = state::decode_plan(stored, options.plan_file);
    state::require_same_cluster(saved.cluster, state::cluster_of(client), options.plan_file);
    const plan::Options& own = saved.input.options;
    const AppOptions& given = options.plan.app;
    if ((session.global.given.contains("--namespace") && session.global.ns != own.usual_ns()) ||
        !is_among(given.ns, {"", own.app.ns}) || !is_among(given.name, {"", own.app.name})) {
      throw Error(fmt::format("the plan is for the app {} in the namespace {}", own.app.name, own.app.ns),
                  "Leave out -a and -n.");
    }
    const deploy::Request request =
        deploy::request_of_saved(session.request(options, plan::Goal::deploy, own.app.ns), saved);
    if (request.options.preview) session.console.document()["stale"] = false;
    try {
      return deploy::plan_app(client, request, observe::load_app_state(client, own.app, own.kapp.previous_app), out);
    } catch (const plan::NotApproved& stale) {
      if (!request.options.preview) throw;
      session.console.document()["stale"] = true;
      saved.shown.options = request.options;
      saved.shown.findings.note(plan::Code::raced, shown_as_saved(stale));
      return deploy::Prepared{.request = request, .plan = std::move(saved.shown)};
    }
  };
}

int change_app(const ChangeOptions& options, Session& session, const MakePlan& make_plan,
               const std::function<void(const deploy::Report&)>& then) {
  Console& console = session.console;
  warn_of_idle_flags(options, session);
  start_app_document(console);
  DeployPrinter printer(options.display, console);
  printer.asks = !session.global.yes && options.plan_file.empty();
  const auto confirm = [&](const plan::Plan& plan) {
    return printer.confirm(plan, options.plan.inputs.reads_standard_input());
  };
  try {
    deploy::Prepared prepared = make_plan(printer);
    printer.place = "on " + name_of_cluster(session.client().config());
    const deploy::Report& report = session.last_report.emplace(
        deploy::run_app(session.client(), std::move(prepared), confirm, printer, stop_token()));
    if (console.format() == Format::json) console.document().update(report_json(report));
    console.error(report.rollback_errors);
    for (const std::string& each : notices_after(report)) console.notice(each);
    if (then) then(report);
    return exit_code(report.has_failed(), has_changes(report), report.plan.options.preview, options.display);
  } catch (const Error& error) {
    return report_refusal(error, printer.has_written() || options.plan.as_given.preview, console);
  }
}

std::string name_base(const review::Checkout& base, Console& console) {
  constexpr std::size_t short_length = 10;
  console.document()["base"] = {{"revision", base.revision()}, {"commit", base.commit()}};
  const std::string commit = base.commit().substr(0, short_length);
  return fmt::format("the git revision {}, not the cluster",
                     base.revision().starts_with(commit) ? commit : fmt::format("{} ({})", base.revision(), commit));
}

int compare_app(const ChangeOptions& options, const std::string& revision, Session& session) {
  Console& console = session.console;
  start_app_document(console);
  const source::Inputs& inputs = options.plan.inputs;
  if (inputs.reads_standard_input()) throw Error("--base cannot tell what standard input was in that revision");
  // The repository is that of the first source on this machine.
  std::vector<std::string> paths;
  for (const source::ManifestSource& each : source::manifest_sources()) {
    if (each.has_paths()) append(paths, inputs.*each.arguments);
  }
  paths.push_back(inputs.chart.reference);
  append(paths, mapped(inputs.chart.values, &source::Text::name));
  const auto local = std::ranges::find_if(paths, [](const std::string& each) { return std::filesystem::exists(each); });
  const review::Checkout base(local != paths.end() ? *local : ".", revision, inputs.timeout);
  deploy::Request request =
      request_of(options, plan::Goal::deploy,
                 checked_namespace(session.global.ns.empty() ? "default" : session.global.ns, "--namespace"));
  request.source = session.load(options.plan);
  DeployPrinter printer(options.display, console);
  printer.place = "against " + name_base(base, console);
  deploy::Prepared prepared = review::compare_app(base, request, inputs);
  if (!prepared.errors().empty()) printer.on(request.options.app, deploy::Refused{prepared.plan.findings});
  throw_if_any(prepared.errors());
  printer.on(request.options.app, deploy::Planned{prepared.plan});
  const deploy::Run run = deploy::preview_of(std::move(prepared));
  printer.on(request.options.app, deploy::Ended{run});
  if (console.format() == Format::json) console.document().update(render::plan_json(run.plan, nullptr));
  return exit_code(run.has_failed(), has_changes(run), true, options.display);
}

Json read_saved_plan(const ChangeOptions& options, const GlobalOptions& global) {
  if (!global.given.contains("--plan")) return {};
  PlanOptions unused;
  forbid(global,
         input_flags(unused) + planning_flags(unused) + kapp_selection_flags(unused.filter, unused.as_given) +
             kapp_input_flags(unused) + flags_of(unused.as_given, {OptionGroup::previous_app, OptionGroup::kapp_diff}) +
             Flags{{"--out"}, {"--regenerate"}},
         "cannot be combined with --plan, which is taken as it was saved");
  return parse_json(source::read_file(options.plan_file)).value_or(Json());
}

void save_plan(const std::string& file, std::string_view text, Session& session) {
  source::replace_private_file(file, text);
  session.console.notice("Saved. To apply exactly this: " +
                         shell_line({"davit", "deploy", "--plan", file}, stack::flags_for(session.global.connection)));
}

void warn_of_idle_flags(const ChangeOptions& options, Session& session) {
  const plan::Options& given = options.plan.as_given;
  const auto idle = [&](bool is_idle, const char* flag, const char* when) {
    if (is_idle && session.global.given.contains(flag))
      session.console.warn(Diagnostic{fmt::format("{} has no effect {}", flag, when)});
  };
  idle(!given.preview && options.display.diff_exit_status, "--diff-exit-status", "without --diff-run");
  for (const char* flag : {"--apply-exit-status", "--rollback-on-failure", "--app-metadata-file-output"})
    idle(given.preview, flag, "with --diff-run");
  for (const char* flag : {"--allow-ns", "--allow-all-ns", "--allow-cluster"})
    idle(!given.kapp.allow_check, flag, "without --allow-check");
  idle(given.remembered.history_max > plan::longest_history, "--history-max", "beyond 200");
}

}  // namespace davit::cli
