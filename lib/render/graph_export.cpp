#include "render/graph_export.hpp"

#include <tuple>

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "kinds/workloads.hpp"
#include "render/text.hpp"

namespace davit::render {
namespace {

struct Box {
  std::vector<std::string> lines;  // A kind and its names or, for a junction, a reason.
  std::string_view fill;           // Empty for a junction.
};

struct Picture {
  std::vector<Box> boxes;
  std::map<std::pair<std::size_t, std::size_t>, std::string> arrows;
  std::string caption;
};

std::string_view fill_of(const ObjectId& id) {
  if (kinds::is_custom(id)) return "#fde7c8";
  if (kinds::is_workload(id)) return "#d5f0d5";
  if (id.is(kinds::service_account) || kinds::is_role(id) || kinds::is_binding(id)) return "#d9e7fb";
  return "#f1f1f1";
}

// "spec.template.spec.volumes[].configMap.name" is "volumes".
std::string short_field(const std::string& path) {
  const std::string to_last_list = path.substr(0, path.rfind("[]"));
  return to_last_list.substr(to_last_list.rfind('.') + 1);
}

std::string short_reason(const graph::Edge& edge) {
  switch (edge.cause) {
    case graph::Cause::identity: return "identity";
    case graph::Cause::definition: return "CRD";
    case graph::Cause::field:
    case graph::Cause::own_namespace: return short_field(edge.reason);
    default: return edge.reason;
  }
}

graph::Dag edges_to_draw(const plan::Plan& plan, std::optional<graph::Node> focus) {
  graph::Dag drawn(plan.order.members());
  if (focus) {
    for (const graph::Edge& edge : plan.order.prerequisites(*focus)) drawn.add(edge);
    for (const graph::Edge& edge : plan.order.dependents(*focus)) drawn.add(edge);
    return drawn;
  }
  while (drawn.size() < plan.order.size()) drawn.add_junction();
  const auto is_namespace = [&](graph::Node node) {
    return !plan.order.is_junction(node) && plan.steps[node].object.is(kinds::name_space);
  };
  for (const graph::Edge& edge : plan.order.edges()) {
    const bool goes_without_saying =
        edge.cause == graph::Cause::own_namespace || edge.cause == graph::Cause::used_namespace;
    if (!goes_without_saying || (!is_namespace(edge.from) && !is_namespace(edge.to))) drawn.add(edge);
  }
  return drawn.reduced();
}

void shorten(Box& box) {
  constexpr std::size_t most_names = 5;
  const std::size_t count = box.lines.size() - 1;
  if (count <= most_names) return;
  box.lines.resize(most_names);
  box.lines.push_back(fmt::format("and {} more", count + 1 - most_names));
}

std::string commonest_namespace(const plan::Plan& plan) {
  std::map<std::string, std::size_t> counts{{"", 0}};
  for (const plan::Step& step : plan.steps) counts[step.id().ns] += step.id().ns.empty() ? 0 : 1;
  return std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; })->first;
}

