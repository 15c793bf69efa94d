#include "plan/plan.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace davit::plan {

Action Step::action() const {
  if (const Apply* write = as_apply()) return write->action;
  if (const auto* nothing = std::get_if<NoOp>(&operation)) return nothing->action;
  if (std::holds_alternative<Await>(operation)) return Action::await;
  return std::holds_alternative<Delete>(operation) ? Action::remove : Action::orphan;
}

const Apply* Step::as_apply() const {
  const auto* hook = std::get_if<RunHook>(&operation);
  return hook != nullptr ? &hook->apply : std::get_if<Apply>(&operation);
}

const std::vector<diff::Change>& Step::changes() const {
  static const std::vector<diff::Change> none;
  if (const auto* nothing = std::get_if<NoOp>(&operation)) return nothing->changes;
  return as_apply() != nullptr ? as_apply()->changes : none;
}

std::size_t Plan::count(Action action) const {
  return static_cast<std::size_t>(std::ranges::count(steps, action, &Step::action));
}

bool Plan::writes() const { return std::ranges::any_of(steps, &Step::writes); }

std::optional<graph::Node> Plan::record_namespace_step() const {
  if (!options.app.has_record()) return std::nullopt;
  const ObjectId record_namespace = kinds::namespace_id(options.app.ns);
  for (graph::Node node = 0; node < steps.size(); ++node) {
    const Step& step = steps[node];
    if (step.id() == record_namespace && (step.action() == Action::create || step.action() == Action::remove))
      return node;
  }
  return std::nullopt;
}

bool same_changes(const Plan& a, const Plan& b) {
  const auto writes = [](const Plan& plan) {
    std::vector<const Step*> steps;
    for (const Step& step : plan.steps)
      if (step.writes()) steps.push_back(&step);
    return steps;
  };
  return std::ranges::equal(writes(a), writes(b), [](const Step* x, const Step* y) {
    return x->id() == y->id() && x->action() == y->action() && x->object.uid() == y->object.uid() &&
           x->changes() == y->changes();
  });
}

std::string summary(const Plan& plan) {
  std::map<Action, std::size_t> counts;
  for (const Step& step : plan.steps) ++counts[step.action()];
  return summary(counts);
}

std::string summary(const std::map<Action, std::size_t>& counts) {
  std::vector<std::string> parts;
  for (const Action action : all_actions) {
    const bool to_do = action != Action::keep && action != Action::skip && action != Action::unknown;
    if (counts.contains(action)) {
      parts.push_back(fmt::format("{} {}{}", counts.at(action), to_do ? "to " : "", name_of(action, !to_do)));
    }
  }
  return parts.empty() ? "no objects" : join(parts, ", ");
}

Step step_to_show(Object object, Action action, std::vector<diff::Change> changes) {
  Step step;
  step.resource = {object.id().group, version_of(object.api_version()), object.id().kind};
  step.object = std::move(object);
  switch (action) {
    case Action::remove: step.operation = Delete{}; break;
    case Action::orphan: step.operation = Orphan{}; break;
    case Action::await: step.operation = Await{}; break;
    case Action::keep:
    case Action::skip:
    case Action::unknown: step.operation = NoOp{action, std::move(changes)}; break;
    default: step.operation = Apply{action, Validation::not_needed, std::move(changes)};
  }
  return step;
}

Plan plan_to_show(Options options, std::vector<Step> steps) {
  options.preview = true;
  graph::Dag order(steps.size());
  return {.options = std::move(options), .steps = std::move(steps), .order = std::move(order)};
}

}  // namespace davit::plan
