// What an app remembers from one deploy to the next, and the manifests that follow from it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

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
  std::set<std::string> helm_releases;  // "namespace/name" of each that is only partly taken over.

  bool operator==(const Settings&) const = default;
};

// One --sa-annotation.
struct AnnotationEdit {
  std::string ns;  // May be empty.
  std::string account;
  std::string key;
  std::optional<std::string> value;  // None to remove it.
};

// [NS/]NAME:KEY=VALUE or [NS/]NAME:KEY-. Throws if it is neither.
AnnotationEdit parse_annotation_edit(std::string_view text);

struct DesiredState;

// Applies the options' edits to what was remembered, and the result to the manifests.
void apply_settings(DesiredState& want, const Settings& remembered);

}  // namespace davit::plan