Picture picture_of(const plan::Plan& plan, std::optional<graph::Node> focus) {
  const graph::Dag dag = edges_to_draw(plan, focus);
  Picture picture;
  const std::string usual = commonest_namespace(plan);
  if (!usual.empty()) {
    picture.caption =
        fmt::format("Left goes first. The namespace is {} unless one is given. Objects come {} their Namespace.", usual,
                    plan.options.goal == plan::Goal::deploy ? "after" : "before");
  }
  std::vector<std::size_t> box_of(dag.size());
  std::map<std::tuple<std::string, GroupKind, std::set<graph::Node>>, std::size_t> places;
  for (graph::Node node = 0; node < dag.size(); ++node) {
    std::set<graph::Node> neighbours;
    for (const std::size_t edge : dag.into(node)) neighbours.insert(dag.edges()[edge].from);
    for (const std::size_t edge : dag.out_of(node)) neighbours.insert(dag.edges()[edge].to);
    if (neighbours.empty() && (dag.is_junction(node) || (focus && node != focus))) continue;
    box_of[node] = picture.boxes.size();
    if (dag.is_junction(node)) {
      picture.boxes.push_back({.lines = {plan.order.edges()[plan.order.into(node).front()].reason}});
      continue;
    }
    const ObjectId& id = plan.steps[node].id();
    const auto [place, is_new] =
        places.try_emplace({id.ns, id.group_kind(), std::move(neighbours)}, picture.boxes.size());
    if (is_new) {
      picture.boxes.push_back({{id.kind + (id.ns.empty() || id.ns == usual ? "" : " in " + id.ns)}, fill_of(id)});
    }
    box_of[node] = place->second;
    picture.boxes[place->second].lines.push_back(id.name);
  }
  std::ranges::for_each(picture.boxes, shorten);
  for (const graph::Edge& edge : dag.edges()) {
    picture.arrows.try_emplace({box_of[edge.from], box_of[edge.to]},
                               dag.is_junction(edge.from) || dag.is_junction(edge.to) ? "" : short_reason(edge));
  }
  return picture;
}

// Both languages take numeric entities, which open differently.
std::string as_entities(std::string_view text, std::string_view opening) {
  return with_entities(printable(one_line(text)), "&<>\"#;`\\[]|", opening);
}

std::string label_of(const Box& box, std::string_view opening) {
  auto lines = mapped(box.lines, [&](const std::string& line) { return as_entities(line, opening); });
  if (!box.fill.empty()) lines.front() = "<b>" + lines.front() + "</b>";
  return join(lines, "<br/>");
}

}  // namespace

void print_dot(std::ostream& out, const plan::Plan& plan, std::optional<graph::Node> focus) {
  const Picture picture = picture_of(plan, focus);
  out << "digraph order {\n  graph [rankdir=LR, nodesep=0.15, ranksep=0.4, fontname=Helvetica, fontsize=11];\n"
         "  node [shape=box, style=\"filled,rounded\", color=\"#888888\", fontname=Helvetica, fontsize=11];\n"
         "  edge [color=\"#555555\", fontcolor=\"#555555\", fontname=Helvetica, fontsize=9, arrowsize=0.7];\n";
  if (!picture.caption.empty()) out << "  label=<" << as_entities(picture.caption, "&#") << ">;\n";
  for (std::size_t i = 0; i < picture.boxes.size(); ++i) {
    const Box& box = picture.boxes[i];
    out << fmt::format("  n{} [label=<{}>, {}];\n", i, label_of(box, "&#"),
                       box.fill.empty() ? R"(style="dashed,rounded")" : fmt::format("fillcolor=\"{}\"", box.fill));
  }
  for (const auto& [ends, reason] : picture.arrows) {
    const std::string look =
        reason.empty() ? R"(style=dashed, color="#cccccc", weight=0)" : "label=<" + as_entities(reason, "&#") + ">";
    out << fmt::format("  n{} -> n{} [{}];\n", ends.first, ends.second, look);
  }
  out << "}\n";
}

void print_mermaid(std::ostream& out, const plan::Plan& plan, std::optional<graph::Node> focus) {
  const Picture picture = picture_of(plan, focus);
  out << "flowchart LR\n";
  if (!picture.caption.empty()) out << "  %% " << picture.caption << '\n';
  for (std::size_t i = 0; i < picture.boxes.size(); ++i) {
    const Box& box = picture.boxes[i];
    out << fmt::format("  n{}{}\"{}\"{}\n", i, box.fill.empty() ? "([" : "[", label_of(box, "#"),
                       box.fill.empty() ? "])" : "]");
  }
  for (const auto& [ends, reason] : picture.arrows) {
    out << fmt::format("  n{} {} n{}\n", ends.first,
                       reason.empty() ? "-.->" : "-->|\"" + as_entities(reason, "#") + "\"|", ends.second);
  }
}

}  // namespace davit::render
