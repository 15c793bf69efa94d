// The form in which a record lists revisions: an app's, or a stack's.
#pragma once

#include "base/json.hpp"
#include "plan/history.hpp"

namespace davit::state {

Json encode_revisions(const std::vector<plan::Revision>& revisions);
std::vector<plan::Revision> decode_revisions(const Json& stored);

}  // namespace davit::state
