#include "args/flags.hpp"
#include "base/text.hpp"
#include "commands/commands.hpp"
#include "commands/stack.hpp"
#include "deploy/order_preview.hpp"
#include "render/graph_export.hpp"
#include "render/json.hpp"
#include "render/order_text.hpp"
#include "stack/order.hpp"

namespace davit::cli {
namespace {

struct GraphOptions {
  PlanOptions plan;
  bool delete_order = false;
  std::string why;
};

// KIND/NAME or KIND/NAMESPACE/NAME, whatever the case of the kind.
graph::Node step_named(const plan::Plan& plan, const std::string& text) {
  const std::vector<std::string> parts = split(text, '/');
  if (parts.size() < 2 || parts.size() > 3) {
    throw Error("--why: cannot read \"" + text + "\"", "Write KIND/NAME or KIND/NAMESPACE/NAME.");
  }
  std::vector<graph::Node> found;
  std::vector<std::string> names;
  std::vector<std::string> in_full;
  for (graph::Node node = 0; node < plan.steps.size(); ++node) {
    if (plan.steps[node].is_later_run) continue;
    const ObjectId& id = plan.steps[node].id();
    names.push_back(id.str(id.ns));
    if (lower(id.kind) != lower(parts[0]) || id.name != parts.back() || (parts.size() == 3 && id.ns != parts[1])) {
      continue;
    }
    found.push_back(node);
    in_full.push_back(join({id.kind, id.ns, id.name}, "/"));
  }
  if (found.size() > 1) throw Error("--why: there are several " + text, "Write one of: " + some_of(in_full));
  // A short name, such as deploy, is too far from its kind to be a slip.
  const auto namesake = std::ranges::find_if(names, [&](const std::string& each) {
    return each.ends_with("/" + parts.back()) && lower(each).starts_with(lower(parts[0]));
  });
  if (!found.empty()) return found.front();
  const char* otherwise =
      !plan.steps.empty() && plan.steps.front().id().group == "davit" ? "For a stack, write App/NAME." : "";
  throw Error("--why: there is no " + text,
              namesake != names.end() ? "Did you mean " + *namesake + "?" : did_you_mean(text, names, otherwise));
}

plan::Plan order_of(const GraphOptions& options, Session& session) {
  if (is_for_stack(options.plan.app, session))
    return stack::order_as_plan(read_stack_order(options.plan, /*offline=*/true, session), options.delete_order);
  const plan::Goal goal = options.delete_order ? plan::Goal::delete_objects : plan::Goal::deploy;
  // With a chart, -a only names the release.
  if (options.plan.inputs.chart.reference.empty() && options.plan.app.name.empty() != !options.plan.inputs.empty()) {
    throw Error("pass either -f, for the order of manifests, or -a, for that of a live app");
  }
  if (!options.plan.inputs.empty()) {
    state::Input request = session.rendered(options.plan, goal);
    request.options.app.name.clear();
    request.options.preview = false;
    return deploy::plan_offline(request.options, request.documents);
  }
  PlanOptions unused;
  forbid(session.global, input_flags(unused), "applies only to -f");
  kube::Client& client = session.client();
  return deploy::plan_of_live(client, {.goal = goal, .app = session.app(options.plan.app)});
}

int run_graph(const GraphOptions& options, Session& session) {
  session.console.document().update({{"nodes", Json::array()}, {"edges", Json::array()}});
  const plan::Plan plan = order_of(options, session);
  throw_if_any(plan.findings.of(plan::Severity::error));
  const std::string& output = session.global.output;
  const std::optional<graph::Node> focus =
      options.why.empty() ? std::nullopt : std::optional(step_named(plan, options.why));
  if (output == "json") {
    session.console.document().update(render::graph_json(plan, focus));
  } else if (output == "dot" || output == "mermaid") {
    (output == "dot" ? render::print_dot : render::print_mermaid)(session.console.out(), plan, focus);
  } else if (focus) {
    render::print_why(session.console.out(), plan, *focus, session.console.out_style());
  } else {
    (output == "tree" ? render::print_tree : render::print_order)(session.console.out(), plan,
                                                                  session.console.out_style());
  }
  for (const plan::Finding& each : plan.findings.all) {
    // --why has named those that matter to it.
    if (each.severity == plan::Severity::warning && (!focus || each.code != plan::Code::dropped_edge))
      session.console.warn(each.text);
  }
  return exit_success;
}

}  // namespace

Command graph_command(Session& session) {
  const auto options = std::make_shared<GraphOptions>();
  return {
      .name = "graph",
      .summary = "Print the order and its reasons; from files, without a cluster",
      .examples = {"davit graph -f manifests/", "davit graph -a shop --delete --why ServiceAccount/installer",
                   "davit graph -f manifests/ -o dot | dot -Tsvg > order.svg"},
      .flags = input_flags(options->plan) + app_flags(options->plan.app, false) + stack_run_flags(options->plan.app) +
               Flags{{"--delete", &options->delete_order, "", "The order of deleting, not of deploying"},
                     {"--why", &options->why, "KIND/NAME", "Explain the place of one object"},
                     output_flag(session.global, {"text", "tree", "dot", "mermaid", "json"})},
      .run = [options, &session] { return run_graph(*options, session); },
  };
}

}  // namespace davit::cli
