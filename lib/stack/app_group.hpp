// kapp's app groups: each folder of a folder is an app, which a label on its record ties to the group.
#pragma once

#include "status/list_apps.hpp"

namespace davit::stack {

// The folder of each app, by its name. Throws if there is none, unless `allow_empty`.
using Folders = std::map<std::string, std::string>;
Folders folders_of(const std::string& group, const std::string& directory, bool allow_empty);

// Each returns whether to go on.
struct GroupActions {
  std::function<bool(const std::string& app, const std::string& folder, const std::string& label)> deploy;
  std::function<std::vector<status::AppSummary>()> list;
  std::function<bool(const std::string& app)> remove;
};

// Deploys the folders one after another, then deletes the group's other apps.
void run_group(const std::string& group, const Folders& folders, const GroupActions& actions);

}  // namespace davit::stack
