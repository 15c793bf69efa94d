// What an app remembers from one deploy to the next.
#pragma once

#include <map>
#include <set>

#include "object/id.hpp"

namespace davit::plan {

struct AccountSettings {
  std::map<std::string, std::string> annotations;
  bool outside = false;  // The account is not in the manifests, and is adopted for these annotations alone.

  bool operator==(const AccountSettings&) const = default;
};

// An app of a stack. Other apps are named "namespace/name".
struct Member {
  std::string target;
  std::set<std::string> needs;
  std::set<std::string> controllers;  // The apps that finalize its resources.
  bool is_of_helmfile = false;
  bool operator==(const Member&) const = default;
};
using Members = std::map<std::string, Member>;

struct Settings {
  std::map<ObjectId, AccountSettings> accounts;
  bool guard = false;
  std::map<std::string, std::string> record_labels;
  std::string kapp_label;               // "key=value", for an app that was kapp's.
  std::string order_rules;              // The bindings of the last deploy's Config, as JSON.
  std::string readiness_rules;          // Its readiness rules and wait rules, likewise.
  std::set<std::string> helm_releases;  // "namespace/name" of each that is only partly taken over.
  std::optional<std::size_t> history_max;
  // The hooks that only the stored manifests hold, each like "pre-delete Job/backup". None if the record does not say.
  std::optional<std::set<std::string>> stored_hooks;
  std::string hooks_ended;  // "pre-delete" or "post-delete", while a delete that got past these hooks is unfinished.
  std::string stack;        // "namespace/name" of the stack that has the app.
  Members members;          // Only in the record of a stack.

  bool operator==(const Settings&) const = default;
};

}  // namespace davit::plan
