#include "state/shown_plan.hpp"

#include "object/depends_on.hpp"

namespace davit::state {
namespace {

Json encode_step(const plan::Step& step) {
  Json body = step.action() == plan::Action::create ? diff::shown(step.object, step.policy.fields) : Json::object();
  body["apiVersion"] = step.resource.api_version();
  body["kind"] = step.id().kind;
  body["metadata"]["name"] = step.id().name;
  if (!step.id().ns.empty()) body["metadata"]["namespace"] = step.id().ns;
  Json stored = {{"action", plan::name_of(step.action())}, {"object", std::move(body)}, {"note", step.note}};
  for (const diff::Change& change : step.changes()) {
    stored["changes"].emplace_back(diff::change_json(change))["taken-from"] = change.taken_from;
  }
  for (const plan::Substep& each : step.upgrade.substeps) {
    stored["substeps"].push_back({{"action", name_of(each.kind)},
                                  {"kind", each.resource.kind},
                                  {"objects", format_depends_on(each.objects)},
                                  {"reason", each.reason}});
  }
  return stored;
}

plan::Step decode_step(const Json& stored) {
  const auto value = [](const Json& json) { return json.is_null() ? nullptr : std::make_shared<const Json>(json); };
  std::vector<diff::Change> changes;
  for (const Json& each : list_at(stored, "changes")) {
    changes.push_back(
        {text_at(each, "path"), value(at(each, "before")), value(at(each, "after")), text_at(each, "taken-from")});
  }
  const auto* action = std::ranges::find(plan::all_actions, text_at(stored, "action"),
                                         [](plan::Action each) { return plan::name_of(each); });
  plan::Step step =
      plan::step_to_show(Object(at(stored, "object")),
                         action == plan::all_actions.end() ? plan::Action::unknown : *action, std::move(changes));
  step.note = text_at(stored, "note");
  for (const Json& each : list_at(stored, "substeps")) {
    const auto* name = std::ranges::find(plan::substep_names, text_at(each, "action"));
    if (name == std::end(plan::substep_names)) continue;
    step.upgrade.substeps.push_back(
        {.kind = static_cast<plan::Substep::Kind>(name - std::begin(plan::substep_names)),
         .resource = {.kind = text_at(each, "kind")},
         .objects = parse_depends_on(text_at(each, "objects")).value_or(std::vector<ObjectId>{}),
         .reason = text_at(each, "reason")});
  }
  return step;
}

}  // namespace

Json encode_shown(const plan::Plan& plan) {
  Json stored = {{"first", plan.is_first}};
  for (const graph::Node node : plan.order.sorted()) {
    if (!plan.order.is_junction(node)) stored["steps"].push_back(encode_step(plan.steps[node]));
  }
  for (const plan::Finding& each : plan.findings.all) {
    const ObjectId id = each.object.value_or(ObjectId{});
    stored["findings"].push_back({{"code", name_of(each.code)},
                                  {"severity", name_of(each.severity)},
                                  {"object", Json::array({id.group, id.kind, id.ns, id.name})},
                                  {"message", each.text.message},
                                  {"hint", each.text.hint},
                                  {"impact", each.is_impact},
                                  {"brief", each.brief}});
  }
  return stored;
}

plan::Plan decode_shown(const Json& stored, const plan::Options& options) {
  plan::Plan plan = plan::plan_to_show(options, mapped(list_at(stored, "steps"), decode_step));
  plan.is_first = true_at(stored, "first");
  for (const Json& each : list_at(stored, "findings")) {
    const std::optional<plan::Code> code = plan::code_named(text_at(each, "code"));
    std::vector<std::string> id = texts_at(each, "object");
    id.resize(4);
    if (!code) continue;
    plan.findings.all.push_back({text_at(each, "severity") == "note" ? plan::Severity::note : plan::Severity::warning,
                                 *code,
                                 ObjectId{id[0], id[1], id[2], id[3]},
                                 {.message = text_at(each, "message"), .hint = text_at(each, "hint")},
                                 true_at(each, "impact"),
                                 text_at(each, "brief")});
  }
  return plan;
}

}  // namespace davit::state
