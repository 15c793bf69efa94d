#include "render/order_text.hpp"

#include <ostream>

#include <fmt/core.h>

#include "base/text.hpp"

namespace davit::render {
namespace {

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
      if (!names.empty()) lines.push_back(fmt::format("after {} ({})", some_of(names, most_names, others), reason));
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

std::string condition(const plan::Step& earlier, graph::Need need) {
  if (earlier.leaves()) return " is gone";
  const bool is_app = earlier.id().group == "davit";
  if (need != graph::Need::settled || is_app || !health::has_readiness(earlier.object)) return "";
  return earlier.object.is(kinds::crd) ? " is established" : " is ready";
}

void print_tree(std::ostream& out, const plan::Plan& plan, Style style) {
  const graph::Dag& order = plan.order;
  // Each node hangs under the prerequisite that has the longest chain before it.
  std::vector<std::size_t> depths(order.size());
  std::vector<graph::Node> parents(order.size(), order.size());
  std::vector<std::string> notes(order.size());
  std::map<graph::Node, std::vector<graph::Node>> children;
  for (const graph::Node node : order.sorted()) {
    for (const std::size_t index : order.into(node)) {
      const graph::Edge& edge = order.edges()[index];
      const graph::Node from = order.is_junction(edge.from) ? parents[edge.from] : edge.from;
      if (depths[from] < depths[node]) continue;
      depths[node] = depths[from] + 1;
      parents[node] = from;
      notes[node] = edge.reason;
    }
    if (!order.is_junction(node)) children[parents[node]].push_back(node);
  }
  std::vector<std::pair<std::size_t, std::string>> rows;
  for (std::vector<graph::Node> open(children[order.size()].rbegin(), children[order.size()].rend()); !open.empty();) {
    const graph::Node node = open.back();
    open.pop_back();
    open.insert(open.end(), children[node].rbegin(), children[node].rend());
    rows.emplace_back(depths[node], style(one_line(plan.steps[node].id().str(plan.options.implied_ns()))) +
                                        style(notes[node].empty() ? "" : one_line("  " + notes[node]), Colour::dim));
  }
  const std::vector<std::string> branches = tree_branches(mapped(rows, [](const auto& row) { return row.first; }));
  for (std::size_t i = 0; i < rows.size(); ++i) out << branches[i] << rows[i].second << '\n';
}

void print_why(std::ostream& out, const plan::Plan& plan, graph::Node node, Style style) {
  const std::string ns = plan.options.implied_ns();
  const auto section = [&](const char* title, const std::vector<graph::Edge>& edges) {
    std::set<std::string> seen;
    for (const graph::Edge& edge : edges) {
      const plan::Step& other = plan.steps[edge.from == node ? edge.to : edge.from];
      const std::string name = other.id().str(ns) + (edge.from == node ? "" : condition(other, edge.need));
      if (seen.empty()) out << "  " << title << '\n';
      if (seen.insert(name).second) {
        out << "    " << style(one_line(name)) << style(one_line("  " + edge.reason), Colour::dim) << '\n';
      }
    }
  };
  std::vector<graph::Edge> dropped = plan.dropped;
  std::erase_if(dropped, [&](const graph::Edge& edge) { return edge.to != node; });
  out << style(one_line(plan.steps[node].id().str(ns)), Colour::bold) << '\n';
  if (plan.order.into(node).empty()) out << "  waits for nothing\n";
  section("comes after", plan.order.prerequisites(node));
  section("does not wait for these, since that would close a cycle", dropped);
  section("comes before", plan.order.dependents(node));
}

void print_order(std::ostream& out, const plan::Plan& plan, Style style) {
  const std::string ns = plan.options.implied_ns();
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

}  // namespace davit::render
