// The revisions of a stack on each target: which apps a run left at which of their own revisions. The stack's record
// has them, and these functions edit it.
#pragma once

#include "stack/plan.hpp"

namespace davit::stack {

using Revisions = std::vector<plan::Revision>;

// Oldest first.
const Revisions& revisions_in(const std::optional<state::Record>& record, const std::string& target);

// Whether the run is a revision on that connection's target: it changes something there, or the last revision does not
// say how things stand.
bool is_revision_due(const Plan& plan, std::size_t position, std::size_t connection);

// Adds a revision that is running. It also names the copies that the apps which the run deletes will get, so that none
// is ever lost track of.
void open_revision(state::Record& stored, const Plan& plan, std::size_t position, std::size_t connection);

// The revisions of an app that are to be copied before it is deleted.
Revisions revisions_to_copy(const state::Record& stored, const state::Record& app);

// `records` are those of the apps as the run has left them, by "namespace/name". Returns the copies that have expired.
Revisions close_revision(state::Record& stored, const Plan& plan, std::size_t connection,
                         const std::map<std::string, state::Record>& records, std::string_view outcome);

// Null if the record is another's, or no longer has it.
const plan::Revision* revision_in(const state::Record* record, const plan::MemberRevision& member);

}  // namespace davit::stack
