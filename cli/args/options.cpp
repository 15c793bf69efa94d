#include "args/options.hpp"

#include <algorithm>
#include <chrono>
#include <map>

#include <fmt/core.h>

#include "args/help.hpp"
#include "base/text.hpp"
#include "compat/kapp/config.hpp"
#include "compat/kapp/filters.hpp"
#include "kinds/names.hpp"
#include "object/selector.hpp"

namespace davit::cli {
namespace {

std::map<std::string, std::string> pairs_in(const std::vector<std::string>& values, const char* flag,
                                            const char* form) {
  std::map<std::string, std::string> map;
  for (const std::string& pair : values) {
    const std::vector<std::string> parts = split(pair, '=');
    if (parts.size() != 2 || parts[0].empty()) {
      throw Error(fmt::format("{}: cannot read \"{}\"", flag, pair), fmt::format("Write {}.", form));
    }
    map[parts[0]] = parts[1];
  }
  return map;
}

void check_app(const AppName& app, plan::Goal goal) {
  if (app.name.empty()) return;
  if (app.has_record()) {
    check_app_name(app.name);
    return;
  }
  const std::string selector = app.selector();
  parse_selector(selector);
  if (goal == plan::Goal::deploy &&
      (split(selector, '=').size() != 2 || selector.find_first_of(",! ") != std::string::npos)) {
    throw Error("an app to deploy can have only one label", "Write label:KEY=VALUE.");
  }
}

}  // namespace

std::string checked_namespace(const std::string& name, const std::string& flag) {
  if (!is_dns_label(name)) {
    throw Error(flag + ": \"" + name + "\" cannot be a namespace",
                "Use up to 63 lower-case letters, digits and dashes.");
  }
  return name;
}

void check_app_name(const std::string& name) {
  constexpr std::size_t longest = 200;
  if (name.size() > longest || !std::ranges::all_of(split(name, '.'), is_dns_label)) {
    throw Error("\"" + name + "\" cannot be the name of an app", "Use lower-case letters, digits, dashes and dots.");
  }
}

std::string namespace_of(const Arguments& arguments, const std::string& context_ns) {
  return arguments.ns.empty() ? checked_namespace(context_ns, "the context's namespace")
                              : checked_namespace(arguments.ns, "--namespace");
}

ObjectId account_named(const std::string& text, const std::string& usual_ns) {
  const std::vector<std::string> parts = split(text, '/');
  if (parts.size() > 2 || !is_path_segment(parts.back())) {
    throw Error("\"" + text + "\" cannot be an account", "Write NAME or NAMESPACE/NAME.");
  }
  return make_id(kinds::service_account, parts.size() == 2 ? checked_namespace(parts[0], text) : usual_ns,
                 parts.back());
}

plan::Options options_of(const Arguments& arguments, plan::Goal goal, const std::string& context_ns) {
  const auto strategy = plan::update_strategy_named(arguments.update_strategy);
  if (!strategy) {
    throw Error("--apply-default-update-strategy: there is no strategy \"" + arguments.update_strategy + "\"",
                "There are fallback-on-replace, always-replace and skip.");
  }
  plan::Options options{.goal = goal,
                        .default_ns = namespace_of(arguments, context_ns),
                        .map_ns = pairs_in(arguments.map_ns, "--map-ns", "SRC=DST"),
                        .preview = arguments.diff_run,
                        .wait = arguments.pace.wait,
                        .check_creates = arguments.check,
                        .skip_unserved = arguments.skip_unserved,
                        .delete_foreign = arguments.delete_foreign,
                        .take_over = arguments.take_over,
                        .revert_edits = arguments.revert_edits,
                        .update = *strategy,
                        .guard = arguments.guard,
                        .record_labels = pairs_in(arguments.labels, "--labels", "KEY=VALUE")};
  for (const auto& [from, to] : options.map_ns) {
    for (const std::string& ns : {from, to}) checked_namespace(ns, "--map-ns");
  }
  for (const auto& [key, value] : options.record_labels) {
    if (key.starts_with("davit/") || key.starts_with("kapp.k14s.io/is-app")) {
      throw Error("--labels: " + key + " is not for users to set");
    }
  }
  options.app = {arguments.app_ns.empty() ? options.default_ns : checked_namespace(arguments.app_ns, "--app-namespace"),
                 arguments.app};
  check_app(options.app, goal);
  if (!arguments.into_ns.empty()) options.into_ns = checked_namespace(arguments.into_ns, "--into-ns");
  if (!options.into_ns.empty() && !options.map_ns.empty()) throw Error("--into-ns and --map-ns cannot be combined");
  for (const std::string& text : arguments.account_annotations) {
    options.annotation_edits.push_back(plan::parse_annotation_edit(text));
  }
  return options;
}

state::Task task_of(const Arguments& arguments, plan::Goal goal, const std::string& context_ns) {
  if (arguments.history_max < 0) throw Error("--history-max cannot be negative");
  if (arguments.message.size() > state::longest_message) {
    throw Error(fmt::format("--message is longer than {} bytes", state::longest_message));
  }
  state::Task task{.options = options_of(arguments, goal, context_ns),
                   .kapp = arguments.kapp,
                   .message = arguments.message,
                   .history_max = std::min(static_cast<std::size_t>(arguments.history_max), state::longest_history)};
  task.kapp.filter = filter_of(arguments);
  task.kapp.now = std::chrono::duration_cast<Duration>(std::chrono::system_clock::now().time_since_epoch()).count();
  static_cast<void>(compat::Filter(task.kapp.diff_filter, {}).passes(plan::Step{}));
  for (const std::string& check : arguments.preflights) compat::require_known_preflight(check);
  if (!task.kapp.previous_app.empty()) check_app_name(task.kapp.previous_app);
  if (!task.options.app.has_record() && (!task.kapp.previous_app.empty() || !arguments.labels.empty() ||
                                         arguments.rollback_on_failure || !arguments.metadata_file.empty())) {
    throw Error(
        "--prev-app, --labels, --rollback-on-failure and --app-metadata-file-output need an app that has a record");
  }
  return task;
}

apply::Limits limits_of(const WaitOptions& pace) {
  apply::Limits limits = pace.limits;
  if (pace.resource_timeout > Duration{}) limits.wait_timeout = std::min(limits.wait_timeout, pace.resource_timeout);
  return limits;
}

std::string filter_of(const Arguments& arguments) {
  Json lists;
  for (const auto& [key, entries] : arguments.filter.lists) {
    if (!entries.empty()) lists[key] = entries;
  }
  if (!arguments.filter.age.empty()) lists["ages"].push_back(arguments.filter.age);
  std::string text = arguments.filter.expression;
  if (text.empty() && !lists.is_null()) text = to_json(Json{{"resource", lists}});
  // One evaluation finds whatever is malformed.
  static_cast<void>(compat::Filter(text, {}).passes(Object(), nullptr));
  return text;
}

void require(const Arguments& arguments, const std::string& flag, bool has_value) {
  if (!has_value) {
    throw Error(flag + (arguments.given.contains(flag) ? " is empty" : " is required"), "See the command's --help.");
  }
}

void forbid(const Arguments& arguments, const Flags& flags, const std::string& reason) {
  for (const Flag& flag : flags) {
    if (arguments.given.contains(long_name(flag))) throw Error(fmt::format("{} {}", long_name(flag), reason));
  }
}

}  // namespace davit::cli
