#include "render/plan_text.hpp"

#include <algorithm>
#include <ostream>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "diff/lines.hpp"
#include "kinds/accounts.hpp"
#include "kinds/builtin.hpp"
#include "kinds/names.hpp"
#include "manifest/yaml_writer.hpp"

namespace davit::render {
namespace {

using plan::Action;
using plan::Check;
using plan::Step;

constexpr std::string_view indent = "               ";
constexpr std::size_t brief_lines = 8;
constexpr std::size_t longest_inline_value = 80;
constexpr std::size_t widest_name_column = 44;

struct Line {
  std::string text;
  Colour colour = Colour::none;
};

using Lines = std::vector<Line>;

char sign_of(Action action) {
  switch (action) {
    case Action::create: return '+';
    case Action::update: return '~';
    case Action::replace: return '!';
    case Action::remove: return '-';
    case Action::unknown: return '?';
    default: return '=';
  }
}

void add_block(Lines& lines, char mark, std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  for (const std::string& line : split(text, '\n')) {
    lines.push_back({fmt::format("  {} {}", mark, line), mark == '+' ? Colour::green : Colour::red});
  }
}

void add_line_diff(Lines& lines, const std::string& before, const std::string& after) {
  for (const diff::Line& line : diff::line_diff(before, after)) {
    const Colour colour = line.mark == '+' ? Colour::green : Colour::red;
    lines.push_back(
        {fmt::format("  {} {}", line.mark, line.text), line.mark == ' ' || line.mark == '@' ? Colour::dim : colour});
  }
}

void add_change(Lines& lines, const diff::Change& change) {
  const auto is_text = [](const auto& value) { return value && contains(text_of(*value), "\n"); };
  const auto is_long = [&](const auto& value) {
    return is_text(value) ||
           (value && value->is_structured() && manifest::to_flow_yaml(*value).size() > longest_inline_value);
  };
  const auto block = [](const Json& value) { return value.is_string() ? text_of(value) : manifest::to_yaml(value); };
  const std::string owner = change.taken_from.empty() ? "" : "  (last set by " + change.taken_from + ")";

  if (!is_long(change.before) && !is_long(change.after)) {
    const auto flow = [](const auto& value) { return value ? manifest::to_flow_yaml(*value) : "(none)"; };
    // A masked value is a note, not a string to be quoted.
    const auto shown = [&](const auto& value) {
      return value && text_of(*value).starts_with("(hidden") ? text_of(*value) : flow(value);
    };
    lines.push_back({fmt::format("{}: {} -> {}{}", change.path, shown(change.before), shown(change.after), owner)});
    return;
  }
  lines.push_back({change.path + ":" + owner});
  if (change.before && change.after) {
    add_line_diff(lines, block(*change.before), block(*change.after));
  } else {
    add_block(lines, change.after ? '+' : '-', block(change.after ? *change.after : *change.before));
  }
}

Lines details_of(const Step& step, bool in_full) {
  Lines lines;
  if (step.action == Action::create && in_full) {
    Json body = diff::shown(step.object);
    for (const char* key : {"name", "namespace"}) body["metadata"].erase(key);
    for (const char* key : {"apiVersion", "kind"}) body.erase(key);
    if (body["metadata"].empty()) body.erase("metadata");
    for (const std::string& line : split(trim(body.empty() ? "" : manifest::to_yaml(body)), '\n')) {
      lines.push_back({line, Colour::green});
    }
    if (body.empty()) lines.clear();
  }
  for (const diff::Change& change : step.changes) add_change(lines, change);
  if (!in_full && lines.size() > brief_lines + 1) {
    const std::size_t more = lines.size() - brief_lines;
    lines.resize(brief_lines);
    lines.push_back({fmt::format("... {} more lines; -c shows them", more), Colour::dim});
  }
  return lines;
}

// The whole order is for `davit graph`. Here, only that between a custom resource and the account that it names.
std::string order_note(const plan::Plan& plan, graph::Node node, const std::string& ns) {
  const Step& step = plan.steps[node];
  for (const std::size_t index : plan.order.into(node)) {
    const graph::Edge& edge = plan.order.edges()[index];
    if (plan.order.is_junction(edge.from) || !plan.steps[edge.from].writes()) continue;
    const ObjectId& earlier = plan.steps[edge.from].id();
    if (step.action == Action::create && kinds::is_custom(step.id()) && earlier.is(kinds::service_account)) {
      return fmt::format("after {} ({})", earlier.str(ns), edge.reason);
    }
    if (step.action == Action::remove && kinds::is_custom(earlier) && step.object.is(kinds::service_account) &&
        edge.reason.starts_with("spec.")) {
      return fmt::format("after {} is gone", earlier.str(ns));
    }
  }
  return {};
}

std::string note_of(const plan::Plan& plan, graph::Node node, const std::string& ns) {
  const Step& step = plan.steps[node];
  std::vector<std::string> notes{order_note(plan, node, ns)};
  if (step.check == Check::not_permitted) notes.emplace_back("not checked");
  if (step.check == Check::deferred) notes.push_back("not checked yet" + (step.note.empty() ? "" : ": " + step.note));
  if (step.check != Check::deferred) notes.push_back(step.note);
  std::erase(notes, "");
  return join(notes, "; ");
}

}  // namespace

void print_plan(std::ostream& out, const plan::Plan& plan, bool in_full, Style style) {
  const std::string ns = usual_namespace(plan);
  std::size_t width = 0;
  for (const Step& step : plan.steps) {
    const std::size_t length = step.id().str(ns).size();
    if (step.writes() && length <= widest_name_column) width = std::max(width, length);
  }
  for (const graph::Node node : plan.order.sorted()) {
    if (plan.order.is_junction(node) || !plan.steps[node].writes()) continue;
    const Step& step = plan.steps[node];
    const std::string name = one_line(step.id().str(ns));
    const std::string note = one_line(note_of(plan, node, ns));
    out << "  "
        << style(fmt::format("{} {:<8} ", sign_of(step.action), plan::name_of(step.action)), colour_of(step.action))
        << (note.empty() ? style(name) : style(fmt::format("{:<{}}  ", name, width)) + style(note, Colour::dim))
        << '\n';
    for (const Line& line : details_of(step, in_full)) out << indent << style(one_line(line.text), line.colour) << '\n';
  }
  if (plan.writes()) out << '\n';
  for (const Step& step : plan.steps) {
    if (step.hand_edits.empty()) continue;
    out << style(one_line(fmt::format("{} keeps what was added by hand: {}. --revert-edits removes that.",
                                      step.id().str(ns), some_of(step.hand_edits))))
        << '\n';
  }
  if (std::ranges::any_of(plan.steps,
                          [](const Step& step) { return step.check == Check::deferred && step.note.empty(); })) {
    out << "The server can check an object only once its Namespace and CRD exist.\n";
  }
  if (std::ranges::any_of(plan.steps, [](const Step& step) { return step.check == Check::not_permitted; })) {
    out << "The server has not checked this: a dry run needs the right to write. It was compared locally.\n";
  }
}

std::string usual_namespace(const plan::Plan& plan) {
  return plan.options.into_ns.empty() ? plan.options.usual_ns() : plan.options.into_ns;
}

Colour colour_of(Action action) {
  switch (action) {
    case Action::create: return Colour::green;
    case Action::update: return Colour::yellow;
    case Action::replace:
    case Action::remove: return Colour::red;
    default: return Colour::cyan;
  }
}

}  // namespace davit::render
