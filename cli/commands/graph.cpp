
#include "args/flags.hpp"
#include "args/options.hpp"
#include "base/text.hpp"
#include "commands/session.hpp"
#include "deploy/prepare.hpp"
#include "render/graph_export.hpp"
#include "render/json.hpp"
#include "render/order_text.hpp"

namespace davit::cli {
namespace {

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
  const std::string meant = namesake != names.end() ? *namesake : nearest(text, names);
  if (found.empty()) throw Error("--why: there is no " + text, meant.empty() ? "" : "Did you mean " + meant + "?");
  return found.front();
}

plan::Plan order_of(const Arguments& arguments, Console& console) {
  const plan::Goal goal = arguments.delete_order ? plan::Goal::delete_objects : plan::Goal::deploy;
  if (arguments.app.empty() == arguments.files.empty()) {
    throw Error("pass either -f, for the order of manifests, or -a, for that of a live app");
  }
  if (arguments.app.empty()) {
    return deploy::plan_offline(options_of(arguments, goal, context_namespace(arguments)),
                                load_documents(arguments, console));
  }
  Arguments unused;
  forbid(arguments, input_flags(unused, false), "applies only to -f");
  const auto client = connect(arguments, console);
  return deploy::plan_of_live(*client, {.goal = goal, .app = app_named(arguments, *client)});
}

int run_graph(const Arguments& arguments, Console& console) {
  console.document().update({{"nodes", Json::array()}, {"edges", Json::array()}});
  const plan::Plan plan = order_of(arguments, console);
  throw_if_any(plan.problems);
  const std::optional<graph::Node> focus =
      arguments.why.empty() ? std::nullopt : std::optional(step_named(plan, arguments.why));
  if (arguments.output == "json") {
    console.document().update(render::graph_json(plan, focus));
  } else if (arguments.output == "dot" || arguments.output == "mermaid") {
    (arguments.output == "dot" ? render::print_dot : render::print_mermaid)(console.out(), plan, focus);
  } else if (focus) {
    render::print_why(console.out(), plan, *focus, console.out_style());
  } else {
    (arguments.output == "tree" ? render::print_tree : render::print_order)(console.out(), plan, console.out_style());
  }
  console.warn(plan.warnings);
  if (!focus) console.warn(render::dropped_edges(plan));
  return exit_success;
}

}  // namespace

Command graph_command(Arguments& arguments) {
  return {
      .name = "graph",
      .summary = "Print the order and its reasons; from files, without a cluster",
      .examples = {"davit graph -f manifests/", "davit graph -a shop --delete --why ServiceAccount/installer",
                   "davit graph -f manifests/ -o dot | dot -Tsvg > order.svg"},
      .flags = input_flags(arguments, false) + app_flags(arguments, false) +
               Flags{{"--delete", &arguments.delete_order, "", "The order of deleting, not of deploying"},
                     {"--why", &arguments.why, "KIND/NAME", "Explain the place of one object"},
                     output_flag(arguments, {"text", "tree", "dot", "mermaid", "json"})},
      .run = run_graph,
  };
}

}  // namespace davit::cli
