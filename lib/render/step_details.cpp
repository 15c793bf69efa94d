#include "render/step_details.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "diff/lines.hpp"
#include "kinds/builtin.hpp"
#include "kinds/secrets.hpp"
#include "manifest/yaml_writer.hpp"
#include "plan/hooks.hpp"
#include "rbac/comparison.hpp"

namespace davit::render {
namespace {

using plan::Action;
using plan::Step;
using plan::Validation;

constexpr std::size_t longest_inline_value = 80;

Detail marked(char mark, std::string text) {
  const Colour colour = mark == '+' ? Colour::green : Colour::red;
  return {mark, std::move(text), mark == ' ' || mark == '@' ? Colour::dim : colour};
}

void add_block(Details& lines, char mark, std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  for (std::string& line : split(text, '\n')) lines.push_back(marked(mark, std::move(line)));
}

void add_line_diff(Details& lines, const std::string& before, const std::string& after, std::size_t context) {
  for (diff::Line& line : diff::line_diff(before, after, context)) {
    lines.push_back(marked(line.mark, std::move(line.text)));
  }
}

void add_change(Details& lines, const diff::Change& change, std::size_t context) {
  const auto is_text = [](const auto& value) { return value && contains(text_of(*value), "\n"); };
  const auto is_long = [&](const auto& value) {
    return is_text(value) ||
           (value && value->is_structured() && manifest::to_flow_yaml(*value).size() > longest_inline_value);
  };
  const auto block = [](const Json& value) { return value.is_string() ? text_of(value) : manifest::to_yaml(value); };

  if (!is_long(change.before) && !is_long(change.after)) {
    lines.push_back({.text = change.path + ": " + values_in_line(change)});
    return;
  }
  lines.push_back({.text = change.path + ":" + owner_note(change)});
  if (change.before && change.after) {
    add_line_diff(lines, block(*change.before), block(*change.after), context);
  } else {
    add_block(lines, change.after ? '+' : '-', block(change.after ? *change.after : *change.before));
  }
}

// The whole order is for `davit graph`. Here, only that between a custom resource and the account that it names.
std::string order_note(const plan::Plan& plan, graph::Node node, const std::string& ns) {
  const Step& step = plan.steps[node];
  for (const std::size_t index : plan.order.into(node)) {
    const graph::Edge& edge = plan.order.edges()[index];
    if (plan.order.is_junction(edge.from) || !plan.steps[edge.from].writes()) continue;
    const ObjectId& earlier = plan.steps[edge.from].id();
    if (step.action() == Action::create && kinds::is_custom(step.id()) && earlier.is(kinds::service_account)) {
      return fmt::format("after {} ({})", earlier.str(ns), edge.reason);
    }
    if (step.deletes() && kinds::is_custom(earlier) && step.object.is(kinds::service_account) &&
        edge.cause == graph::Cause::field) {
      return fmt::format("after {} is gone", earlier.str(ns));
    }
  }
  return {};
}

}  // namespace

Json content_of(const Step& step) {
  Json body = diff::shown(step.object, step.policy.fields);
  for (const char* path : {"apiVersion", "kind", "metadata.name", "metadata.namespace"}) {
    erase_field(body, field_path(path));
  }
  if (at(body, "metadata").empty()) body.erase("metadata");
  return body;
}

std::string owner_note(const diff::Change& change) {
  return change.taken_from.empty() ? "" : "  (last set by " + change.taken_from + ")";
}

std::string values_in_line(const diff::Change& change) {
  const auto shown = [](const auto& value) -> std::string {
    if (!value) return "(none)";
    // A mask is a note, not a string to be quoted.
    return diff::is_mask(*value) ? text_of(*value) : manifest::to_flow_yaml(*value);
  };
  return fmt::format("{} -> {}{}", shown(change.before), shown(change.after), owner_note(change));
}

Details details_of(const diff::Change& change, std::size_t context) {
  Details lines;
  add_change(lines, change, context);
  return lines;
}

Details details_of(const Step& step, std::size_t context) {
  Details lines = rights_details(step);
  if (const Json body = step.action() == Action::create ? content_of(step) : Json(); !body.empty()) {
    for (const std::string& line : split(trim(manifest::to_yaml(body)), '\n')) {
      lines.push_back({0, line, Colour::green});
    }
  }
  for (const diff::Change& change : step.changes()) add_change(lines, change, context);
  append(lines, substep_details(step));
  return lines;
}

Details substep_details(const Step& step) {
  Details lines;
  for (const plan::Substep& each : step.upgrade.substeps)
    lines.push_back({0, fmt::format("{}. {}", lines.size() + 1, describe(each, step.id().ns)), Colour::cyan});
  return lines;
}

Details rights_details(const Step& step) {
  const auto is_of_rules = [](const diff::Change& each) { return is_within(each.path, "rules"); };
  if (!kinds::is_role(step.id()) || !step.live || std::ranges::none_of(step.changes(), is_of_rules)) return {};
  if (kinds::has_secret_fields(step.object) || kinds::has_secret_fields(*step.live))
    return {{.text = "its rules change"}};
  const rbac::Grants before = rbac::grants_in(*step.live);
  const rbac::Grants after = rbac::grants_in(step.object);
  Details lines;
  for (const std::string& each : rbac::clauses_of(rbac::beyond(after, before), ""))
    lines.push_back({.text = "adds " + each});
  for (const std::string& each : rbac::clauses_of(rbac::beyond(before, after), ""))
    lines.push_back({.text = "drops " + each});
  if (lines.empty()) lines.push_back({.text = "the same rights, in other rules"});
  return lines;
}

std::string note_of(const plan::Plan& plan, graph::Node node, const std::string& ns) {
  const Step& step = plan.steps[node];
  std::vector<std::string> notes{order_note(plan, node, ns)};
  if (const plan::Hook* hook = step.running_hook(); hook != nullptr && step.validation() == Validation::deferred)
    notes.push_back(name_of(*hook));
  if (step.validation() == Validation::not_permitted) notes.emplace_back("not checked");
  if (step.validation() == Validation::deferred)
    notes.push_back("not checked yet" + (step.note.empty() || is_among(step.note, notes) ? "" : ": " + step.note));
  if (step.validation() != Validation::deferred) notes.push_back(step.note);
  return join_filled(notes, "; ");
}

std::string conclusion_of(const plan::Plan& plan) {
  const char* unchanged = plan.findings.has(plan::Code::readiness_rules) ? "No changes to objects: " : "No changes: ";
  return (plan.writes() ? "" : unchanged) + plan::summary(plan) + ".";
}

std::vector<graph::Node> steps_to_show(const plan::Plan& plan) {
  std::vector<graph::Node> nodes = plan.order.sorted();
  std::erase_if(nodes, [&](graph::Node node) {
    return plan.order.is_junction(node) || (!plan.steps[node].writes() && plan.steps[node].changes().empty());
  });
  return nodes;
}

}  // namespace davit::render
