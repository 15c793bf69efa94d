#include "plan/options.hpp"

#include <array>

namespace davit::plan {

std::string_view name_of(UpdateStrategy strategy) {
  constexpr std::array names{"", "fallback-on-replace", "always-replace", "skip"};
  return names.at(static_cast<std::size_t>(strategy));
}

std::optional<UpdateStrategy> update_strategy_named(std::string_view name) {
  for (const UpdateStrategy each :
       {UpdateStrategy::update, UpdateStrategy::replace_if_immutable, UpdateStrategy::replace, UpdateStrategy::skip}) {
    if (name_of(each) == name) return each;
  }
  return std::nullopt;
}

}  // namespace davit::plan
