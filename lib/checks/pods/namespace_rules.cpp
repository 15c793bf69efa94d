#include "checks/pods/pods.hpp"
#include "diff/predict.hpp"

namespace davit::checks {
namespace {

bool demand_the_same(const Object& a, const Object& b) {
  const auto same_at = [&](const char* path) { return at(a.body(), path) == at(b.body(), path); };
  return kinds::limits_in(a) == kinds::limits_in(b) && kinds::hard_limits_of(a) == kinds::hard_limits_of(b) &&
         same_at("spec.scopes") && same_at("spec.scopeSelector");
}

}  // namespace

NamespaceRules::NamespaceRules(const Impact& impact, std::string ns)
    : impact_(impact), ns_(std::move(ns)), is_new_(impact.cluster.known_absent(kinds::namespace_id(ns_))) {
  const ObjectId own = kinds::namespace_id(ns_);
  for (const Step& step : impact.plan.steps) {
    const bool is_rule = step.id().ns == ns_ && (step.object.is(kinds::quota) || step.object.is(kinds::limit_range));
    if ((is_rule || step.id() == own) && (step.as_apply() != nullptr || step.deletes())) steps_.push_back(&step);
  }
  const plan::RestOfStack& rest = impact.cluster.rest_of_stack;
  std::map<ObjectId, Object> others;
  const auto add = [&](const Object& each) {
    if ((each.id().ns == ns_ || each.id() == own) && impact.step_of(each.id()) == nullptr)
      others.emplace(each.id(), each);
  };
  if (rest.objects) {
    for (const auto& [id, entry] : rest.objects->objects) {
      if (entry.app != impact.plan.options.app.str()) add(entry.manifest);
    }
  }
  std::ranges::for_each(rest.coming, add);
  of_others = values_of(std::move(others));
  is_new_ = is_new_ || std::ranges::count(rest.coming, own, &Object::id) > 0;
}

bool NamespaceRules::Part::changes_after(const Step& step) const {
  const plan::Hook* hook = step.running_hook();
  return changes && (last_wave > step.policy.wave || (hook != nullptr && hook->when() == plan::Hook::When::before));
}

bool NamespaceRules::may_change(KindName kind) const {
  const auto& going = impact_.cluster.rest_of_stack.going;
  return std::ranges::any_of(steps_, [&](const Step* step) { return step->object.is(kind); }) ||
         std::ranges::any_of(of_others, [&](const Object& each) { return each.is(kind); }) ||
         std::ranges::any_of(going->objects, [&](const ObjectId& id) { return id.is(kind) && id.ns == ns_; });
}

plan::Listed NamespaceRules::existing(KindName kind) const {
  return is_new_ ? plan::Listed{.is_known = true} : impact_.cluster.list(kind, ns_, true);
}

NamespaceRules::Part NamespaceRules::part(KindName kind) const {
  const plan::Listed listed = existing(kind);
  Part result{.is_known = listed.is_known, .error = listed.error};
  const auto& going = impact_.cluster.rest_of_stack.going;
  std::map<ObjectId, Object> all;
  for (const Object& each : listed.objects) {
    const bool goes = impact_.deletes(each.id()) || going->objects.contains(each.id());
    result.loses_some = result.loses_some || goes;
    if (!goes) all.emplace(each.id(), each);
  }
  result.changes = result.loses_some;
  const auto put = [&](const Object& next) {
    const bool is_change = !all.contains(next.id()) || !demand_the_same(all.at(next.id()), next);
    all.insert_or_assign(next.id(), next);
    result.changes = result.changes || is_change;
    return is_change;
  };
  for (const Object& each : of_others) {
    if (each.is(kind)) put(each);
  }
  for (const Step* step : steps_) {
    if (!step->object.is(kind)) continue;
    const std::optional<Object> next = impact_.after(*step);
    result.changes = result.changes || !next;
    if (next && put(*next)) result.last_wave = std::max(result.last_wave, step->policy.wave);
  }
  result.objects = values_of(std::move(all));
  return result;
}

std::pair<Object, Object> NamespaceRules::name_space() const {
  const ObjectId id = kinds::namespace_id(ns_);
  const Object* live = impact_.cluster.find(id);
  if (live == nullptr && !is_new_) live = impact_.cluster.get(id).object;
  const Object before = live != nullptr ? *live : Object(id);
  Object after = before;
  if (const Step* step = impact_.step_of(id); step != nullptr && step->as_apply() != nullptr) {
    after = impact_.after(*step).value_or(before);
  } else if (const auto other = std::ranges::find(of_others, id, &Object::id); other != of_others.end()) {
    after = diff::predict(before, *other);
  }
  return {before, after};
}

std::pair<kinds::SecurityLevel, kinds::SecurityLevel> NamespaceRules::security() const {
  const auto [before, after] = name_space();
  return {kinds::enforced_level(before), kinds::enforced_level(after)};
}

}  // namespace davit::checks
