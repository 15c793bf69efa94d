#include "compat/helm/hooks.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace davit::compat {
namespace {

constexpr std::string_view hook_annotation = "helm.sh/hook";

// One that is both runs once, before.
plan::Hook::When when_in(const std::vector<std::string>& events, const std::string& phase) {
  if (is_among("pre-" + phase, events)) return plan::Hook::When::before;
  return is_among("post-" + phase, events) ? plan::Hook::When::after : plan::Hook::When::never;
}

}  // namespace

std::optional<plan::Hook> hook_in(const Object& object) {
  // crd-install is of Helm 2, and asks only for the order that a CRD has anyway.
  if (is_among(object.annotation(hook_annotation), {"", "crd-install"})) return std::nullopt;
  const std::vector<std::string> events = listed_words(object.annotation(hook_annotation));
  const std::vector<std::string> deletes = listed_words(object.annotation("helm.sh/hook-delete-policy"));
  return plan::Hook{.on_install = when_in(events, "install"),
                    .on_upgrade = when_in(events, "upgrade"),
                    .weight = parse_integer(trim(object.annotation("helm.sh/hook-weight"))).value_or(0),
                    .deleted_before = deletes.empty() || is_among("before-hook-creation", deletes),
                    .deleted_on_success = is_among("hook-succeeded", deletes),
                    .deleted_on_failure = is_among("hook-failed", deletes)};
}

void drop_other_hooks(Objects& documents, plan::Findings& findings) {
  std::vector<std::string> names;
  std::erase_if(documents, [&](const Object& each) {
    const auto hook = hook_in(each);
    if (!hook || hook->on_install != plan::Hook::When::never || hook->on_upgrade != plan::Hook::When::never)
      return false;
    names.push_back(fmt::format("{} ({})", each.id().str(each.id().ns), each.annotation(hook_annotation)));
    return true;
  });
  if (!names.empty())
    findings.warn(plan::Code::no_effect, {"only install and upgrade hooks run; skipped: " + some_of(names, 10)});
}

}  // namespace davit::compat
