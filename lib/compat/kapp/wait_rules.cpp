// kapp's wait rules and wait annotations.
#include <fmt/core.h>

#include "base/text.hpp"
#include "compat/kapp/annotations.hpp"
#include "compat/policy_readers.hpp"
#include "kinds/names.hpp"

namespace davit::compat {

void read_wait_rules(plan::Policy& policy, const Object& object, const Context& context) {
  policy.awaited = context.options.wait && kapp_annotation(object, "disable-wait") == nullptr &&
                   !(context.options.kapp.ignore_failing_apis && object.is(kinds::api_service));
  policy.examines_pods = kapp_annotation(object, "disable-associated-resources-wait") == nullptr;
  if (context.leaving) return;

  constexpr std::string_view minimum = "apps-v1-deployment-wait-minimum-replicas-available";
  if (const std::string* text = object.is(kinds::deployment) ? kapp_annotation(object, minimum) : nullptr) {
    const bool percent = text->ends_with('%');
    const long long amount = parse_integer(text->substr(0, text->size() - (percent ? 1 : 0))).value_or(-1);
    if (amount < 0) context.complain(object, fmt::format("kapp.k14s.io/{} must be a number or a percentage", minimum));
    policy.health.otherwise = health::MinimumReplicas{amount, percent};
  }
  if (const auto rules = matching(context.config.waits, object); !rules.empty())
    policy.health.otherwise = rules.front();
}

}  // namespace davit::compat
