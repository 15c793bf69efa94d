// Decides what of earlier manifests would let a stuck resource finish, and what of that reaches beyond a namespace.
#pragma once

#include "diagnosis/access.hpp"
#include "diagnosis/chain.hpp"

namespace davit::diagnosis {

// The stored revisions of an app, or files.
struct History {
  AppName app;                // Without a name for files.
  Objects manifests;          // The newest of each object.
  std::set<ObjectId> wanted;  // The app is still to have these.
};

// What one history brings back.
struct Restoration {
  AppName app;
  std::set<ObjectId> lasting;            // As the app's own.
  std::map<ObjectId, Object> temporary;  // Until the resources are gone.
  std::set<std::string> beyond;          // How it reaches beyond the namespace of `app`.

  [[nodiscard]] bool empty() const { return lasting.empty() && temporary.empty(); }
};

// The apps that may have had what the cause lacks, by the marks on the objects around it.
std::vector<AppName> apps_around(const Cause& cause, Access& access);

// Empty if the history has nothing that would help.
Restoration restoration_for(const Cause& cause, const History& history, Access& access);

// Both restorations are of one history.
void merge(Restoration& all, Restoration more);

}  // namespace davit::diagnosis
