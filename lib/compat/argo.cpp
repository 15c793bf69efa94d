// Argo CD's hooks and sync waves.
#include <fmt/core.h>

#include "base/text.hpp"
#include "compat/policy_readers.hpp"

namespace davit::compat {
namespace {

using plan::HookPhase;
using When = plan::Hook::When;

constexpr std::string_view argo_hook_annotation = "argocd.argoproj.io/hook";

// A sync is an install or an upgrade.
constexpr std::tuple<std::string_view, HookPhase, When> argo_events[] = {
    {"presync", HookPhase::install, When::before},      {"presync", HookPhase::upgrade, When::before},
    {"sync", HookPhase::install, When::during},         {"sync", HookPhase::upgrade, When::during},
    {"postsync", HookPhase::install, When::after},      {"postsync", HookPhase::upgrade, When::after},
    {"predelete", HookPhase::delete_app, When::before}, {"postdelete", HookPhase::delete_app, When::after},
    {"syncfail", HookPhase::failure, When::before},
};

}  // namespace

bool is_skipped_by_argo(const Object& object) {
  return is_among("skip", listed_words(object.annotation(argo_hook_annotation)));
}

std::optional<plan::Hook> argo_hook_in(const Object& object) {
  const std::vector<std::string> events = listed_words(object.annotation(argo_hook_annotation));
  if (events.empty()) return std::nullopt;
  // Argo CD also reads Helm's weight and delete policy.
  const std::string policies = object.annotation("argocd.argoproj.io/hook-delete-policy") + "," +
                               replace_all(object.annotation("helm.sh/hook-delete-policy"), "-", "");
  const std::vector<std::string> deletes = listed_words(policies);
  const auto number_in = [&](const char* key) {
    return parse_integer(trim(replace_all(object.annotation(key), "+", "")));
  };
  const std::vector<std::string> options = listed_words(object.annotation("argocd.argoproj.io/sync-options"));
  plan::Hook hook{
      .weight = number_in("argocd.argoproj.io/sync-wave").value_or(number_in("helm.sh/hook-weight").value_or(0)),
      .deleted_before = policies == "," || is_among("beforehookcreation", deletes),
      .deleted_on_success = is_among("hooksucceeded", deletes),
      .deleted_on_failure = is_among("hookfailed", deletes),
      .is_of_argo = true,
      .asks_to_stay = is_among("delete=false", options) || is_among("delete=confirm", options)};
  for (const auto& [name, phase, when] : argo_events) {
    if (is_among(name, events) && !is_skipped_by_argo(object)) hook.events.emplace(phase, when);
  }
  return hook;
}

void read_sync_wave(plan::Policy& policy, const Object& object, const Context& context) {
  constexpr std::string_view annotation = "argocd.argoproj.io/sync-wave";
  const std::string_view text = trim(object.annotation(annotation));
  const auto wave = text.empty() ? 0 : parse_integer(text.substr(text.starts_with('+') ? 1 : 0));
  if (!wave && !context.leaving) context.complain(object, fmt::format("{} must be a whole number", annotation));
  policy.wave = wave.value_or(0);
}

}  // namespace davit::compat
