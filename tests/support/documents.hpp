// What a run with `-o json` says, for tests to which the wording is not the point. Objects are named "Kind/name".
#pragma once

#include <set>

#include "support/scenario.hpp"

namespace davit::test {

using FindingLabels = std::set<std::string>;

// Each as "SEVERITY CODE Kind/name", or as "SEVERITY CODE" if it is about no object.
FindingLabels findings_of(const Ran& ran);

// The run has a finding with that label, whose "FILE:LINE: MESSAGE\nHINT" holds each part.
Evidence finds(const Ran& ran, std::string_view label, std::initializer_list<std::string_view> parts = {});
// The same for an error, with which the run exited with 1. `label` is "CODE Kind/name".
Evidence fails_with(const Ran& ran, const std::string& label, std::initializer_list<std::string_view> parts = {});

// The next three throw if the run had an error, or left a change undone.
Json change_of(const Ran& ran, std::string_view object);
std::string action_of(const Ran& ran, std::string_view object);
// The counts that are not 0, in the order of the alphabet: "1 adopt, 2 create, 3 unchanged".
std::string summary_of(const Ran& ran);

}  // namespace davit::test
