#include "object/id.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace davit {

std::string ObjectId::str(std::string_view usual_ns) const {
  return kind + "/" + name + (ns.empty() || ns == usual_ns ? "" : " in " + ns);
}

ObjectId make_id(KindName kind, std::string_view ns, std::string_view name) {
  return {std::string(kind.group), std::string(kind.kind), std::string(ns), std::string(name)};
}

std::string group_of(std::string_view api_version) {
  const std::size_t slash = api_version.find('/');
  return std::string(slash == std::string_view::npos ? "" : api_version.substr(0, slash));
}

std::string version_of(std::string_view api_version) {
  return std::string(api_version.substr(api_version.find('/') + 1));
}

bool is_path_segment(std::string_view name) {
  return !name.empty() && name != "." && name != ".." && name.find_first_of("/%") == std::string_view::npos;
}

bool is_dns_label(std::string_view name) {
  return !name.empty() && name.size() <= 63 && name.front() != '-' && name.back() != '-' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

void check_app_name(const std::string& name) {
  constexpr std::size_t longest = 200;
  if (name.size() > longest || !std::ranges::all_of(split(name, '.'), is_dns_label)) {
    throw Error("\"" + name + "\" cannot be the name of an app", "Use lower-case letters, digits, dashes and dots.");
  }
}

}  // namespace davit
