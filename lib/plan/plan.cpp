#include "plan/plan.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "diff/predict.hpp"
#include "kinds/accounts.hpp"
#include "kinds/names.hpp"
#include "kinds/normalize.hpp"
#include "object/field_managers.hpp"

namespace davit::plan {

Json Step::body(const Object* existing) const {
  if (existing == nullptr) return with_marks(object.body(), marks);
  // Who owns a field counts as it will be at the write, when the earlier tool's fields have become davit's.
  const Object live = claimed(*existing);
  Json sent = kinds::body_over(object, live);
  if (!policy.fields.rebases.empty()) {
    // A rule may copy a whole map, with what the server and davit keep in it.
    sent = rebased(std::move(sent), live.body(), policy.fields.rebases);
    kinds::remove_server_fields(sent);
    remove_marks(sent);
    for (const char* key : {"apiVersion", "kind", "metadata.name", "metadata.namespace"}) {
      if (has(object.body(), key)) set_field(sent, field_path(key), at(object.body(), key));
    }
  }
  if (autoscaled && at(sent, "spec").is_object()) {
    // While davit is their only owner, leaving the replicas out would reset them to 1.
    const FieldManagers owners = FieldManagers(live.body()).of_member("spec").of_member("replicas");
    sent["spec"].erase("replicas");
    if (!owners.empty() && owners.other().empty()) sent["spec"]["replicas"] = at(live.body(), "spec.replicas");
  }
  return with_marks(std::move(sent), marks);
}

Object Step::claimed(const Object& existing) const {
  return claims() ? with_fields_taken_over(existing, claim, claimed_managers, kinds::iam_annotations()) : existing;
}

health::Readiness Step::readiness_of(const Object& existing) const {
  return policy.readiness && !existing.terminating() ? policy.readiness(existing) : health::readiness(existing);
}

Object Step::predicted(const Object& existing) const {
  return diff::predict(claimed(existing), Object(body(&existing)));
}

std::size_t Plan::count(Action action) const {
  return static_cast<std::size_t>(std::ranges::count(steps, action, &Step::action));
}

bool Plan::writes() const { return std::ranges::any_of(steps, &Step::writes); }

std::optional<graph::Node> Plan::record_namespace_step() const {
  if (!options.app.has_record()) return std::nullopt;
  const ObjectId home = kinds::namespace_id(options.app.ns);
  for (graph::Node node = 0; node < steps.size(); ++node) {
    const Step& step = steps[node];
    if (step.id() == home && (step.action == Action::create || step.action == Action::remove)) return node;
  }
  return std::nullopt;
}

bool same_changes(const Plan& a, const Plan& b) {
  const auto writes = [](const Plan& plan) {
    std::vector<const Step*> steps;
    for (const Step& step : plan.steps) {
      if (step.writes()) steps.push_back(&step);
    }
    return steps;
  };
  return std::ranges::equal(writes(a), writes(b), [](const Step* x, const Step* y) {
    return x->id() == y->id() && x->action == y->action && x->object.uid() == y->object.uid() &&
           x->changes == y->changes;
  });
}

std::string_view name_of(Action action, bool done) {
  switch (action) {
    case Action::keep: return "unchanged";
    case Action::create: return done ? "created" : "create";
    case Action::update: return done ? "updated" : "update";
    case Action::adopt: return done ? "adopted" : "adopt";
    case Action::replace: return done ? "replaced" : "replace";
    case Action::take_over: return done ? "taken over" : "take over";
    case Action::remove: return done ? "deleted" : "delete";
    case Action::orphan: return done ? "released" : "release";
    case Action::unknown: return "unknown";
    case Action::await: return done ? "found" : "await";
    case Action::skip: return done ? "skipped" : "skip";
  }
  return {};
}

std::string summary(const Plan& plan) {
  std::vector<std::string> parts;
  for (const Action action : all_actions) {
    const bool to_do = action != Action::keep && action != Action::skip && action != Action::unknown;
    if (plan.count(action) > 0) {
      parts.push_back(fmt::format("{} {}{}", plan.count(action), to_do ? "to " : "", name_of(action, !to_do)));
    }
  }
  return parts.empty() ? "no objects" : join(parts, ", ");
}

}  // namespace davit::plan
