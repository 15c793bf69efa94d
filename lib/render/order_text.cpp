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
class Reasons {
 public:
  Reasons(const plan::Plan& plan, graph::Node node, const std::string& ns) : plan_(plan), ns_(ns) {
    const graph::Dag& order = plan.order;
    for (const std::size_t index : order.into(node)) {
      const graph::Edge& edge = order.edges()[index];
      if (!order.is_junction(edge.from)) {
        add(edge);
        continue;
      }
      // A large group is counted, not gone through for each of its dependents.
      const std::vector<std::size_t>& members = order.into(edge.from);
      std::size_t looked_at = 0;
      while (looked_at < members.size() && group_for(edge.reason).names.size() <= most_names) {
        add(order.edges()[members[looked_at++]]);
      }
      group_for(edge.reason).others += members.size() - looked_at;
    }
  }

  [[nodiscard]] std::vector<std::string> lines() const {
    std::vector<std::string> lines;
    for (const auto& [reason, names, others] : groups_) {
      if (!names.empty()) lines.push_back(fmt::format("after {} ({})", listed(names, others), reason));
    }
    return lines;
  }

 private:
  static constexpr std::size_t most_names = 3;

  struct Group {
    std::string reason;
    std::vector<std::string> names;
    std::size_t others = 0;
  };

  static std::string listed(std::vector<std::string> names, std::size_t others) {
    others += names.size() - std::min(names.size(), most_names);
    names.resize(std::min(names.size(), most_names));
    return join(names, ", ") + (others > 0 ? fmt::format(" and {} more", others) : "");
  }

  Group& group_for(const std::string& reason) {
    const auto found = std::ranges::find(groups_, reason, &Group::reason);
    return found != groups_.end() ? *found : groups_.emplace_back(Group{reason});
  }

  void add(const graph::Edge& edge) {
    const plan::Step& earlier = plan_.steps[edge.from];
    const std::string name = earlier.id().str(ns_) + condition(earlier, edge.need);
    if (seen_.insert(name).second) group_for(edge.reason).names.push_back(name);
  }

  const plan::Plan& plan_;
  const std::string& ns_;
  std::vector<Group> groups_;
  std::set<std::string> seen_;
};

}  // namespace

void print_order(std::ostream& out, const plan::Plan& plan, Style style) {
  const std::string ns = usual_namespace(plan);
  const std::size_t width = std::to_string(plan.steps.size()).size();
  std::size_t number = 0;
  for (const graph::Node node : plan.order.sorted()) {
    if (plan.order.is_junction(node)) continue;
    out << fmt::format("{:>{}}. {}\n", ++number, width, style(one_line(plan.steps[node].id().str(ns)), Colour::bold));
    for (const std::string& line : Reasons(plan, node, ns).lines()) {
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
