// The ConfigMaps in which kapp records an app and its changes.
#pragma once

#include "kube/client.hpp"

namespace davit::state {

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

std::optional<KappApp> find_kapp_app(kube::Client& client, const AppName& app);

// An empty `ns` stands for all.
std::vector<KappApp> list_kapp_apps(kube::Client& client, const std::string& ns, Diagnostics& warnings);

// Newest first.
std::vector<KappChange> list_kapp_changes(kube::Client& client, const KappApp& app);

}  // namespace davit::state
