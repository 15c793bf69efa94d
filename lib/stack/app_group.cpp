#include "stack/app_group.hpp"

#include <filesystem>

#include <fmt/core.h>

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

void run_group(const std::string& group, const Folders& folders, const GroupActions& actions) {
  check_app_name(group);
  for (const auto& [app, folder] : folders) {
    if (!actions.deploy(app, folder, fmt::format("{}={}", state::app_group_label, group))) return;
  }
  for (const status::AppSummary& each : actions.list()) {
    const bool has_left = each.record.label(state::app_group_label) == group && !folders.contains(each.name.name);
    if (has_left && !actions.remove(each.name.name)) return;
  }
}

}  // namespace davit::stack
