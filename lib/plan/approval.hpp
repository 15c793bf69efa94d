// The one test of whether a plan is what was approved: in a saved plan, at a question, or as part of a stack's plan.
#pragma once

#include "plan/plan.hpp"

namespace davit::plan {

struct AppRevision {
  std::string app_id;  // Empty if the app has no record.
  std::int64_t number = 0;

  bool operator==(const AppRevision&) const = default;
};

struct ApprovedWrite {
  std::string action;
  std::string state;  // A digest of the live object.
  // A saved plan has neither of these.
  std::string uid;
  std::vector<diff::Change> changes;
};

struct Approval {
  enum class By : std::uint8_t {
    saved_plan,  // Exactly these writes, to objects that are exactly as they were.
    answer,      // These writes or fewer, none of which overwrites what was not shown.
    flag,        // Likewise, although nobody was asked.
  };

  By by = By::answer;
  std::optional<AppRevision> revision;                      // At which the app must still be.
  std::optional<std::map<ObjectId, ApprovedWrite>> writes;  // None to allow any.
  bool has_hooks = false;
};

Approval approval_of(const Plan& plan, Approval::By by, std::optional<AppRevision> revision = {});

struct NotApproved : Error {
  using Error::Error;
};

// Each throws NotApproved, saying what differs.
void require_approved(const Approval& approval, const AppRevision& now);
void require_approved(const Approval& approval, const Plan& now);

}  // namespace davit::plan
