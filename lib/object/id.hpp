// The identity of an object and of an app. Neither has an API version: one object is served under several.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace davit {

// A kind that the code knows by name; see kinds/names.hpp.
struct KindName {
  std::string_view group;
  std::string_view kind;
};

struct GroupKind {
  std::string group;  // Empty for the core group.
  std::string kind;

  auto operator<=>(const GroupKind&) const = default;
};

struct ObjectId {
  std::string group;
  std::string kind;
  std::string ns;  // Empty for a cluster-scoped object.
  std::string name;

  auto operator<=>(const ObjectId&) const = default;

  [[nodiscard]] bool is(KindName other) const { return kind == other.kind && group == other.group; }
  [[nodiscard]] GroupKind group_kind() const { return {group, kind}; }

  // "Deployment/web", or "Deployment/web in shop" when it lives elsewhere than in `usual_ns`.
  [[nodiscard]] std::string str(std::string_view usual_ns = {}) const;
};

ObjectId make_id(KindName kind, std::string_view ns, std::string_view name);

// The parts of "apps/v1" and of "v1".
std::string group_of(std::string_view api_version);
std::string version_of(std::string_view api_version);

// davit's own documents and kapp's Config are never sent anywhere.
inline bool needs_name(std::string_view api_version) {
  return !api_version.starts_with("davit/") && !api_version.starts_with("kapp.k14s.io/");
}

// Whether a name can stand as one segment of a request's path.
bool is_path_segment(std::string_view name);
bool is_dns_label(std::string_view name);
bool is_dns_subdomain(std::string_view name);
bool is_label_key(std::string_view text);
bool is_label_value(std::string_view text);

struct AppName {
  std::string ns;  // Where the app's record is.
  std::string name;

  [[nodiscard]] std::string str() const { return ns + "/" + name; }
  // An app may be just a label selector, written "label:SELECTOR". Empty for any other.
  [[nodiscard]] std::string selector() const {
    return name.starts_with("label:") ? name.substr(name.find(':') + 1) : "";
  }
  [[nodiscard]] bool has_record() const { return !name.empty() && !name.starts_with("label:"); }
};

// From "namespace/name". Nothing if that cannot be an app with a record.
std::optional<AppName> app_named(std::string_view text);

// Throws if no app can be called that.
void check_app_name(const std::string& name);

}  // namespace davit
