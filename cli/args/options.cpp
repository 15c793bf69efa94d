#include "args/options.hpp"

#include <fmt/core.h>

#include "args/help.hpp"
#include "base/text.hpp"
#include "compat/kapp/config.hpp"
#include "compat/kapp/filters.hpp"
#include "object/other_tools.hpp"
#include "object/selector.hpp"

namespace davit::cli {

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
  plan::Options options = plan::checked(given.as_given);
  options.goal = goal;
  options.placement.default_ns = ns;
  options.app = app_of(given.app, ns);
  if (const std::string selector = options.app.selector();
      goal == plan::Goal::deploy && !selector.empty() &&
      (split(selector, '=').size() != 2 || selector.find_first_of(",! ") != std::string::npos)) {
    throw Error("an app to deploy can have only one label", "Write label:KEY=VALUE.");
  }
  options.kapp.filter = filter_of(given.filter);
  static_cast<void>(compat::Filter(options.kapp.diff_filter, {}).passes("", nullptr, nullptr));
  for (const std::string& check : given.preflights) compat::require_known_preflight(check);
  return options;
}

deploy::Request request_of(const ChangeOptions& given, plan::Goal goal, const std::string& ns) {
  plan::Options options = options_of(given.plan, goal, ns);
  options.now = Duration(std::chrono::system_clock::now().time_since_epoch()).count();
  if (!options.app.name.empty() &&
      (!options.kapp.previous_app.empty() || !options.remembered.record_labels.empty() || options.rolls_back))
    require_record(options.app);
  const deploy::Logs logs = given.all_logs ? deploy::Logs::all : deploy::Logs::as_annotated;
  return {.options = std::move(options), .logs = given.logs ? logs : deploy::Logs::none};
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
    throw Error(flag + (global.given.contains(flag) ? " is empty" : " is required"),
                flag == "--app" ? "-a names an app, and -s a stack file." : "See the command's --help.");
  }
}

void require_input(const PlanOptions& given) {
  if (given.inputs.empty()) throw Error("--file, --kustomize or --chart is required", "See the command's --help.");
}

void forbid(const GlobalOptions& global, const Flags& flags, const std::string& reason) {
  for (const Flag& flag : flags) {
    if (global.given.contains(long_name(flag))) throw Error(fmt::format("{} {}", long_name(flag), reason));
  }
}

}  // namespace davit::cli
