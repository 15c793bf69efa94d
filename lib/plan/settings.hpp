// What an app remembers from one deploy to the next.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "object/id.hpp"

namespace davit::plan {

struct AccountSettings {
  std::map<std::string, std::string> annotations;
  bool outside = false;  // The account is not in the manifests, and is adopted for these annotations alone.

  bool operator==(const AccountSettings&) const = default;
};

struct Settings {
  std::map<ObjectId, AccountSettings> accounts;
  bool guard = false;
  std::map<std::string, std::string> record_labels;
  std::string kapp_label;               // "key=value", for an app that was kapp's.
  std::string order_rules;              // The bindings of the last deploy's Config, as JSON.
  std::string readiness_rules;          // Its readiness rules and wait rules, likewise.
  std::set<std::string> helm_releases;  // "namespace/name" of each that is only partly taken over.
  std::optional<std::size_t> history_max;

  bool operator==(const Settings&) const = default;
};

}  // namespace davit::plan
