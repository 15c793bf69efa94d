#include "args/flags.hpp"
#include "base/text.hpp"
#include "commands/commands.hpp"
#include "deploy/app_readiness.hpp"
#include "render/progress.hpp"
#include "status/inspect.hpp"

namespace davit::cli {
namespace {

struct LogsOptions {
  AppOptions app;
  bool follow = false;
  std::int64_t lines = 10;
  std::string pod_name;
  std::vector<std::string> containers;
  bool container_tag = true;
};

status::LogChoice choice_of(const LogsOptions& options, Session& session) {
  Diagnostics warnings;
  Objects objects;
  for (const status::Inspected& row :
       deploy::inspect_app(session.client(), session.app(options.app), {.descendants = true}, warnings)) {
    objects.emplace_back(row.id);
  }
  session.console.warn(warnings);
  status::LogChoice choice = status::pods_of(objects);
  choice.lines = options.lines;
  choice.follow = options.follow;
  choice.wants = [&options, is_ours = choice.wants](const Object& pod, const std::string& container, bool is_new) {
    const auto names_it = [&](const std::string& pattern) { return matches_pattern(container, pattern); };
    return (options.pod_name.empty() || matches_pattern(pod.id().name, options.pod_name)) &&
           (options.containers.empty() || std::ranges::any_of(options.containers, names_it)) &&
           is_ours(pod, container, is_new);
  };
  return choice;
}

int run_logs(const LogsOptions& options, Session& session) {
  if (options.follow && session.global.kapp_json) {
    throw Error("--follow cannot be combined with --json, which prints at the end");
  }
  kube::Client& client = session.client();
  const auto print = [&](const status::LogLine& line) {
    session.console.out() << render::log_text(line.pod, options.container_tag ? line.container : "", line.text,
                                              session.console.out_style());
    if (options.follow) session.console.out().flush();
  };
  std::vector<status::LogLine> lines;
  int code = exit_success;
  const status::LogReader reader(
      client, choice_of(options, session),
      [&](status::LogLine line) { options.follow ? print(line) : lines.push_back(std::move(line)); },
      [&](const Diagnostic& trouble) {
        session.console.error({trouble});
        code = exit_error;
      });
  if (!reader.has_pods() && code == exit_success) {
    session.console.notice(options.follow ? "No container matches yet." : "No container that has started matches.");
  }
  client.loop().run_until(
      [&] { return !session.console.out() || (reader.idle() && (!options.follow || code != exit_success)); });
  std::ranges::stable_sort(lines, {}, &status::LogLine::time);
  std::ranges::for_each(lines, print);
  return code;
}

}  // namespace

Command logs_command(Session& session) {
  const auto options = std::make_shared<LogsOptions>();
  const Flags own = Flags{
      {"-f,--follow", &options->follow, "", "Go on, and take in new pods as they start"},
      {"--lines", &options->lines, "N", "How many past lines of each container; -1 for all"},
      {"-m,--pod-name", &options->pod_name, "NAME", "Only this pod; a * or % at either end stands for any text"},
      {"-c,--container-name", &options->containers, "NAMES", "Only these containers, likewise"},
      {"--container-tag", &options->container_tag, "", "Begin each line with its pod and container"},
  };
  return {
      .name = "logs",
      .summary = "Print the logs of an app's pods, merged",
      .examples = {"davit logs -a shop -n shop -f", "davit logs -a shop -m 'web-*' -c proxy --lines 100"},
      .flags = app_flags(options->app, true) + own,
      .run = [options, &session] { return run_logs(*options, session); },
  };
}

}  // namespace davit::cli
