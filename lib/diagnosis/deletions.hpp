// Follows an object that is being deleted to what it waits for, and on to the causes.
#pragma once

#include "diagnosis/access.hpp"
#include "diagnosis/chain.hpp"

namespace davit::diagnosis {

// Controllers restart, so a cause that is only likely counts once a delete is this old.
constexpr std::chrono::seconds likely_after{5};
// Some clean-ups take minutes, so a delete without a known cause counts as stuck only after this.
constexpr std::chrono::minutes usual_stuck_after{10};

// A finding for each object that is in no other's chain, oldest first. A delete that is not stuck yet is a note.
Findings follow_deletions(const Objects& terminating, Duration stuck_after, Access& access);

// Whether the object of this link is stuck, rather than on its way.
bool is_stuck(const Link& link, Duration stuck_after, Timestamp now);

}  // namespace davit::diagnosis
