#include "status/logs.hpp"

#include <algorithm>

#include "args/flags.hpp"
#include "base/text.hpp"
#include "commands/session.hpp"
#include "render/progress.hpp"
#include "status/inspect.hpp"

namespace davit::cli {
namespace {

status::LogChoice choice_of(const Arguments& arguments, kube::Client& client, Console& console) {
  Diagnostics warnings;
  Objects objects;
  for (const status::Inspected& row :
       status::inspect(client, app_named(arguments, client), {.descendants = true}, warnings)) {
    objects.emplace_back(row.id);
  }
  console.warn(warnings);
  status::LogChoice choice = status::pods_of(objects);
  choice.lines = arguments.lines;
  choice.follow = arguments.follow;
  choice.wants = [&arguments, is_ours = choice.wants](const Object& pod, const std::string& container, bool is_new) {
    const auto names_it = [&](const std::string& pattern) { return matches_pattern(container, pattern); };
    return (arguments.pod_name.empty() || matches_pattern(pod.id().name, arguments.pod_name)) &&
           (arguments.containers.empty() || std::ranges::any_of(arguments.containers, names_it)) &&
           is_ours(pod, container, is_new);
  };
  return choice;
}

int run_logs(const Arguments& arguments, Console& console) {
  if (arguments.follow && arguments.kapp_json) {
    throw Error("--follow cannot be combined with --json, which prints at the end");
  }
  const auto client = connect(arguments, console);
  const auto print = [&](const status::LogLine& line) {
    console.out() << render::log_text(line.pod, arguments.container_tag ? line.container : "", line.text,
                                      console.out_style());
    if (arguments.follow) console.out().flush();
  };
  std::vector<status::LogLine> lines;
  int code = exit_success;
  const status::LogReader reader(
      *client, choice_of(arguments, *client, console),
      [&](status::LogLine line) { arguments.follow ? print(line) : lines.push_back(std::move(line)); },
      [&](const Diagnostic& trouble) {
        console.error({trouble});
        code = exit_error;
      });
  if (!reader.has_pods() && code == exit_success) {
    console.notice(arguments.follow ? "No container matches yet." : "No container that has started matches.");
  }
  client->loop().run_until(
      [&] { return !console.out() || (reader.idle() && (!arguments.follow || code != exit_success)); });
  std::ranges::stable_sort(lines, {}, &status::LogLine::time);
  std::ranges::for_each(lines, print);
  return code;
}

}  // namespace

Command logs_command(Arguments& arguments) {
  const Flags own = Flags{
      {"-f,--follow", &arguments.follow, "", "Go on, and take in new pods as they start"},
      {"--lines", &arguments.lines, "N", "How many past lines of each container; -1 for all"},
      {"-m,--pod-name", &arguments.pod_name, "NAME", "Only this pod; a * or % at either end stands for any text"},
      {"-c,--container-name", &arguments.containers, "NAMES", "Only these containers, likewise"},
      {"--container-tag", &arguments.container_tag, "", "Begin each line with its pod and container"},
  };
  return {
      .name = "logs",
      .summary = "Print the logs of an app's pods, merged",
      .examples = {"davit logs -a shop -n shop -f", "davit logs -a shop -m 'web-*' -c proxy --lines 100"},
      .flags = app_flags(arguments, true) + own,
      .run = run_logs,
  };
}

}  // namespace davit::cli
