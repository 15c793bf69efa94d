// How one object is to be treated. It is plain data, which compat fills in from other tools' annotations and Config.
#pragma once

#include "health/rule.hpp"
#include "object/field_rules.hpp"
#include "plan/options.hpp"

namespace davit::plan {

enum class Manage : std::uint8_t {
  apply,
  annotate,  // The manifest is only a few annotations of an object that must exist.
  leave,     // It is not written.
  await,     // Nor is this, which someone else is to make.
};

enum class HookPhase : std::uint8_t { none, install, upgrade };

struct Hook {
  enum class When : std::uint8_t { never, before, after };

  When on_install = When::never;
  When on_upgrade = When::never;
  long long weight = 0;
  bool deleted_before = false;
  bool deleted_on_success = false;
  bool deleted_on_failure = false;

  [[nodiscard]] When when(HookPhase phase) const {
    if (phase == HookPhase::none) return When::never;
    return phase == HookPhase::install ? on_install : on_upgrade;
  }
};

// Puts the object's apply or delete before or after the applies or deletes of a group.
struct GroupRule {
  std::string text;       // As it was written; the reason of its edges.
  bool optional = false;  // It gives way to any other rule.
  bool of_delete = false;
  bool after = false;
  bool of_group_deletes = false;
  std::string group;

  auto operator<=>(const GroupRule&) const = default;
};

// What changes besides davit's marks when an object is left behind.
struct MetadataEdit {
  std::vector<std::string> removed_annotations;
  std::map<std::string, std::optional<std::string>> labels;  // None to remove one.
};

struct Policy {
  Manage manage = Manage::apply;
  bool filtered_out = false;  // Any change to it is left out of the plan.
  UpdateStrategy update = UpdateStrategy::update;
  FieldRules fields;
  std::vector<FieldPath> ignored_drift;  // Like `fields.ignored`, while the manifest is unchanged.

  bool awaited = true;  // Otherwise only where order needs it.
  bool examines_pods = true;
  health::Rule health;

  std::optional<Hook> hook;
  long long wave = 0;
  std::vector<std::string> groups;
  std::vector<GroupRule> group_rules;

  std::string keep_reason;  // If set, it is orphaned instead of deleted.
  MetadataEdit on_orphan;

  [[nodiscard]] bool is_written() const { return manage == Manage::apply || manage == Manage::annotate; }
  [[nodiscard]] bool is_hook_of(HookPhase phase) const { return hook && hook->when(phase) != Hook::When::never; }
};

}  // namespace davit::plan
