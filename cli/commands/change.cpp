#include "commands/change.hpp"

#include <memory>

#include <fmt/core.h>

#include "args/options.hpp"
#include "commands/session.hpp"
#include "state/revisions.hpp"
#include "state/saved_plan.hpp"
#include "status/list_apps.hpp"
#include "ui/deploy_printer.hpp"
#include "ui/signals.hpp"

namespace davit::cli {
namespace {

bool is_partial(const compat::Options& options) {
  return options.patch || !options.filter.empty() || !options.diff_filter.empty();
}

class ChangeRun {
 public:
  ChangeRun(const Arguments& arguments, Console& console)
      : arguments_(arguments), console_(console), conversation_(arguments, console) {}

  int run(plan::Goal goal, Source source) {
    Objects documents = load_documents_during(arguments_, console_, [&] { begin(goal, source); });
    if (source == Source::files) task_.documents = std::move(documents);
    const deploy::Result& result = result_ = conversation_.run(*client_, app_state_, task_);
    if (task_.options.preview && !arguments_.plan_file.empty() && source != Source::saved_plan) save(result);
    const int code = conversation_.conclude(result, console_.document());
    if (goal == plan::Goal::delete_app && task_.options.app.has_record() && !app_state_.record && !app_state_.kapp) {
      if (const std::string hint = observe::suggest_app(*client_, task_.options.app); !hint.empty())
        console_.notice(hint);
    }
    if (source == Source::earlier_revision && !arguments_.revision && !result.plan.writes()) {
      console_.notice("The app already is as that revision had it. --to chooses another.");
    }
    if (result.record && !task_.options.preview) {
      if (!arguments_.metadata_file.empty()) {
        write_private_file(arguments_.metadata_file, to_json(status::kapp_metadata(*result.record)));
      }
      if (code == exit_error && arguments_.rollback_on_failure) roll_back(*result.record, result.plan);
    }
    return stop_signal() != 0 && code == exit_error ? exit_signalled + stop_signal() : code;
  }

  [[nodiscard]] bool has_written() const { return conversation_.has_written(); }

 private:
  void begin(plan::Goal goal, Source source) {
    client_ = connect(arguments_, console_);
    task_ = task_of(arguments_, goal, client_->connection().config().ns);
    if (source == Source::saved_plan) take_saved_plan();
    app_state_ = observe::load_app_state(*client_, task_.options.app, task_.kapp.previous_app);
    if (goal == plan::Goal::delete_app && app_state_.record) task_.options.app = app_state_.record->app;
    if (source == Source::last_revision || source == Source::earlier_revision) {
      const state::Record& record = observe::existing_record(*client_, app_state_, task_.options.app);
      if (source == Source::last_revision) {
        repeat(state::last_deployed(record), "Comparing with");
      } else {
        return_to(arguments_.revision ? state::revision_numbered(record, *arguments_.revision)
                                      : state::last_good_before_current(record));
      }
    }
  }

  void take_saved_plan() {
    state::Task saved = state::load_plan(*client_, arguments_.plan_file);
    const AppName& app = saved.options.app;
    const bool other_ns = (arguments_.given.contains("--namespace") && arguments_.ns != saved.options.usual_ns()) ||
                          (!arguments_.app_ns.empty() && arguments_.app_ns != app.ns);
    if (other_ns || (!arguments_.app.empty() && arguments_.app != app.name)) {
      throw Error(fmt::format("the plan is for the app {} in the namespace {}", app.name, app.ns),
                  "Leave out -a and -n.");
    }
    saved.options.wait = task_.options.wait;
    saved.options.preview = task_.options.preview;
    saved.message = task_.message;
    saved.history_max = task_.history_max;
    task_ = std::move(saved);
    conversation_.assume_yes();
  }

  void repeat(const state::Revision& revision, std::string_view doing) {
    task_ = state::repeating(std::move(task_), state::load_revision(*client_, task_.options.app, revision));
    console_.notice(fmt::format("{} revision {}, of {}.", doing, revision.number, revision.started));
    if (is_partial(task_.kapp)) {
      console_.warn(
          Diagnostic{"that deploy had --patch or a filter, so only the objects that it covered are looked at"});
    }
  }

