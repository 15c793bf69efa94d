#include "stack/saved_plan.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "stack/targets.hpp"

namespace davit::stack {
namespace {

constexpr std::string_view saved_kind = "davit stack plan";
constexpr int saved_format = 1;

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
  const Json head = {
      {"kind", saved_kind},
      {"format", saved_format},
      {"stack", plan.stack.document},
      {"namespace", plan.options.ns},
      {"drift", plan.options.of_drift},
      {"ignore-dependents", plan.options.base.options.ignores_dependents},
      {"delete-foreign", plan.options.base.options.delete_foreign},
      {"hooks", plan.options.base.options.runs_hooks},
      {"selection", {{"apps", selection.apps}, {"targets", selection.targets}, {"with-needs", selection.with_needs}}}};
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
                       true_at(stored, "selection.with-needs")};
  options.ns = text_at(stored, "namespace");
  options.of_drift = true_at(stored, "drift");
  options.base.options.ignores_dependents = true_at(stored, "ignore-dependents");
  options.base.options.delete_foreign = true_at(stored, "delete-foreign");
  options.base.options.runs_hooks = true_at(stored, "hooks");
  for (const auto& [label, each] : stored["apps"].items())
    options.saved.emplace(label, state::decode_plan(std::move(each), file));
  return read_stack(to_json(at(stored, "stack")), file);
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
