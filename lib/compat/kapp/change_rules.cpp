#include "compat/kapp/change_rules.hpp"

#include <map>

#include <fmt/core.h>

#include "base/text.hpp"
#include "compat/kapp/output_terms.hpp"
#include "kinds/crd.hpp"
#include "kinds/names.hpp"
#include "kinds/workloads.hpp"

namespace davit::compat {
namespace {

using graph::Node;
using Nodes = std::vector<Node>;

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

class Translator {
 public:
  Translator(plan::Plan& draft, const Config& config) : draft_(draft), config_(config) {}

  std::vector<graph::Rule> run() && {
    for (Node node = 0; node < draft_.steps.size(); ++node) read(node);
    std::vector<graph::Rule> rules;
    std::vector<graph::Rule> mirrored;
    for (const auto& entry : bearers_) {
      const std::string& text = entry.first.first;
      const bool optional = entry.first.second;
      const Nodes& bearers = entry.second;
      const std::vector<std::string> words = split(text, ' ');
      const bool deletes = words[0] == "delete";
      const bool deleting = words[2] == "deleting";
      const auto rule = [&](bool own_leave, bool others_leave, bool after, graph::Strength strength) {
        Nodes own = those(bearers, own_leave);
        Nodes others = those(groups_[words[3]], others_leave);
        if (!after) std::swap(own, others);
        return graph::Rule{others, own, graph::Need::settled, optional ? graph::Strength::fallback : strength, text};
      };
      // A loop among live objects must not make an app impossible to delete.
      rules.push_back(rule(deletes, deleting, words[1] == "after",
                           deletes && deleting ? graph::Strength::inferred : graph::Strength::hard));
      if (!deletes && !deleting) mirrored.push_back(rule(true, true, words[1] != "after", graph::Strength::inferred));
    }
    std::ranges::move(mirrored, std::back_inserter(rules));
    return rules;
  }

 private:
  void read(Node node) {
    if (draft_.steps[node].is_other_tools_record()) return;
    const Object& object = draft_.steps[node].object;
    for (const std::string& group : builtin_groups(object)) {
      groups_["change-groups.kapp.k14s.io/" + group].push_back(node);
    }
    for (const auto& [key, text] : kapp_annotations(object, "change-group")) join_group(node, key, text);
    for (const auto& [key, text] : kapp_annotations(object, "change-rule")) bear(node, key, {text});
    for (const auto& [matches, name] : config_.groups) {
      if (matches(object)) join_group(node, "a changeGroupBinding", name);
    }
    for (const auto& [matches, rule] : config_.order) {
      if (matches(object)) bear(node, "a changeRuleBinding", rule);
    }
  }

  std::optional<std::string> filled_in(Node node, const std::string& source, const std::string& written) {
    std::string text = with_placeholders(written, draft_.steps[node].object);
    if (!contains(text, "{")) return text;
    complain(node, fmt::format("{} has a placeholder that is unknown, or empty here: {}", source, text), "");
    return std::nullopt;
  }

  void join_group(Node node, const std::string& source, const std::string& written) {
    if (const auto name = filled_in(node, source, written)) groups_[*name].push_back(node);
  }

  void bear(Node node, const std::string& source, const BoundRule& rule) {
    const auto text = filled_in(node, source, rule.text);
    if (text && is_rule(*text)) {
      bearers_[{*text, rule.optional}].push_back(node);
    } else if (text) {
      complain(node, fmt::format("{} is not a rule: {}", source, *text),
               "Write: upsert|delete before|after upserting|deleting GROUP");
    }
  }

  static bool is_rule(const std::string& text) {
    const std::vector<std::string> words = split(text, ' ');
    return words.size() == 4 && is_among(words[0], {"upsert", "delete"}) && is_among(words[1], {"before", "after"}) &&
           is_among(words[2], {"upserting", "deleting"}) && !words[3].empty();
  }

  void complain(Node node, const std::string& message, const std::string& hint) {
    const plan::Step& step = draft_.steps[node];
    (step.leaves() ? draft_.warnings : draft_.problems).push_back(step.object.problem(message, hint));
  }

  [[nodiscard]] Nodes those(Nodes nodes, bool leaving) const {
    std::erase_if(nodes, [&](Node node) { return draft_.steps[node].leaves() != leaving; });
    return nodes;
  }

  plan::Plan& draft_;
  const Config& config_;
  std::map<std::string, Nodes> groups_;
  std::map<std::pair<std::string, bool>, Nodes> bearers_;  // By the text of the rule, and whether it is optional.
};

}  // namespace

std::vector<graph::Rule> change_rules(plan::Plan& draft, const Config& config) {
  return Translator(draft, config).run();
}

}  // namespace davit::compat
