// The input of a run, and the form in which revisions and saved plans store it. docs/state.md describes the form; every
// released version of it must stay readable.
#pragma once

#include "object/object.hpp"
#include "plan/options.hpp"

namespace davit::state {

struct Input {
  plan::Options options;
  Objects documents;
};

// As a JSON object that also has the members of `more`.
std::string encode_input(const Input& input, Json more);
// Throws if it is damaged, or of a newer format. `what` names it in messages.
Input decode_input(Json stored, const std::string& what);

}  // namespace davit::state
