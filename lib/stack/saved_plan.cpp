#include "stack/saved_plan.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "plan/record_names.hpp"
#include "stack/file.hpp"
#include "stack/targets.hpp"

namespace davit::stack {
namespace {

constexpr std::string_view saved_kind = "davit stack plan";
constexpr int saved_format = 2;

Json encode(const Entry& entry) {
  return {{"name", entry.app.name}, {"namespace", entry.app.ns}, {"options", entry.keys},  {"labels", entry.labels},
          {"needs", entry.needs},   {"after", entry.after},      {"origin", entry.origin}, {"state", entry.state}};
}

Entry decode_entry(const Json& stored, const std::string& target, const std::string& file) {
  return {.target = target,
          .app = {text_at(stored, "namespace"), text_at(stored, "name")},
          .keys = at(stored, "options").is_object() ? at(stored, "options") : Json::object(),
          .where = {file},
          .labels = at(stored, "labels"),
          .needs = texts_at(stored, "needs"),
          .after = texts_at(stored, "after"),
          .origin = static_cast<Entry::Origin>(int_at(stored, "origin")),
          .state = static_cast<Entry::State>(int_at(stored, "state"))};
}

// With its variables replaced and its helmfile evaluated, as far as the run has asked for that.
Json encode(const Stack& stack) {
  Json stored = {{"name", stack.name}};
  for (const Target& target : stack.targets) {
    Json& own = stored["targets"].emplace_back(Json{{"name", target.name},
                                                    {"context", target.context},
                                                    {"cluster", target.cluster},
                                                    {"namespace", target.ns},
                                                    {"needs", target.needs}});
    for (const auto& [name, variable] : target.variables.all) own["variables"][name] = variable.value;
    if (!target.problems.empty() || target.entries.wait_for(Duration()) != std::future_status::ready) continue;
    try {
      own["apps"] = mapped(target.entries.get(), [](const Entry& each) { return encode(each); });
    } catch (const Error&) {
      continue;  // The plan has said so, where it matters.
    }
  }
  return stored;
}

Stack decode_stack(const Json& stored, const std::string& file) {
  Stack stack{text_at(stored, "name")};
  for (const Json& each : list_at(stored, "targets")) {
    Target& target =
        stack.targets.emplace_back(Target{text_at(each, "name"), text_at(each, "context"), text_at(each, "cluster"),
                                          text_at(each, "namespace"), texts_at(each, "needs")});
    target.entries =
        known(mapped(list_at(each, "apps"), [&](const Json& app) { return decode_entry(app, target.name, file); }));
  }
  const auto is_whole = [&](const Target& target) {
    return std::ranges::all_of(target.needs,
                               [&](const std::string& name) { return stack.find_target(name) != nullptr; });
  };
  if (!is_dns_label(stack.name) || stack.targets.empty() || !std::ranges::all_of(stack.targets, is_whole))
    throw Error("the plan is damaged: its stack cannot be read", "", {file});
  return stack;
}

}  // namespace

bool is_saved_stack_plan(const Json& stored) { return text_at(stored, "kind") == saved_kind; }

std::string save_plan(const Plan& plan) {
  const Selection& selection = plan.options.selection;
  std::vector<std::string> apps;
  for (std::size_t index = 0; index < plan.apps.size(); ++index) {
    const App& app = plan.apps[index];
    const deploy::Prepared* own = plan.plan_of(index);
    if (own == nullptr && (app.role != App::Role::deployed || !app.errors.empty())) continue;
    // An app that is left out is there for the order among the others.
    const Json& cluster = plan.connections[app.connection].cluster;
    apps.push_back(to_json(app.label) + ":" +
                   (own != nullptr
                        ? state::save_plan(cluster, own->input(), own->plan, own->app.record)
                        : state::save_plan(cluster, {app.request.options, app.rendered.documents}, {}, std::nullopt)));
  }
  const Json head = {{"kind", saved_kind},
                     {"format", saved_format},
                     {"stack", encode(plan.stack)},
                     {"namespace", plan.options.ns},
                     {"drift", plan.options.of_drift},
                     {"awaited", plan.awaited},
                     {"skip-needs", plan.options.given.contains("--skip-needs")},
                     {"ignore-dependents", plan.options.base.options.ignores_dependents},
                     {"delete-foreign", plan.options.base.options.delete_foreign},
                     {"hooks", plan.options.base.options.runs_hooks},
                     {"selection",
                      {{"apps", selection.apps},
                       {"labels", selection.labels},
                       {"targets", selection.targets},
                       {"with-needs", selection.with_needs}}}};
  std::string text = to_json(head);
  text.back() = ',';
  return text + "\"apps\":{\n" + join(apps, ",") + "}}\n";
}

Stack load_plan(Json stored, const std::string& file, Options& options) {
  if (const std::int64_t format = int_at(stored, "format"); format > saved_format) {
    throw Error(fmt::format("the plan has format {}, and this davit reads up to {}", format, saved_format),
                "Upgrade davit.", {file});
  }
  if (!at(stored, "apps").is_object() || at(stored, "apps").empty())
    throw Error("the plan is damaged: it has no apps", "", {file});
  options.selection = {texts_at(stored, "selection.apps"), texts_at(stored, "selection.targets"),
                       true_at(stored, "selection.with-needs"), list_at(stored, "selection.labels")};
  options.ns = text_at(stored, "namespace");
  options.of_drift = true_at(stored, "drift");
  options.skips_needs = true_at(stored, "skip-needs");
  for_each_member(stored, "awaited", [&](const std::string& target, const Json& apps) {
    options.awaited[target] = text_map_at(apps, "");
  });
  options.base.options.ignores_dependents = true_at(stored, "ignore-dependents");
  options.base.options.delete_foreign = true_at(stored, "delete-foreign");
  options.base.options.runs_hooks = true_at(stored, "hooks");
  for (const auto& [label, each] : stored["apps"].items())
    options.saved.emplace(label, state::decode_plan(std::move(each), file));
  // Format 1 has the stack file itself.
  return int_at(stored, "format") < 2 ? read_stack(to_json(at(stored, "stack")), file)
                                      : decode_stack(at(stored, "stack"), file);
}

Plan as_saved(const Stack& stack, const Options& options) {
  Plan plan{stack, options, connect_all(stack, options)};
  for (std::size_t index = 0; index < plan.connections.size(); ++index) {
    const Target& target = plan.connections[index].target;
    const Entries entries = target.entries_in(plan.connections[index].ns);
    for (const auto& [label, saved] : options.saved) {
      const AppName& name = saved.input.options.app;
      const auto entry = std::ranges::find(entries, name.str(), [](const Entry& each) { return each.app.str(); });
      const bool is_in_file = entry != entries.end();
      if (!label.starts_with(label_of(target.name, "")) ||
          (!saved.shown.writes() && !(is_in_file && options.selection.has(*entry))))
        continue;
      const App::Role other = name.name.starts_with(plan::stack_prefix) ? App::Role::namespaces : App::Role::deleted;
      plan.schedule.steps.push_back({Step::Kind::app, plan.apps.size()});
      plan.apps.push_back({{target.name, name}, label, is_in_file ? App::Role::deployed : other, index, true});
      plan.plans.emplace_back(deploy::Prepared{.rendered = {{.chart = saved.input.chart}}, .plan = saved.shown});
    }
  }
  plan.schedule.order = graph::Dag(plan.apps.size());
  return plan;
}

void require_same_clusters(const Stack& stack, const Options& options, const std::string& file) {
  for (const Connection& connection : connect_all(stack, options)) {
    const std::string prefix = label_of(connection.target.name, "");
    const auto saved = options.saved.lower_bound(prefix);
    if (saved != options.saved.end() && saved->first.starts_with(prefix))
      state::require_same_cluster(saved->second.cluster, connection.cluster, file);
  }
}

}  // namespace davit::stack
