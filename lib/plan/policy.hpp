// How one object is to be treated. It is plain data, which compat fills in from other tools' annotations and Config.
#pragma once

#include "health/rule.hpp"
#include "object/field_rules.hpp"
#include "plan/options.hpp"

namespace davit::plan {

enum class Manage : std::uint8_t {
  apply,
  annotate,  // The manifest is only a few annotations of an object that must exist.
  create,    // It is made if it is missing, but gets no marks and is never the app's.
  leave,     // It is not written.
  await,     // Nor is this, which someone else is to make.
};

struct Hook {
  enum class When : std::uint8_t { before, during, after };
  using Event = std::pair<HookPhase, When>;

  std::set<Event> events;  // Once a hook is chosen to run, only the one for which it does.
  long long weight = 0;
  bool deleted_before = false;
  bool deleted_on_success = false;
  bool deleted_on_failure = false;
  // Helm runs an event's hooks one at a time, and deletes them when it is over. Argo CD runs those of one weight
  // together, and deletes them when the whole run is.
  bool is_of_argo = false;
  bool asks_to_stay = false;  // When its app is deleted.
  std::string digest;         // Of all the documents that define it, if there are several.

  [[nodiscard]] bool has(HookPhase phase) const { return std::ranges::count(events, phase, &Event::first) > 0; }
  [[nodiscard]] bool is_of_deploys() const { return has(HookPhase::install) || has(HookPhase::upgrade); }
  [[nodiscard]] When when() const { return events.begin()->second; }
};

// Puts the object's apply or delete before or after the applies or deletes of a group.
struct GroupRule {
  std::string text;       // As it was written; the reason of its edges.
  bool optional = false;  // The rule gives way to any other rule.
  bool of_delete = false;
  bool after = false;
  bool of_group_deletes = false;
  std::string group;

  auto operator<=>(const GroupRule&) const = default;
};

// What changes besides davit's marks when an object is left behind.
struct MetadataEdit {
  std::vector<std::string> removed_annotations;
  std::map<std::string, std::string> annotations;
  std::map<std::string, std::optional<std::string>> labels;  // None to remove one.
};

struct Policy {
  Manage manage = Manage::apply;
  bool filtered_out = false;  // Any change to it is left out of the plan.
  bool is_shared = false;     // If it is someone else's, that is no error: it is left as it is.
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

  [[nodiscard]] bool is_written() const { return manage != Manage::leave && manage != Manage::await; }
  [[nodiscard]] bool is_hook_of(HookPhase phase) const { return hook && hook->has(phase); }
};

}  // namespace davit::plan
