// kapp's change-group and change-rule annotations, and their bindings in a Config.
#include <fmt/core.h>

#include "base/text.hpp"
#include "compat/kapp/annotations.hpp"
#include "compat/policy_readers.hpp"
#include "kinds/crd.hpp"
#include "kinds/names.hpp"
#include "kinds/workloads.hpp"

namespace davit::compat {
namespace {

std::vector<std::string> builtin_groups(const Object& object) {
  const ObjectId& id = object.id();
  if (id.is(kinds::crd)) {
    const GroupKind kind = kinds::defined_kind(object);
    return {"crds", "crds-" + kind.group + "-" + kind.kind};
  }
  if (id.is(kinds::name_space)) return {"namespaces", "namespaces-" + id.name};
  if (id.is(kinds::storage_class)) return {"storage-class"};
  if (id.is(kinds::volume) || id.is(kinds::claim)) return {"storage"};
  if (kinds::is_role(id)) return {"rbac", "rbac-roles"};
  if (kinds::is_binding(id)) return {"rbac", "rbac-role-bindings"};
  if (id.is(kinds::service_account)) return {"serviceaccount", "pod-related"};
  if (id.is({"kappctrl.k14s.io", "App"})) return {"kapp-controller-app"};
  if (id.is({"packaging.carvel.dev", "PackageInstall"})) return {"kapp-controller-packageinstall"};
  if (id.is(kinds::config_map) || id.is(kinds::secret) || id.is(kinds::priority_class) || kinds::constrains_pods(id)) {
    return {"pod-related"};
  }
  return {};
}

// A placeholder that is unknown, or empty for this object, is left in.
std::string with_placeholders(std::string text, const Object& object) {
  const ObjectId& id = object.id();
  const GroupKind defined = object.is(kinds::crd) ? kinds::defined_kind(object) : GroupKind{};
  const std::map<std::string_view, std::string_view> values = {
      {"{api-group}", id.group},      {"{kind}", id.kind},         {"{name}", id.name}, {"{namespace}", id.ns},
      {"{crd-group}", defined.group}, {"{crd-kind}", defined.kind}};
  for (const auto& [placeholder, value] : values) {
    if (!value.empty()) text = replace_all(std::move(text), placeholder, value);
  }
  return text;
}

std::optional<plan::GroupRule> parse_rule(const std::string& text, bool optional) {
  const std::vector<std::string> words = split(text, ' ');
  if (words.size() != 4 || !is_among(words[0], {"upsert", "delete"}) || !is_among(words[1], {"before", "after"}) ||
      !is_among(words[2], {"upserting", "deleting"}) || words[3].empty()) {
    return std::nullopt;
  }
  return plan::GroupRule{text, optional, words[0] == "delete", words[1] == "after", words[2] == "deleting", words[3]};
}

}  // namespace

void read_change_rules(plan::Policy& policy, const Object& object, const Context& context) {
  const auto filled_in = [&](const std::string& source, const std::string& written) -> std::optional<std::string> {
    std::string text = with_placeholders(written, object);
    if (!contains(text, "{")) return text;
    context.complain(object, fmt::format("{} has a placeholder that is unknown, or empty here: {}", source, text));
    return std::nullopt;
  };
  const auto add_group = [&](const std::string& source, const std::string& written) {
    if (const auto name = filled_in(source, written)) policy.groups.push_back(*name);
  };
  const auto add_rule = [&](const std::string& source, const BoundRule& written) {
    const auto text = filled_in(source, written.text);
    if (const auto rule = parse_rule(text.value_or(""), written.optional)) {
      policy.group_rules.push_back(*rule);
    } else if (text) {
      context.complain(object, fmt::format("{} is not a rule: {}", source, *text),
                       "Write: upsert|delete before|after upserting|deleting GROUP");
    }
  };
  for (const std::string& group : builtin_groups(object))
    policy.groups.push_back("change-groups.kapp.k14s.io/" + group);
  for (const auto& [key, text] : kapp_annotations(object, "change-group")) add_group(key, text);
  for (const auto& [key, text] : kapp_annotations(object, "change-rule")) add_rule(key, {text});
  for (const std::string& name : matching(context.config.groups, object)) add_group("a changeGroupBinding", name);
  for (const BoundRule& rule : matching(context.config.order, object)) add_rule("a changeRuleBinding", rule);
}

}  // namespace davit::compat
