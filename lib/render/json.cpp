#include "render/json.hpp"

#include "base/text.hpp"
#include "plan/hooks.hpp"
#include "render/step_details.hpp"

namespace davit::render {
namespace {

std::string action_key(plan::Action action) { return replace_all(std::string(plan::name_of(action)), " ", "-"); }

Json fields_json(const plan::Step& step) {
  Json fields = Json::array();
  if (step.action() == plan::Action::create) {
    for_each_member(content_of(step), "", [&](const std::string& key, const Json& value) {
      fields.push_back({{"path", key}, {"before", nullptr}, {"after", value}});
    });
  }
  for (const diff::Change& change : step.changes()) fields.push_back(diff::change_json(change));
  return fields;
}

std::string_view result_key(apply::State state) {
  switch (state) {
    case apply::State::settled: return "done";
    case apply::State::failed: return "failed";
    case apply::State::blocked: return "not-started";
    default: return "under-way";
  }
}

std::string node_id(const plan::Step& step) {
  const ObjectId& id = step.id();
  const plan::Hook* again = step.is_later_run ? step.running_hook() : nullptr;
  return join({id.group, id.kind, id.ns, id.name}, "/") +
         (again != nullptr ? "/" + name_of(*again->events.begin()) : "");
}

}  // namespace

Json identity_json(const ObjectId& id) {
  return {{"group", id.group}, {"kind", id.kind}, {"namespace", id.ns}, {"name", id.name}};
}

Json diagnostic_json(const Diagnostic& diagnostic) {
  return {{"message", diagnostic.message},
          {"hint", diagnostic.hint + (diagnostic.attachment.empty() ? "" : "\n") + diagnostic.attachment},
          {"file", diagnostic.where.file},
          {"line", diagnostic.where.line}};
}

Json diagnostics_json(const Diagnostics& diagnostics) { return mapped(diagnostics, diagnostic_json); }

Json findings_json(const plan::Findings& findings) {
  Json list = Json::array();
  for (const plan::Finding& each : findings.all) {
    Json& entry = list.emplace_back(diagnostic_json(each.text));
    entry.update(identity_json(each.object.value_or(ObjectId{})));
    entry.update({{"code", name_of(each.code)}, {"severity", name_of(each.severity)}});
  }
  return list;
}

Json plan_json(const plan::Plan& plan, const apply::Outcome* outcome) {
  Json document = {{"app", {{"name", plan.options.app.name}, {"namespace", plan.options.app.ns}}},
                   {"changes", Json::array()},
                   {"findings", findings_json(plan.findings)},
                   {"notes", plan.findings.notes()}};
  for (const plan::Action action : plan::all_actions) document["summary"][action_key(action)] = plan.count(action);
  for (const graph::Node node : steps_to_show(plan)) {
    const plan::Step& step = plan.steps[node];
    if (!step.writes()) continue;
    Json change = identity_json(step.id());
    change.update({{"action", action_key(step.action())},
                   {"apiVersion", step.resource.api_version()},
                   {"fields", fields_json(step)},
                   {"note", note_of(plan, node, "")}});
    for (const plan::Substep& each : step.upgrade.substeps) {
      change["steps"].push_back(
          {{"action", name_of(each.kind)}, {"objects", mapped(each.objects, identity_json)}, {"reason", each.reason}});
    }
    if (outcome != nullptr) change["result"] = result_key(outcome->steps[node].state);
    document["changes"].push_back(std::move(change));
  }
  return document;
}

Json graph_json(const plan::Plan& plan, std::optional<graph::Node> focus) {
  Json document = {{"nodes", Json::array()}, {"edges", Json::array()}};
  std::set<graph::Node> ends;
  const std::vector<graph::Node> order = plan.order.sorted();
  for (const graph::Node node : order) {
    if (plan.order.is_junction(node)) continue;
    std::set<graph::Node> seen;
    for (const graph::Edge& edge : plan.order.prerequisites(node)) {
      if ((focus && node != focus && edge.from != focus) || !seen.insert(edge.from).second) continue;
      ends.insert({edge.from, node});
      document["edges"].push_back(
          {{"from", node_id(plan.steps[edge.from])}, {"to", node_id(plan.steps[node])}, {"reason", edge.reason}});
    }
  }
  for (const graph::Node node : order) {
    if (plan.order.is_junction(node) || (focus && node != focus && !ends.contains(node))) continue;
    document["nodes"].push_back(identity_json(plan.steps[node].id()));
    document["nodes"].back()["id"] = node_id(plan.steps[node]);
  }
  return document;
}

}  // namespace davit::render
