// An object that a run deals with. A draft and a plan each add to it what is to be done.
#pragma once

#include <array>

#include "object/field_takeover.hpp"
#include "object/marks.hpp"
#include "plan/cluster_state.hpp"
#include "plan/policy.hpp"
#include "plan/substeps.hpp"

namespace davit::plan {

// What is done to it, in the user's words.
enum class Action : std::uint8_t {
  create,
  update,
  replace,  // Delete and create, because the server refuses the change in place.
  adopt,
  take_over,
  remove,
  orphan,
  unknown,  // In a preview, an object that the user may not read.
  await,    // Someone else is to make it.
  skip,     // It is left as it is, whatever the manifest says.
  keep,
};

inline constexpr std::array all_actions{Action::create,    Action::update, Action::replace, Action::adopt,
                                        Action::take_over, Action::remove, Action::orphan,  Action::await,
                                        Action::unknown,   Action::skip,   Action::keep};

std::string_view name_of(Action action, bool done = false);

// What the server has said about a write.
enum class Validation : std::uint8_t {
  not_needed,
  passed,
  partial,        // By validation in another namespace, or by its CRD's schema; not by admission.
  deferred,       // It cannot be judged until earlier steps are done.
  not_permitted,  // The user may not dry-run it, so it was compared locally.
};

struct PlannedObject {
  Object object;  // The manifest; for one that leaves the app, the live object.
  ApiResource resource;
  std::optional<Object> live;  // For a create: a namesake that is being deleted, and has to go first.
  Policy policy;
  Marks marks;
  std::optional<PreviousOwner> previous_owner;
  FieldTakeover takeover;
  std::vector<std::string> hand_edits;  // Paths of fields that someone added with kubectl, and that stay.
  bool autoscaled = false;
  bool manifest_changed = false;  // Since davit last applied it, as far as the marks and the inventory tell.
  bool fields_lost = false;       // The app's own object, but its managedFields no longer say which fields davit set.
  std::string rules_digest;       // Of the rules under which it is compared; empty without any.
  bool is_later_run = false;      // A hook that an earlier step of the same plan runs too.
  bool goes_with_app = false;     // A hook of a delete, which is itself deleted once the hooks have ended.
  Upgrade upgrade;

  [[nodiscard]] const ObjectId& id() const { return object.id(); }
  [[nodiscard]] bool is_other_tools_record() const { return previous_owner && previous_owner->is_record; }

  // Whether --revert-edits would remove what that manager added.
  [[nodiscard]] bool is_hand_edit_by(const std::string& manager) const {
    return !hand_edits.empty() && manager.starts_with("kubectl");
  }
  [[nodiscard]] bool is_marked(const Object& existing) const {
    const Marks found = marks_of(existing);
    return found.present() && found.app_id == marks.app_id && found.adopted == marks.adopted;
  }
  [[nodiscard]] health::Readiness readiness_of(const Object& existing) const {
    return readiness_by(policy.health, existing);
  }

  // What is applied, over `existing` if there is such an object.
  [[nodiscard]] Json body(const Object* existing) const;
  [[nodiscard]] Object taken_over(const Object& existing) const;
  // What `existing` would become, worked out locally.
  [[nodiscard]] Object predicted(const Object& existing) const;
};

// The `object` of each.
Objects objects_of(const auto& objects_of_plan) { return mapped(objects_of_plan, &PlannedObject::object); }

}  // namespace davit::plan
