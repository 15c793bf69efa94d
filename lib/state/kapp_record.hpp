// The ConfigMaps in which kapp records an app and its changes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "object/object.hpp"

namespace davit::state {

constexpr std::string_view kapp_record_label = "kapp.k14s.io/is-app";
constexpr std::string_view kapp_record_suffix = ".apps.k14s.io";
constexpr std::string_view app_group_label = "kapp.k14s.io/app-group";

struct KappChange {
  std::string name;
  std::string started;
  std::string finished;
  std::optional<bool> successful;  // None while it runs.
  std::string description;
  std::vector<std::string> namespaces;
};

struct KappApp {
  AppName name;
  Object record;
  std::string label;  // "key=value", on all its objects.
  std::map<std::string, std::string> record_labels;
  std::optional<std::vector<GroupKind>> kinds;  // None if any kind may be among them.
  KappChange last;
  std::string changes_selector;
};

// Nothing if the ConfigMap is not such a record. Throws if it is a damaged one.
std::optional<KappApp> kapp_app_in(const Object& record);
KappChange kapp_change_in(const Object& record);

}  // namespace davit::state
