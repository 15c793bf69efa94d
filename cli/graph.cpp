#include <iostream>

#include "app/planning.hpp"
#include "flags.hpp"
#include "render/order_text.hpp"
#include "session.hpp"

namespace davit::cli {
namespace {

int run(const Arguments& arguments, const Console& console) {
  const plan::Goal goal = arguments.delete_order ? plan::Goal::delete_objects : plan::Goal::deploy;
  const plan::Plan plan =
      app::plan_offline(options_of(arguments, goal, context_namespace(arguments)), load_documents(arguments, console));
  throw_if_any(plan.problems);
  render::print_order(std::cout, plan, console.out_style());
  console.warn(plan.warnings);
  console.warn(render::dropped_edges(plan));
  return exit_success;
}

}  // namespace

Command graph_command(Arguments& arguments) {
  return {
      .name = "graph",
      .summary = "Print the order of the manifests and its reasons, without a cluster",
      .examples = {"davit graph -f manifests/", "davit graph -f manifests/ --delete"},
      .flags = input_flags(arguments, true) +
               Flags{{"--delete", &arguments.delete_order, "", "The order of deleting, not of deploying"}},
      .run = run,
  };
}

}  // namespace davit::cli
