#include "run_change.hpp"

#include <iostream>

#include <fmt/core.h>

#include "app/change.hpp"
#include "base/text.hpp"
#include "flags.hpp"
#include "render/order_text.hpp"
#include "render/plan_text.hpp"
#include "render/progress.hpp"
#include "session.hpp"
#include "signals.hpp"

namespace davit::cli {
namespace {

using Clock = std::chrono::steady_clock;

class Conversation {
 public:
  Conversation(const Arguments& arguments, const Console& console) : arguments_(arguments), console_(console) {}

  int run(plan::Goal goal) {
    const Objects documents = load_documents(arguments_, console_);
    const auto client = connect(arguments_, console_);
    const kube::Config& config = client->connection().config();
    const plan::Options options = options_of(arguments_, goal, config.ns);
    cluster_ = fmt::format("{} ({})", config.context, config.server);
    const app::Dialogue dialogue{
        .show = [&](const plan::Plan& plan) { show(plan); },
        .approve = [&](const plan::Plan& plan) { return approve(plan); },
        .writing = [&](bool writing) { note_writing(writing); },
        .interrupted = [] { return stop_signal() != 0; },
        .notice = [&](const std::string& text) { console_.notice(text); },
        .warn = [&](const Diagnostic& warning) { console_.warn(warning); },
        .on_event =
            [&](const rollout::Event& event) {
              render::print_event(std::cerr, event, usual_ns_, console_.err_style());
            },
    };
    const app::Result result = app::change(*client, options, documents, arguments_.limits, dialogue);
    return options.preview ? conclude_preview(result.plan) : conclude(result);
  }

  [[nodiscard]] bool has_written() const { return has_written_; }

 private:
  void show(const plan::Plan& plan) {
    const AppName& app = plan.options.app;
    const std::string subject = app.name.empty() ? "Objects" : fmt::format("{} in namespace {}", app.name, app.ns);
    usual_ns_ = render::usual_namespace(plan);
    std::cout << console_.out_style()(subject + " on " + cluster_, render::Colour::bold) << "\n\n";
    render::print_plan(std::cout, plan, arguments_.diff_changes, console_.out_style());
    console_.warn(plan.warnings);
    console_.warn(render::dropped_edges(plan));
  }

  bool approve(const plan::Plan& plan) {
    const std::string summary = plan.writes() ? plan::summary(plan) : "Only the app's record is left to delete";
    if (arguments_.yes) {
      std::cout << summary << ".\n" << std::flush;
      return false;
    }
    if (!console_.confirm(summary + ". Continue?", is_among("-", arguments_.files))) throw Error("not approved");
    began_ = Clock::now();
    return true;
  }

  void note_writing(bool writing) {
    has_written_ = has_written_ || writing;
    set_writing(writing);
  }

  [[nodiscard]] int conclude_preview(const plan::Plan& plan) const {
    std::cout << (plan.writes() ? "" : "No changes: ") << plan::summary(plan) << ".\n";
    if (plan.writes()) return arguments_.exit_code || arguments_.diff_exit_status ? exit_changes : exit_success;
    return arguments_.diff_exit_status ? exit_no_changes : exit_success;
  }

  [[nodiscard]] int conclude(const app::Result& result) const {
    const plan::Plan& plan = result.plan;
    const std::string summary = rollout::summary(plan, result.outcome);
    if (!result.outcome.complete()) {
      console_.error(result.outcome.failures);
      console_.notice(fmt::format("{}: {}. Run it again to go on from here.",
                                  stop_signal() != 0 ? "Interrupted" : "Failed", summary));
      return stop_signal() != 0 ? exit_signalled + stop_signal() : exit_error;
    }
    const bool deploying = plan.options.goal == plan::Goal::deploy;
    const bool changed = plan.writes() || (!deploying && result.app_existed);
    if (changed) {
      std::cout << fmt::format("Done in {}: {}.\n", format_duration(Clock::now() - began_), summary);
    } else if (deploying) {
      std::cout << "No changes: " << summary << ".\n";
    } else {
      std::cout << "Nothing to delete: "
                << (plan.options.app.name.empty() ? "none of these objects exists" : "there is no such app") << ".\n";
    }
    if (!arguments_.apply_exit_status) return exit_success;
    return changed ? exit_changes : exit_no_changes;
  }

  const Arguments& arguments_;
  const Console& console_;
  std::string cluster_;
  std::string usual_ns_;
  Clock::time_point began_ = Clock::now();
  bool has_written_ = false;
};

}  // namespace

int run_change(const Arguments& arguments, plan::Goal goal, const Console& console) {
  if (arguments.diff_exit_status && !arguments.diff_run) {
    console.warn(Diagnostic{"--diff-exit-status has no effect without --diff-run"});
  }
  if (arguments.apply_exit_status && arguments.diff_run) {
    console.warn(Diagnostic{"--apply-exit-status has no effect with --diff-run"});
  }
  Conversation conversation(arguments, console);
  try {
    return conversation.run(goal);
  } catch (const Error& error) {
    console.error(error.problems());
    // After an attachment this must read as a YAML comment, so that the rest of the output can be applied.
    const char* lead = error.problems().back().attachment.empty() ? "" : "# ";
    if (!conversation.has_written() && !arguments.diff_run) console.notice(std::string(lead) + "nothing was changed");
    return exit_error;
  }
}

}  // namespace davit::cli
