#include "object/id.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace davit {
namespace {

bool is_dns_word(std::string_view name) {
  return !name.empty() && name.front() != '-' && name.back() != '-' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

}  // namespace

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

bool is_dns_label(std::string_view name) { return name.size() <= 63 && is_dns_word(name); }

bool is_dns_subdomain(std::string_view name) {
  return name.size() <= 253 && std::ranges::all_of(split(name, '.'), is_dns_word);
}

std::optional<AppName> app_named(std::string_view text) {
  const std::vector<std::string> parts = split(text, '/');
  const AppName app{parts.front(), parts.back()};
  return parts.size() == 2 && is_dns_label(app.ns) && is_path_segment(app.name) && app.has_record() ? std::optional(app)
                                                                                                    : std::nullopt;
}

void check_app_name(const std::string& name) {
  // A ConfigMap's name has 253 characters, and the record's begins with "davit.".
  constexpr std::size_t longest = 247;
  if (name.size() > longest)
    throw Error(fmt::format("the name of an app can have {} characters; this one has {}", longest, name.size()));
  if (!is_dns_subdomain(name)) {
    throw Error("\"" + name + "\" cannot be the name of an app",
                "Use lower-case letters, digits, dashes and dots; begin and end each part with a letter or digit.");
  }
}

bool is_label_value(std::string_view text) {
  const auto is_alphanumeric = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; };
  return text.empty() ||
         (text.size() <= 63 && is_alphanumeric(text.front()) && is_alphanumeric(text.back()) &&
          std::ranges::all_of(text, [&](char c) { return is_alphanumeric(c) || contains("-_.", {&c, 1}); }));
}

bool is_label_key(std::string_view text) {
  const std::vector<std::string> parts = split(text, '/');
  const bool has_sound_prefix = parts.size() == 2 && is_dns_subdomain(parts[0]);
  return (parts.size() == 1 || has_sound_prefix) && !parts.back().empty() && is_label_value(parts.back());
}

}  // namespace davit
