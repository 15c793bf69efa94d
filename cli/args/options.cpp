#include "args/options.hpp"

#include <fmt/core.h>

#include "args/help.hpp"
#include "base/text.hpp"
#include "compat/kapp/config.hpp"
#include "compat/kapp/filters.hpp"
#include "object/other_tools.hpp"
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

plan::Thresholds thresholds_of(const ChangeOptions& given) {
  plan::Thresholds thresholds;
  for (const std::string& list : given.fail_on) {
    if (listed_words(list).empty()) throw Error("--fail-on is empty");
    for (const std::string& name : listed_words(list)) {
      const std::optional<plan::Code> code = plan::code_named(name);
      if (!code) {
        const std::string meant = nearest(name, plan::code_names());
        throw Error(
            fmt::format("--fail-on: there is no finding \"{}\"", name),
            meant.empty() ? "There are " + join(plan::code_names(), ", ") + "." : "Did you mean " + meant + "?");
      }
      thresholds.fail_on.insert(*code);
    }
  }
  if (given.max_deletes.value_or(0) < 0) throw Error("--max-deletes cannot be negative");
  if (given.max_deletes) thresholds.max_deletes = static_cast<std::size_t>(*given.max_deletes);
  return thresholds;
}

}  // namespace

std::string checked_namespace(const std::string& name, const std::string& flag) {
  if (!is_dns_label(name)) {
    throw Error(flag + ": \"" + name + "\" cannot be a namespace",
                "Use up to 63 lower-case letters, digits and dashes.");
  }
  return name;
}

ObjectId account_named(const std::string& text, const std::string& usual_ns) {
  const std::vector<std::string> parts = split(text, '/');
  if (parts.size() > 2 || !is_path_segment(parts.back())) {
    throw Error("\"" + text + "\" cannot be an account", "Write NAME or NAMESPACE/NAME.");
  }
  return make_id(kinds::service_account, parts.size() == 2 ? checked_namespace(parts[0], text) : usual_ns,
                 parts.back());
}

AppName app_of(const AppOptions& given, const std::string& ns) {
  AppName app{given.ns.empty() ? ns : checked_namespace(given.ns, "--app-namespace"), given.name};
  if (app.has_record()) {
    check_app_name(app.name);
  } else if (!app.name.empty()) {
    parse_selector(app.selector());
  }
  return app;
}

plan::Options options_of(const PlanOptions& given, plan::Goal goal, const std::string& ns) {
  const auto strategy = plan::update_strategy_named(given.update_strategy);
  if (!strategy) {
    throw Error("--apply-default-update-strategy: there is no strategy \"" + given.update_strategy + "\"",
                "There are fallback-on-replace, always-replace and skip.");
  }
  plan::Options options = given.as_given;
  options.goal = goal;
  options.runs_hooks = !given.no_hooks;
  options.placement.default_ns = ns;
  options.update = *strategy;
  options.placement.map_ns = pairs_in(given.map_ns, "--map-ns", "SRC=DST");
  options.remembered.record_labels = pairs_in(given.labels, "--labels", "KEY=VALUE");
  for (const auto& [from, to] : options.placement.map_ns) {
    for (const std::string& each : {from, to}) checked_namespace(each, "--map-ns");
  }
  for (const auto& [key, value] : options.remembered.record_labels) {
    if (!is_label_key(key) || !is_label_value(value)) {
      throw Error(fmt::format("--labels: \"{}={}\" is not a valid label", key, value),
                  "A key and a value have up to 63 letters, digits, '-', '_' and '.', and begin and end with a letter "
                  "or digit.");
    }
    if (key.starts_with("davit/") || key.starts_with(kapp_record_label))
      throw Error("--labels: " + key + " is not for users to set");
  }
  options.app = app_of(given.app, ns);
  if (const std::string selector = options.app.selector();
      goal == plan::Goal::deploy && !selector.empty() &&
      (split(selector, '=').size() != 2 || selector.find_first_of(",! ") != std::string::npos)) {
    throw Error("an app to deploy can have only one label", "Write label:KEY=VALUE.");
  }
  if (!options.placement.into_ns.empty()) checked_namespace(options.placement.into_ns, "--into-ns");
  if (!options.placement.into_ns.empty() && !options.placement.map_ns.empty())
    throw Error("--into-ns and --map-ns cannot be combined");
  for (const std::string& text : given.account_annotations)
    options.remembered.annotation_edits.push_back(plan::parse_annotation_edit(text));
  options.kapp.filter = filter_of(given.filter);
  static_cast<void>(compat::Filter(options.kapp.diff_filter, {}).passes("", nullptr, nullptr));
  for (const std::string& check : given.preflights) compat::require_known_preflight(check);
  if (!options.kapp.previous_app.empty()) check_app_name(options.kapp.previous_app);
  return options;
}

deploy::Request request_of(const ChangeOptions& given, plan::Goal goal, const std::string& ns) {
  if (given.history_max.value_or(0) < 0) throw Error("--history-max cannot be negative");
  if (given.message.size() > plan::longest_message) {
    throw Error(fmt::format("--message is longer than {} bytes", plan::longest_message));
  }
  deploy::Request request{{options_of(given.plan, goal, ns)}, given.message};
  if (given.history_max)
    request.options.remembered.history_max =
        std::min(static_cast<std::size_t>(*given.history_max), plan::longest_history);
  request.options.wait = given.waiting.wait;
  request.options.now = Duration(std::chrono::system_clock::now().time_since_epoch()).count();
  request.limits = given.waiting.limits;
  request.thresholds = thresholds_of(given);
  if (given.waiting.resource_timeout > Duration{}) {
    request.limits.wait_timeout = std::min(request.limits.wait_timeout, given.waiting.resource_timeout);
  }
  if (!request.options.kapp.previous_app.empty() || !given.plan.labels.empty()) require_record(request.options.app);
  return request;
}

void require_record(const AppName& app) {
  if (app.has_record()) return;
  throw Error(
      "--prev-app, --labels, --rollback-on-failure and --app-metadata-file-output need an app that has a record");
}

std::string filter_of(const FilterOptions& given) {
  Json lists;
  for (const auto& [key, entries] : given.lists)
    if (!entries.empty()) lists[key] = entries;
  if (!given.age.empty()) lists["ages"].push_back(given.age);
  std::string text = given.expression;
  if (text.empty() && !lists.is_null()) text = to_json(Json{{"resource", lists}});
  // One evaluation finds whatever is malformed.
  static_cast<void>(compat::Filter(text, {}).passes(Object(), nullptr));
  return text;
}

void require(const GlobalOptions& global, const std::string& flag, bool has_value) {
  if (!has_value) {
    throw Error(flag + (global.given.contains(flag) ? " is empty" : " is required"), "See the command's --help.");
  }
}

void require_input(const PlanOptions& given) {
  if (!given.has_input()) throw Error("--file, --kustomize or --chart is required", "See the command's --help.");
}

bool PlanOptions::reads_standard_input() const {
  const auto is_from_it = [](const std::string& pairs) { return contains(pairs + ",", "=-,"); };
  return is_among("-", inputs.files) || is_among("-", chart.values) || std::ranges::any_of(chart.set_file, is_from_it);
}

void forbid(const GlobalOptions& global, const Flags& flags, const std::string& reason) {
  for (const Flag& flag : flags) {
    if (global.given.contains(long_name(flag))) throw Error(fmt::format("{} {}", long_name(flag), reason));
  }
}

}  // namespace davit::cli
