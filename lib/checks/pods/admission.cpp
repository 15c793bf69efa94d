// Whether admission will refuse a workload's pods. The server says so for the rules that stay as they are; the rules
// that the plan brings or changes are applied here.
#include <fmt/core.h>

#include "base/text.hpp"
#include "checks/pods/pods.hpp"
#include "kinds/webhooks.hpp"
#include "plan/new_pods.hpp"

namespace davit::checks {
namespace {

using Refuser = ApiError::Refuser;

// Which rules may be otherwise when the pods are made.
struct ChangedRules {
  bool security = false;
  bool limits = false;
  bool quotas = false;
};

// Without the name of the pod that was tried.
std::string words_of(const ApiError& refusal) {
  constexpr std::string_view lead = " is forbidden: ";
  const std::size_t found = refusal.message.find(lead);
  return found == std::string::npos ? refusal.message : refusal.message.substr(found + lead.size());
}

bool is_mutator_of(const Object& object, const Starting& starting) {
  return object.is(kinds::mutating_policy_binding) ||
         (object.is(kinds::mutating_webhooks) && kinds::may_mutate(object, starting.after, starting.step.resource));
}

bool brings_mutator(const Starting& starting, const Impact& impact) {
  const plan::RestOfStack& rest = impact.cluster.rest_of_stack;
  const auto is_new = [&](const Step& step) {
    return step.as_apply() != nullptr && is_mutator_of(step.object, starting);
  };
  const auto is_of_stack = [&](const auto& each) {
    return is_mutator_of(each.second.manifest, starting) && impact.cluster.get(each.first).object == nullptr;
  };
  return std::ranges::any_of(impact.plan.steps, is_new) ||
         (rest.objects && std::ranges::any_of(rest.objects->objects, is_of_stack));
}

// A webhook may select a Namespace by any label but those of Pod Security and of davit.
bool gets_other_labels(const NamespaceRules& rules) {
  if (!rules.may_change(kinds::name_space)) return false;
  const auto labels_of = [](const Object& name_space) {
    auto labels = text_map_at(name_space.body(), "metadata.labels");
    std::erase_if(labels, [](const auto& each) {
      return each.first.starts_with("pod-security.") || each.first.starts_with("davit/");
    });
    return labels;
  };
  const auto [before, after] = rules.name_space();
  return labels_of(before) != labels_of(after);
}

// Also if that cannot be seen.
bool has_mutator(const Starting& starting, const ClusterState& cluster) {
  return std::ranges::any_of(std::array{kinds::mutating_webhooks, kinds::mutating_policy_binding}, [&](KindName kind) {
    const plan::Listed listed = cluster.list(kind, "", true);
    return !listed.is_known ||
           std::ranges::any_of(listed.objects, [&](const Object& each) { return is_mutator_of(each, starting); });
  });
}

bool stands(Refuser refuser, const ChangedRules& changed) {
  switch (refuser) {
    case Refuser::pod_security: return !changed.security;
    case Refuser::limit_range:
    case Refuser::validation: return !changed.limits;
    case Refuser::quota_demand: return !changed.limits && !changed.quotas;
    default: return false;
  }
}

// Empty if the rules that are `due` admit the pod, or cannot be told for sure.
std::string refusal_by_rules(const Starting& starting, const NamespaceRules& rules, const ChangedRules& due) {
  const kinds::SecurityLevel level = due.security ? rules.security().second : kinds::SecurityLevel{};
  if (const std::vector<std::string> found = kinds::violations_of(level, starting.pod); !found.empty())
    return fmt::format("they violate the Pod Security level {}: {}", level.name, some_of(found, 8));
  if ((!due.limits && !due.quotas) || has(starting.pod.body(), "spec.resources")) return {};
  const NamespaceRules::Part ranges = rules.limit_ranges();
  const bool are_defaults_known = ranges.is_known && !ranges.loses_some && !ranges.changes_after(starting.step);
  if (!are_defaults_known) return {};
  // Of several, any may be the one that gives a default.
  if (due.limits && ranges.objects.size() == 1) {
    if (const std::vector<std::string> found = kinds::broken_limits(starting.pod, ranges.objects); !found.empty())
      return fmt::format("under {}, {}", ranges.objects.front().id().str(starting.step.id().ns), some_of(found, 4));
  }
  const NamespaceRules::Part quotas = rules.quotas();
  for (const Object& each : quotas.changes_after(starting.step) ? Objects{} : quotas.objects) {
    if (const std::vector<std::string> found = kinds::unspecified_for(each, starting.pod); !found.empty())
      return fmt::format("under {}, each container must specify {}", each.id().str(each.id().ns), join(found, ", "));
  }
  return {};
}

}  // namespace

void check_admission(const Starting& starting, const NamespaceRules& rules, const Impact& impact, Findings& findings) {
  const ClusterState& cluster = impact.cluster;
  const Object& manifest = starting.step.object;
  const ApiError& refusal = starting.refusal;
  const bool is_stand_in = plan::names_what_is_to_come(starting.pod, cluster);
  ChangedRules changed{.limits = rules.may_change(kinds::limit_range) && rules.limit_ranges().changes,
                       .quotas = rules.may_change(kinds::quota) && rules.quotas().changes};
  if (rules.may_change(kinds::name_space)) changed.security = rules.security().first != rules.security().second;
  // A quota may be for some PriorityClasses only, and the dry run has gone without its own.
  if (is_stand_in && has(starting.pod.body(), "spec.priorityClassName")) changed.quotas = true;

  if (refusal.refuser == Refuser::policy && !is_stand_in) {
    findings.warn(Code::pods_refused, manifest, "admission may refuse its pods: " + words_of(refusal),
                  "This was asked as you, and before the plan has run. Its controller may get another answer.");
  }
  const bool is_by_server = stands(refusal.refuser, changed);
  // A refusal that will not stand has hidden what comes after it.
  const bool hides_rest = stands(refusal.refuser, {});
  const std::string why =
      is_by_server ? words_of(refusal)
                   : refusal_by_rules(starting, rules, hides_rest ? ChangedRules{true, true, true} : changed);
  if (why.empty()) return;

  const bool has_met_mutators = (is_by_server || starting.is_admitted) && !gets_other_labels(rules);
  const bool may_be_mended = brings_mutator(starting, impact) || (!has_met_mutators && has_mutator(starting, cluster));
  // The cluster may exempt a RuntimeClass from Pod Security.
  const bool may_be_exempt = has(starting.pod.body(), "spec.runtimeClassName") && (is_stand_in || !is_by_server);
  if (may_be_mended || may_be_exempt) {
    findings.warn(Code::pods_refused, manifest, "admission may refuse its pods: " + why,
                  may_be_mended ? "A mutating webhook may yet mend that." : "");
  } else if (impact.plan.options.repeats_revision) {
    findings.warn(Code::pods_refused, manifest, "admission will refuse its pods: " + why);
  } else {
    findings.error(Code::pods_refused, manifest, "admission will refuse its pods: " + why);
  }
}

}  // namespace davit::checks
