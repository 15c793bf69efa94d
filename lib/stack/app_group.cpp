#include "stack/app_group.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "status/list_apps.hpp"

namespace davit::stack {

Folders folders_of(const std::string& group, const std::string& directory, bool allow_empty) {
  namespace fs = std::filesystem;
  check_app_name(group);
  Folders folders;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (std::error_code ignored; name.starts_with('.') || !entry->is_directory(ignored)) continue;
    check_app_name(folders.emplace(fmt::format("{}-{}", group, name), entry->path().string()).first->first);
  }
  if (error) throw Error("cannot read it: " + error.message(), "", {directory});
  if (folders.empty() && !allow_empty) {
    throw Error("it holds no folder", "To remove the group, use davit app-group delete.", {directory});
  }
  return folders;
}

Stack stack_of_group(kube::Client& client, const std::string& group, const Folders& folders, const std::string& ns,
                     Options& options, Diagnostics& warnings) {
  check_app_name(group);
  Entries entries;
  for (const auto& [app, folder] : folders)
    entries.push_back({.app = {"", app}, .keys = Json::object(), .inputs = {.files = {folder}}});
  Stack stack{group, {{.ns = ns, .entries = known(std::move(entries))}}};
  std::vector<std::string>& members = options.group.emplace();
  for (const status::AppSummary& each : status::list_apps(client, ns, warnings)) {
    if (each.record.label(state::app_group_label) == group) members.insert(members.begin(), each.name.name);
  }
  return stack;
}

}  // namespace davit::stack
