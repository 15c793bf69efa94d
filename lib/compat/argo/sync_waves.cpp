// Argo CD's sync waves.
#include <fmt/core.h>

#include "base/text.hpp"
#include "compat/policy_readers.hpp"

namespace davit::compat {

void read_sync_wave(plan::Policy& policy, const Object& object, const Context& context) {
  constexpr std::string_view annotation = "argocd.argoproj.io/sync-wave";
  const std::string_view text = trim(object.annotation(annotation));
  const auto wave = text.empty() ? 0 : parse_integer(text.substr(text.starts_with('+') ? 1 : 0));
  if (!wave && !context.leaving) context.complain(object, fmt::format("{} must be a whole number", annotation));
  policy.wave = wave.value_or(0);
}

}  // namespace davit::compat
