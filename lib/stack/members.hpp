// Finds the apps of a run: those of the file, and those that the stack's records list although the file no longer does.
#pragma once

#include "stack/apps.hpp"

namespace davit::stack {

struct Membership {
  StackRecords records;
  Apps apps;
};

// Waits for a run of the stack that is under way.
Membership find_apps(const Stack& stack, const Options& options, const Connections& connections, const Listener& out);

// Once the apps' own records have been read: an app that is another stack's, is gone or cannot be read, and a target
// that has left the file.
plan::Findings check_members(const Stack& stack, const Options& options, const StackRecords& records, const Apps& apps);

// The releases of a helmfile that are not to be installed, and that Helm still has.
plan::Findings check_uninstalled(const Connections& connections);

}  // namespace davit::stack
