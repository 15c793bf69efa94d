// kapp's app groups: each folder of a folder is an app, which a label on its record ties to the group.
#pragma once

#include "stack/apps.hpp"

namespace davit::stack {

// The folder of each app, by its name. Throws if there is none, unless `allow_empty`.
using Folders = std::map<std::string, std::string>;
Folders folders_of(const std::string& group, const std::string& directory, bool allow_empty);

// The group as a stack in the namespace `ns`. Fills in `options.group`.
Stack stack_of_group(kube::Client& client, const std::string& group, const Folders& folders, const std::string& ns,
                     Options& options, Diagnostics& warnings);

}  // namespace davit::stack
