#include "plan/options.hpp"

#include <array>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"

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

AnnotationEdit parse_annotation_edit(std::string_view text) {
  const std::size_t colon = text.find(':');
  const std::size_t equals = text.find('=');
  const std::vector<std::string> account = split(text.substr(0, colon), '/');
  AnnotationEdit edit{.ns = account.size() == 2 ? account[0] : "", .account = account.back()};
  if (colon < equals && (equals != std::string_view::npos || text.ends_with('-'))) {
    edit.key = text.substr(colon + 1, std::min(equals, text.size() - 1) - colon - 1);
    if (equals != std::string_view::npos) edit.value = text.substr(equals + 1);
  }
  if (edit.key.empty() || account.size() > 2 || !is_path_segment(edit.account) ||
      (account.size() == 2 && !is_dns_label(edit.ns))) {
    throw Error(fmt::format("--sa-annotation: cannot read \"{}\"", text),
                "Write [NAMESPACE/]NAME:KEY=VALUE, or [NAMESPACE/]NAME:KEY- to remove it.");
  }
  if (edit.key.starts_with("davit/")) throw Error("--sa-annotation: annotations under davit/ are davit's own");
  return edit;
}

}  // namespace davit::plan
