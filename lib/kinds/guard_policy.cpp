#include "kinds/guard_policy.hpp"

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "kinds/names.hpp"
#include "object/depends_on.hpp"

namespace davit::kinds {
namespace {

// Both annotations hold references in the form of depends-on.
constexpr std::string_view resource_annotation = "davit/guard-for";
constexpr std::string_view guarded_annotation = "davit/guards";

std::string name_for(const ObjectId& resource) {
  std::string name = lower(resource.kind + "-" + resource.name).substr(0, 40);
  std::ranges::replace_if(name, [](char c) { return std::isalnum(static_cast<unsigned char>(c)) == 0; }, '-');
  return fmt::format("{}{}-{}", guard_prefix, name, sha256_hex(format_depends_on({resource})).substr(0, 8));
}

// The request has no name when a whole collection is deleted, as by the namespace controller; the old object has.
std::string match_expression(const Guard& guard) {
  Json keys = Json::array();
  for (const ObjectId& id : guard.guarded) keys.push_back(id.kind + "/" + id.ns + "/" + id.name);
  return "request.kind.kind + '/' + (has(oldObject.metadata.namespace) ? oldObject.metadata.namespace : '') + '/' + "
         "oldObject.metadata.name in " +
         to_json(keys);
}

Json resource_rules(const Guard& guard) {
  std::map<std::string, std::set<std::string>> plurals;
  for (const ObjectId& id : guard.guarded) plurals[id.group].insert(resource_of({id.group, id.kind}).plural);
  Json rules = Json::array();
  for (const auto& [group, resources] : plurals) {
    rules.push_back(
        {{"apiGroups", {group}}, {"apiVersions", {"*"}}, {"operations", {"DELETE"}}, {"resources", resources}});
  }
  return rules;
}

}  // namespace

Objects guard_objects(const Guard& guard, std::string_view resource_api_version) {
  const ObjectId& resource = guard.resource;
  Json policy = {{"apiVersion", std::string(admission_group) + "/v1"}, {"kind", admission_policy.kind}};
  policy["metadata"]["name"] = name_for(resource);
  policy["metadata"]["annotations"][resource_annotation] = format_depends_on({resource});
  policy["metadata"]["annotations"][guarded_annotation] =
      format_depends_on({guard.guarded.begin(), guard.guarded.end()});
  Json binding = policy;
  binding["kind"] = admission_policy_binding.kind;

  Json& spec = policy["spec"];
  // With Fail, a missing CRD would deny every matching delete in the cluster.
  spec["failurePolicy"] = "Ignore";
  spec["paramKind"] = {{"apiVersion", resource_api_version}, {"kind", resource.kind}};
  spec["matchConstraints"]["resourceRules"] = resource_rules(guard);
  spec["matchConditions"].push_back({{"name", "is-guarded"}, {"expression", match_expression(guard)}});
  spec["validations"].push_back(
      {{"expression", "params == null"},
       {"reason", "Forbidden"},
       {"message", fmt::format("{} needs this in order to clean up. Delete it first, and wait until it is gone.",
                               resource.str())}});

  binding["spec"] = {{"policyName", name_for(resource)}, {"validationActions", {"Deny"}}};
  binding["spec"]["paramRef"] = {{"name", resource.name}, {"parameterNotFoundAction", "Allow"}};
  if (!resource.ns.empty()) binding["spec"]["paramRef"]["namespace"] = resource.ns;
  return {Object(std::move(policy)), Object(std::move(binding))};
}

std::optional<Guard> guard_in(const Object& object) {
  if (!object.is(admission_policy) && !object.is(admission_policy_binding)) return std::nullopt;
  const auto resource = parse_depends_on(object.annotation(resource_annotation));
  const auto guarded = parse_depends_on(object.annotation(guarded_annotation));
  if (!resource || resource->size() != 1) return std::nullopt;
  return Guard{resource->front(), guarded ? std::set(guarded->begin(), guarded->end()) : std::set<ObjectId>{}};
}

}  // namespace davit::kinds
