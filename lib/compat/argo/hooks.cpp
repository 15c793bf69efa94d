#include "compat/argo/hooks.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace davit::compat {

void read_argo_hooks(plan::DesiredState& want) {
  using When = plan::Hook::When;
  constexpr std::string_view hook_annotation = "argocd.argoproj.io/hook";
  std::vector<std::string> skipped;
  for (plan::Desired& each : want.objects) {
    const Object& manifest = each.manifest;
    const std::vector<std::string> moments = listed_words(manifest.annotation(hook_annotation));
    if (moments.empty() || each.policy.hook || is_among("sync", moments)) continue;
    if (!is_among("presync", moments) && !is_among("postsync", moments)) {
      each.policy.manage = plan::Manage::leave;
      skipped.push_back(
          fmt::format("{} ({})", manifest.id().str(manifest.id().ns), manifest.annotation(hook_annotation)));
      continue;
    }
    const When when = is_among("presync", moments) ? When::before : When::after;
    const std::vector<std::string> deletes = listed_words(manifest.annotation("argocd.argoproj.io/hook-delete-policy"));
    each.policy.hook = {.on_install = when,
                        .on_upgrade = when,
                        .weight = parse_integer(trim(manifest.annotation("argocd.argoproj.io/sync-wave"))).value_or(0),
                        .deleted_before = deletes.empty() || is_among("beforehookcreation", deletes),
                        .deleted_on_success = is_among("hooksucceeded", deletes),
                        .deleted_on_failure = is_among("hookfailed", deletes)};
  }
  if (skipped.empty()) return;
  want.findings.warn(plan::Code::no_effect,
                     {"of Argo CD's hooks, only PreSync, Sync and PostSync run; skipped: " + some_of(skipped, 10)});
}

}  // namespace davit::compat