  void return_to(const state::Revision& revision) {
    repeat(revision, "Rolling back to");
    if (task_.message.empty()) task_.message = fmt::format("rollback to revision {}", revision.number);
  }

  void save(const deploy::Result& result) {
    write_private_file(arguments_.plan_file,
                       state::save_plan(*client_, task_, state::expectation_of(result.plan, result.record)));
    console_.notice(fmt::format("Saved. To apply exactly this: davit deploy --plan {}", arguments_.plan_file));
  }

  void roll_back(const state::Record& record, const plan::Plan& failed) {
    // If nothing was changed, there is nothing to undo.
    if (record.revisions.back().outcome != state::outcome_failed) return;
    try {
      const state::Revision& good = state::last_good_before_current(record);
      const compat::Options scope = task_.kapp;
      task_.message.clear();
      return_to(good);
      if (is_partial(task_.kapp) && std::tie(scope.patch, scope.filter, scope.diff_filter) !=
                                        std::tie(task_.kapp.patch, task_.kapp.filter, task_.kapp.diff_filter)) {
        throw Error(
            fmt::format("revision {} covered only part of the app, so it would not undo this deploy", good.number),
            "Choose one with davit rollback --to.");
      }
      task_.expected = {.app_id = record.id, .revision = record.revisions.back().number, .checks_writes = false};
      // These were there before the run, so deleting them would undo more than it did.
      for (const plan::Step& step : failed.steps) {
        if (step.action == plan::Action::take_over || step.previous_owner) task_.spared.insert(step.id());
      }
      conversation_.assume_yes();
      const deploy::Result result =
          conversation_.run(*client_, observe::load_app_state(*client_, task_.options.app), task_);
      Json& document = console_.document()["rollback"] = {{"to", good.number}};
      conversation_.conclude(result, document);
    } catch (const Error& error) {
      console_.error(error.problems());
      console_.notice("It was not rolled back.");
    }
  }

  const Arguments& arguments_;
  Console& console_;
  DeployPrinter conversation_;
  std::unique_ptr<kube::Client> client_;
  state::Task task_;
  observe::AppState app_state_;
  deploy::Result result_;
};

void warn_of_idle_flags(const Arguments& arguments, Console& console) {
  const auto idle = [&](bool is_idle, const char* flag, const char* when) {
    if (is_idle && arguments.given.contains(flag)) {
      console.warn(Diagnostic{fmt::format("{} has no effect {}", flag, when)});
    }
  };
  idle(!arguments.diff_run && arguments.diff_exit_status, "--diff-exit-status", "without --diff-run");
  for (const char* flag : {"--apply-exit-status", "--rollback-on-failure", "--app-metadata-file-output"}) {
    idle(arguments.diff_run, flag, "with --diff-run");
  }
  for (const char* flag : {"--allow-ns", "--allow-all-ns", "--allow-cluster"}) {
    idle(!arguments.kapp.allow_check, flag, "without --allow-check");
  }
  idle(arguments.history_max > static_cast<std::int64_t>(state::longest_history), "--history-max", "beyond 200");
}

}  // namespace

int run_change(const Arguments& arguments, plan::Goal goal, Source source, Console& console) {
  warn_of_idle_flags(arguments, console);
  if (!console.document().contains("changes")) {
    console.document().update({{"changes", Json::array()}, {"summary", Json::object()}});
  }
  // Freeing a large plan takes a tenth of the run, so the last one is left to the end of the process.
  static std::optional<ChangeRun> last;
  ChangeRun& change = last.emplace(arguments, console);
  try {
    return change.run(goal, source);
  } catch (const Error& error) {
    console.error(error.problems());
    // After an attachment this must read as a YAML comment, so that the rest of the output can be applied.
    const char* lead = error.problems().back().attachment.empty() ? "" : "# ";
    if (!change.has_written() && !arguments.diff_run) console.notice(fmt::format("{}nothing was changed", lead));
    return exit_error;
  }
}

}  // namespace davit::cli
