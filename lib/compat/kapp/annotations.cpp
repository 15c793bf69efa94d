#include "compat/kapp/annotations.hpp"

#include <fmt/core.h>

namespace davit::compat {
namespace {

std::string kapp_key(std::string_view name) { return fmt::format("kapp.k14s.io/{}", name); }

}  // namespace

const std::string* kapp_annotation(const Object& object, std::string_view name) {
  const Json& annotations = object.annotations();
  if (annotations.empty()) return nullptr;
  const auto found = annotations.find(kapp_key(name));
  return found == annotations.end() ? nullptr : &text_of(*found);
}

std::map<std::string, std::string> kapp_annotations(const Object& object, std::string_view name) {
  std::map<std::string, std::string> found;
  for_each_member(object.annotations(), "", [&](const std::string& key, const Json& value) {
    if (key.starts_with("kapp.") && (key == kapp_key(name) || key.starts_with(kapp_key(name) + "."))) {
      found[key] = text_of(value);
    }
  });
  return found;
}

}  // namespace davit::compat
