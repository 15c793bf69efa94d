#include "render/order_text.hpp"

#include <algorithm>
#include <ostream>

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/names.hpp"
#include "kinds/readiness.hpp"
#include "render/plan_text.hpp"

namespace davit::render {
namespace {

std::string condition(const plan::Step& earlier, graph::Need need) {
  if (earlier.leaves()) return " is gone";
  if (need != graph::Need::settled || !kinds::has_readiness(earlier.object)) return "";
  return earlier.object.is(kinds::crd) ? " is established" : " is ready";
}

// One line for each reason. An object that an earlier line names is not repeated, unless more is asked of it.
std::vector<std::string> reasons_of(const plan::Plan& plan, graph::Node node, const std::string& ns) {
  constexpr std::size_t most_names = 3;
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  std::set<std::string> seen;
  for (const graph::Edge& edge : plan.order.prerequisites(node)) {
    const plan::Step& earlier = plan.steps[edge.from];
    const std::string name = earlier.id().str(ns) + condition(earlier, edge.need);
    if (!seen.insert(name).second) continue;
    auto group = std::ranges::find(groups, edge.reason, [](const auto& each) { return each.first; });
    if (group == groups.end()) group = groups.insert(group, {edge.reason, {}});
    group->second.push_back(name);
  }
  std::vector<std::string> lines;
  lines.reserve(groups.size());
  for (const auto& [reason, names] : groups) {
    lines.push_back(fmt::format("after {} ({})", some_of(names, most_names), reason));
  }
  return lines;
}

}  // namespace

void print_order(std::ostream& out, const plan::Plan& plan, Style style) {
  const std::string ns = usual_namespace(plan);
  const std::size_t width = std::to_string(plan.steps.size()).size();
  std::size_t number = 0;
  for (const graph::Node node : plan.order.sorted()) {
    if (plan.order.is_junction(node)) continue;
    out << fmt::format("{:>{}}. {}\n", ++number, width, style(one_line(plan.steps[node].id().str(ns)), Colour::bold));
    for (const std::string& line : reasons_of(plan, node, ns)) {
      out << std::string(width + 4, ' ') << style(one_line(line)) << '\n';
    }
  }
}

Diagnostics dropped_edges(const plan::Plan& plan) {
  std::map<std::pair<graph::Node, std::string>, std::vector<std::string>> groups;
  for (const graph::Edge& edge : plan.dropped) {
    if (plan.steps[edge.from].writes() && plan.steps[edge.to].writes()) {
      groups[{edge.to, edge.reason}].push_back(plan.steps[edge.from].id().str(usual_namespace(plan)));
    }
  }
  Diagnostics notes;
  for (const auto& [key, names] : groups) {
    notes.push_back(plan.steps[key.first].object.problem(
        fmt::format("it does not wait for {} ({}), since that would close a cycle", some_of(names), key.second)));
  }
  return notes;
}

}  // namespace davit::render
