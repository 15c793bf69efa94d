// The order of a plan as a list, a tree, a drawing and JSON.
#include <sstream>

#include "base/text.hpp"
#include "render/graph_export.hpp"
#include "render/json.hpp"
#include "render/order_text.hpp"
#include "support/manifests.hpp"
#include "support/process.hpp"

namespace davit::test {
namespace {

// Its edges are set by hand. Node i is the i-th manifest.
struct Drawn {
  explicit Drawn(const std::string& manifests, plan::Action action = plan::Action::create) {
    shown.options.app = {"ns", "app"};
    for (const Object& each : objects(manifests)) shown.steps.push_back(plan::step_to_show(each, action, {}));
    shown.order = graph::Dag(shown.steps.size());
  }

  void edge(graph::Node from, graph::Node to, const std::string& reason, graph::Need need = graph::Need::written) {
    shown.order.add({from, to, need, reason, reason.starts_with("spec.") ? graph::Cause::field : graph::Cause::other});
  }

  template <typename Printer, typename... Arguments>
  [[nodiscard]] std::string by(Printer print, Arguments... arguments) const {
    std::ostringstream out;
    print(out, shown, arguments...);
    return out.str();
  }

  plan::Plan shown;
};

// The Job needs the Deployment ready, and both need the ConfigMap. The account stands apart.
Drawn drawn_triangle(plan::Action action = plan::Action::create) {
  Drawn drawn(workload("ns/seed", {.kind = "Job"}) + workload("ns/web") + config_map("ns/conf") + account("ns/lone"),
              action);
  drawn.edge(2, 1, "spec.volumes[].configMap.name");
  drawn.edge(2, 0, "implied anyway");
  drawn.edge(1, 0, "asked for", graph::Need::settled);
  return drawn;
}

Drawn drawn_fan(std::size_t count) {
  std::string manifests = account("ns/last");
  for (std::size_t i = 1; i <= count; ++i) manifests += config_map("ns/c" + std::to_string(i));
  Drawn drawn(manifests);
  for (std::size_t i = 1; i <= count; ++i) drawn.edge(i, 0, "a wave");
  return drawn;
}

TEST_CASE("the order lists each object after what it waits for, with how far that must have come and why") {
  CHECK(drawn_triangle().by(render::print_order, render::Style{}) == R"(1. ConfigMap/conf
2. Deployment/web
     after ConfigMap/conf (spec.volumes[].configMap.name)
3. Job/seed
     after ConfigMap/conf (implied anyway)
     after Deployment/web is ready (asked for)
4. ServiceAccount/lone
)");
  CHECK(says(drawn_triangle(plan::Action::remove).by(render::print_order, render::Style{}), "Deployment/web is gone"));
}

TEST_CASE("many prerequisites with one reason share a line") {
  CHECK(says(drawn_fan(7).by(render::print_order, render::Style{}),
             "after ConfigMap/c1, ConfigMap/c2, ConfigMap/c3 and 4 more (a wave)\n"));
}

TEST_CASE("the tree has each object once, under the last of its prerequisites") {
  const std::string tree = drawn_triangle().by(render::print_tree, render::Style{});
  CHECK(occurrences(tree, "Job/seed") == 1);
  CHECK(says(tree, "\n   `- Job/seed  asked for\n"));
}

TEST_CASE("the reasons of one object name both of its sides, and the edge that was dropped") {
  Drawn drawn = drawn_triangle();
  drawn.shown.dropped.push_back({0, 1, graph::Need::written, "a guess"});
  CHECK(drawn.by(render::print_why, graph::Node{1}, render::Style{}) == R"(Deployment/web
  comes after
    ConfigMap/conf  spec.volumes[].configMap.name
  does not wait for these, since that would close a cycle
    Job/seed  a guess
  comes before
    Job/seed  asked for
)");
  CHECK(drawn.by(render::print_why, graph::Node{3}, render::Style{}) == "ServiceAccount/lone\n  waits for nothing\n");
}

TEST_CASE("a drawing leaves out an edge that others imply, and the JSON does not") {
  const Drawn drawn = drawn_triangle();
  const std::string mermaid = drawn.by(render::print_mermaid, std::nullopt);
  CHECK(mermaid.ends_with("  n1 -->|\"asked for\"| n0\n  n2 -->|\"volumes\"| n1\n"));
  CHECK(omits(mermaid, "implied anyway"));
  CHECK(occurrences(drawn.by(render::print_dot, std::nullopt), " -> ") == 2);
  CHECK(render::graph_json(drawn.shown, std::nullopt).at("edges").size() == 3);
}

TEST_CASE("a focus keeps only the edges of one object, and their ends") {
  const Drawn drawn = drawn_triangle();
  const std::string dot = drawn.by(render::print_dot, graph::Node{0});
  CHECK(says(dot, "implied anyway"));
  for (const char* part : {"volumes", "lone"}) CHECK(omits(dot, part));
  const Json document = render::graph_json(drawn.shown, 0);
  CHECK(document.at("nodes").size() == 3);
  CHECK(document.at("edges") == yaml("[{from: /ConfigMap/ns/conf, to: batch/Job/ns/seed, reason: implied anyway}, "
                                     "{from: apps/Deployment/ns/web, to: batch/Job/ns/seed, reason: asked for}]"));
}

TEST_CASE("objects of a kind that have the same place share a box") {
  const std::string mermaid = drawn_fan(7).by(render::print_mermaid, std::nullopt);
  CHECK(says(mermaid, "<b>ConfigMap</b><br/>c1<br/>c2<br/>c3<br/>c4<br/>and 3 more\""));
  CHECK(occurrences(mermaid, "-->") == 1);
}

TEST_CASE("no name can put markup into a drawing") {
  const Drawn drawn(role("Role", R"('a"<b>]')", ""));
  CHECK(says(drawn.by(render::print_dot, std::nullopt), "a&#34;&#60;b&#62;&#93;"));
  CHECK(says(drawn.by(render::print_mermaid, std::nullopt), "a#34;#60;b#62;#93;"));
}

}  // namespace
}  // namespace davit::test
