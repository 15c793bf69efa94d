#include "commands/change.hpp"

#include <fmt/core.h>

#include "args/flags.hpp"
#include "base/containers.hpp"
#include "source/files.hpp"
#include "ui/signals.hpp"

namespace davit::cli {

Json read_saved_plan(const std::string& file) { return parse_json(source::read_file(file)).value_or(Json()); }

void warn_of_idle_flags(const ChangeOptions& options, Session& session) {
  const bool preview = options.plan.as_given.preview;
  const auto idle = [&](bool is_idle, const char* flag, const char* when) {
    if (is_idle && session.global.given.contains(flag)) {
      session.console.warn(Diagnostic{fmt::format("{} has no effect {}", flag, when)});
    }
  };
  idle(!preview && options.display.diff_exit_status, "--diff-exit-status", "without --diff-run");
  for (const char* flag : {"--apply-exit-status", "--rollback-on-failure", "--app-metadata-file-output"}) {
    idle(preview, flag, "with --diff-run");
  }
  for (const char* flag : {"--allow-ns", "--allow-all-ns", "--allow-cluster"}) {
    idle(!options.plan.as_given.kapp.allow_check, flag, "without --allow-check");
  }
  idle(options.history_max > static_cast<std::int64_t>(plan::longest_history), "--history-max", "beyond 200");
}

Change::Change(const ChangeOptions& options, Session& session)
    : printer(options.display, session.console), options_(options), session_(session) {
  printer.asks = !session.global.yes;
  warn_of_idle_flags(options, session);
  if (Json& document = session.console.document(); !document.contains("changes")) {
    document.update({{"changes", Json::array()}, {"findings", Json::array()}, {"summary", Json::object()}});
  }
}

void Change::load(plan::Goal goal, const std::function<void()>& adjust) {
  session_.load(options_.plan, request, [&] {
    request = request_of(options_, goal, session_.ns_for(options_.plan.app));
    adjust();
    app = observe::load_app_state(session_.client(), request.options.app, request.options.kapp.previous_app);
  });
}

plan::Plan Change::take_saved_plan(Json stored, const std::string& file) {
  auto [saved, expected, shown, cluster] = state::decode_plan(std::move(stored), file);
  state::require_same_cluster(cluster, state::cluster_of(session_.client()), file);
  const AppName& name = saved.options.app;
  const AppOptions& given = options_.plan.app;
  const bool other_ns =
      (session_.global.given.contains("--namespace") && session_.global.ns != saved.options.usual_ns()) ||
      (!given.ns.empty() && given.ns != name.ns);
  if (other_ns || (!given.name.empty() && given.name != name.name)) {
    throw Error(fmt::format("the plan is for the app {} in the namespace {}", name.name, name.ns),
                "Leave out -a and -n.");
  }
  saved.options.wait = request.options.wait;
  saved.options.remembered.history_max = request.options.remembered.history_max;
  saved.options.preview = request.options.preview;
  static_cast<state::Input&>(request) = std::move(saved);
  request.expected = std::move(expected);
  printer.asks = false;
  return std::move(shown);
}

const deploy::Result& Change::run() {
  kube::Client& client = session_.client();
  printer.cluster = fmt::format("{} ({})", client.config().context, client.config().server);
  const auto confirm = [this](const plan::Plan& plan) {
    return printer.confirm(plan, options_.plan.reads_standard_input());
  };
  return session_.last_result.emplace(
      deploy::run(client, std::move(request), std::move(app), confirm, printer, stop_token()));
}

int Change::show(const deploy::Prepared& prepared) {
  const kube::Config& config = session_.client().config();
  printer.cluster = fmt::format("{} ({})", config.context, config.server);
  printer.on(prepared.plan.options.app, deploy::Planned{prepared.plan});
  return conclude({prepared,
                   {.record = prepared.app.record},
                   checks::exceeded_thresholds(prepared.plan, prepared.request.thresholds)});
}

int Change::reporting_errors(const std::function<int()>& body) {
  try {
    return body();
  } catch (const Error& error) {
    session_.console.error(error.problems());
    // After an attachment this must read as a YAML comment, so that the rest of the output can be applied.
    const char* lead = error.problems().back().attachment.empty() ? "" : "# ";
    if (!printer.has_written() && !options_.plan.as_given.preview)
      session_.console.notice(fmt::format("{}nothing was changed", lead));
    return exit_error;
  }
}

deploy::Result run_hooks(deploy::Request request, Session& session) {
  DeployPrinter printer({}, session.console);
  observe::AppState app = observe::load_app_state(session.client(), request.options.app);
  if (request.options.hook_phase == plan::HookPhase::test)
    observe::existing_record(session.client(), app, request.options.app);
  return deploy::run(
      session.client(), std::move(request), std::move(app), [](const plan::Plan&) { return false; }, printer,
      stop_token());
}

void forbid_planning_flags(const GlobalOptions& global) {
  PlanOptions unused;
  forbid(global,
         input_flags(unused) + planning_flags(unused) + kapp_selection_flags(unused.filter, unused.as_given.kapp) +
             kapp_input_flags(unused) + previous_app_flag(unused) +
             Flags{{"--diff-filter"}, {"--out"}, regenerate_flag(unused)},
         "cannot be combined with --plan, which is taken as it was saved");
}

}  // namespace davit::cli
