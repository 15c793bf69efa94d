// Resources that the server cannot check yet, because their CRD is written by the same plan.
#include "checks/checks.hpp"
#include "kinds/crd.hpp"
#include "kinds/webhooks.hpp"
#include "schema/constraints.hpp"

namespace davit::checks {
namespace {

// The server judges the object that an update leaves, and lets a value stay that was there before.
void keep_new_errors(FieldErrors& errors, const Step& step, const Object& live, const Json& schema) {
  const auto errors_in = [&](const Object& object) {
    return schema::broken_constraints(schema::shape(object, schema), schema);
  };
  const FieldErrors before = errors_in(live);
  const FieldErrors after = live.is_partial() ? FieldErrors{} : errors_in(step.predicted(live));
  std::erase_if(errors, [&](const FieldError& each) { return is_among(each, before) || !is_among(each, after); });
}

bool may_be_mutated(const Step& step, const Plan& plan, const ClusterState& cluster) {
  const auto mutates = [&](const Object& each) { return kinds::may_mutate(each, step.object, step.resource); };
  // Of the cluster's webhooks, one for every group is a general tool, which does not know this kind's fields.
  const auto is_for_its_group = [&](const Object& each) {
    return mutates(each) && std::ranges::any_of(find_all(each.body(), "webhooks[].rules[].apiGroups[]"),
                                                [&](const Json* group) { return text_of(*group) == step.id().group; });
  };
  return std::ranges::any_of(plan.steps, [&](const Step& other) { return !other.leaves() && mutates(other.object); }) ||
         std::ranges::any_of(cluster.rest_of_stack.coming, mutates) ||
         std::ranges::any_of(cluster.list(kinds::mutating_webhooks, "", true).objects, is_for_its_group);
}

}  // namespace

void resource_schemas(const Plan& plan, const ClusterState& cluster, Findings& findings) {
  std::map<ObjectId, const Object*> definitions;
  for (const Object& each : cluster.rest_of_stack.coming) {
    if (each.is(kinds::crd)) definitions[each.id()] = &each;
  }
  for (const Step& step : plan.steps) {
    if (step.object.is(kinds::crd) && step.as_apply() != nullptr) definitions[step.id()] = &step.object;
  }
  for (const Step& step : plan.steps) {
    const bool is_checked = step.action() != Action::create || plan.options.check_creates;
    if (definitions.empty() || step.as_apply() == nullptr || !is_checked) continue;
    const auto definition = definitions.find(kinds::definition_id(step.resource));
    if (definition == definitions.end()) continue;
    const Json& schema = kinds::schema_of(*definition->second, step.resource.version);
    const schema::Shaped shaped = schema::shape(step.object, schema);
    findings.add(Severity::error, Code::schema, step.object, shaped.errors);

    FieldErrors errors = schema::broken_constraints(shaped, schema);
    if (!errors.empty() && step.live && step.action() != Action::create && step.action() != Action::replace) {
      keep_new_errors(errors, step, *step.live, schema);
    }
    // A webhook may yet fill in or mend a value.
    const bool is_sure = errors.empty() || !may_be_mutated(step, plan, cluster);
    findings.add(is_sure ? Severity::error : Severity::warning, Code::schema, step.object, errors);
  }
}

}  // namespace davit::checks
