// What the values of the flags mean to the library. Each function throws if one is malformed.
#pragma once

#include <string>

#include "args/command.hpp"
#include "state/stored_input.hpp"

namespace davit::cli {

// `context_ns` is the namespace to use without -n.
std::string namespace_of(const Arguments& arguments, const std::string& context_ns);
// NAME or NAMESPACE/NAME.
ObjectId account_named(const std::string& text, const std::string& usual_ns);
std::string checked_namespace(const std::string& name, const std::string& flag);
void check_app_name(const std::string& name);

plan::Options options_of(const Arguments& arguments, plan::Goal goal, const std::string& context_ns);
// Without its documents.
state::Task task_of(const Arguments& arguments, plan::Goal goal, const std::string& context_ns);
apply::Limits limits_of(const WaitOptions& pace);

// As JSON; empty if there is none.
std::string filter_of(const Arguments& arguments);

// For a flag that is required only in some uses of a command.
void require(const Arguments& arguments, const std::string& flag, bool has_value);
// Throws if one of the flags was given.
void forbid(const Arguments& arguments, const Flags& flags, const std::string& reason);

}  // namespace davit::cli
