// The labels and annotations by which other tools are told not to delete an object, not to write it, or to replace it.
#include <fmt/core.h>

#include "base/text.hpp"
#include "compat/kapp/annotations.hpp"
#include "compat/policies.hpp"
#include "compat/policy_readers.hpp"
#include "kinds/names.hpp"
#include "object/marks.hpp"

namespace davit::compat {
namespace {

struct Mark {
  std::string_view key;
  std::string_view word;
  std::optional<plan::Goal> only_for;  // Argo CD tells pruning from deleting the app.
};

constexpr Mark keep_marks[] = {
    {"argocd.argoproj.io/sync-options", "Prune=false", plan::Goal::deploy},
    {"argocd.argoproj.io/sync-options", "Delete=false", plan::Goal::delete_app},
    {"cli-utils.sigs.k8s.io/on-remove", "keep"},
    {"client.lifecycle.config.k8s.io/deletion", "detach"},
    {"config.kubernetes.io/local-config", "true"},
    {"fluxcd.controlplane.io/prune", "disabled"},
    {"helm.sh/resource-policy", "keep"},
    {"kapp.k14s.io/delete-strategy", "orphan"},
    {"kustomize.toolkit.fluxcd.io/prune", "disabled"},
    {"kustomize.toolkit.fluxcd.io/reconcile", "disabled"},
    {"kustomize.toolkit.fluxcd.io/ssa", "Ignore"},
};

// These keep an object until it has the annotation by which Argo CD is given the word.
constexpr Mark confirm_marks[] = {
    {"argocd.argoproj.io/sync-options", "Prune=confirm", plan::Goal::deploy},
    {"argocd.argoproj.io/sync-options", "Delete=confirm", plan::Goal::delete_app},
};
constexpr std::string_view approval_annotation = "argocd.argoproj.io/deletion-approved";

// Flux also reads its marks from labels.
bool has_mark(const Object& object, const Mark& mark) {
  const auto lists_it = [&](const std::string& text) {
    return !text.empty() && is_among(lower(mark.word), listed_words(text));
  };
  return lists_it(object.annotation(mark.key)) ||
         (mark.key.starts_with("kustomize.toolkit") && lists_it(object.label(mark.key)));
}

// Such a mark is often put on all of an app's objects, so it replaces none that holds data.
plan::UpdateStrategy strategy_by_force_marks(const Object& object) {
  if (object.is(kinds::claim) || object.is(kinds::volume)) return plan::UpdateStrategy::update;
  if (has_mark(object, {"argocd.argoproj.io/sync-options", "Force=true"})) {
    return has_mark(object, {"argocd.argoproj.io/sync-options", "Replace=true"})
               ? plan::UpdateStrategy::replace
               : plan::UpdateStrategy::replace_if_immutable;
  }
  const bool is_forced = has_mark(object, {"kustomize.toolkit.fluxcd.io/force", "enabled"}) ||
                         has_mark(object, {"fluxcd.controlplane.io/force", "enabled"});
  return is_forced ? plan::UpdateStrategy::replace_if_immutable : plan::UpdateStrategy::update;
}

}  // namespace

bool asks_to_be_replaced(const Object& manifest) {
  const std::string* named = kapp_annotation(manifest, "update-strategy");
  return named != nullptr && !named->empty() ? named->ends_with("replace")
                                             : strategy_by_force_marks(manifest) != plan::UpdateStrategy::update;
}

bool is_local_config(const Object& manifest) {
  return has_mark(manifest, {"config.kubernetes.io/local-config", "true"});
}

void read_keep_marks(plan::Policy& policy, const Object& object, const Context& context) {
  if (!context.leaving) {
    policy.is_shared = object.annotations().contains(chart_crd_annotation);
    if (policy.update == plan::UpdateStrategy::update) policy.update = strategy_by_force_marks(object);
    if (has_mark(object, {"kustomize.toolkit.fluxcd.io/ssa", "IfNotPresent"}))
      policy.update = plan::UpdateStrategy::skip;
    if (has_mark(object, {"kustomize.toolkit.fluxcd.io/ssa", "Ignore"})) policy.manage = plan::Manage::leave;
    return;
  }
  if (object.annotations().contains(chart_crd_annotation)) policy.keep_reason = "it is from a chart's crds folder";
  const plan::Goal goal = context.options.goal == plan::Goal::deploy ? plan::Goal::deploy : plan::Goal::delete_app;
  for (const Mark& mark : keep_marks) {
    if (mark.only_for.value_or(goal) == goal && has_mark(object, mark))
      policy.keep_reason = fmt::format("{}: {}", mark.key, mark.word);
  }
  if (!policy.keep_reason.empty() || !object.annotation(approval_annotation).empty() ||
      context.options.goal == plan::Goal::run_hooks)
    return;
  for (const Mark& mark : confirm_marks) {
    if (mark.only_for != goal || !has_mark(object, mark)) continue;
    policy.keep_reason = fmt::format("{}: {}", mark.key, mark.word);
    context.findings.warn(
        plan::Code::unconfirmed, object, fmt::format("it is marked {}, so it is released and not deleted", mark.word),
        fmt::format("Delete it with kubectl afterwards, or first annotate it with {}=true.", approval_annotation));
  }
}

}  // namespace davit::compat
