#include "compat/helm/hooks.hpp"

#include "base/text.hpp"
#include "plan/hooks.hpp"

namespace davit::compat {

std::optional<plan::Hook> helm_hook_in(const Object& object) {
  using plan::HookPhase;
  using When = plan::Hook::When;
  const std::string& annotation = object.annotation("helm.sh/hook");
  // crd-install is of Helm 2, and asks only for the order that a CRD has anyway.
  if (is_among(annotation, {"", "crd-install"})) return std::nullopt;
  const std::vector<std::string> events = listed_words(annotation);
  const std::vector<std::string> deletes = listed_words(object.annotation("helm.sh/hook-delete-policy"));
  plan::Hook hook{.weight = parse_integer(trim(object.annotation("helm.sh/hook-weight"))).value_or(0),
                  .deleted_before = deletes.empty() || is_among("before-hook-creation", deletes),
                  .deleted_on_success = is_among("hook-succeeded", deletes),
                  .deleted_on_failure = is_among("hook-failed", deletes),
                  .asks_to_stay = lower(trim(object.annotation("helm.sh/resource-policy"))) == "keep"};
  for (const HookPhase phase : {HookPhase::install, HookPhase::upgrade, HookPhase::rollback, HookPhase::delete_app}) {
    for (const When when : {When::before, When::after}) {
      if (is_among(plan::name_of({phase, when}), events)) hook.events.emplace(phase, when);
    }
  }
  if (is_among("test", events) || is_among("test-success", events)) hook.events.emplace(HookPhase::test, When::before);
  return hook;
}

}  // namespace davit::compat
