// The names and labels of the objects that store an app or a stack.
#pragma once

#include "kinds/names.hpp"

namespace davit::plan {

// The objects that store an app carry one of these labels, with the app's id as its value.
constexpr std::string_view record_label = "davit/record";
constexpr std::string_view inventory_label = "davit/inventory";
constexpr std::string_view revision_label = "davit/revision";

// The ConfigMap that is an app's record.
inline ObjectId record_id(const AppName& app) { return make_id(kinds::config_map, app.ns, "davit." + app.name); }

// A stack's own record is that of an app with this before its name, whose objects are the Namespaces that it made.
constexpr std::string_view stack_prefix = "stack.";
inline AppName record_of_stack(const AppName& stack) { return {stack.ns, std::string(stack_prefix) + stack.name}; }

}  // namespace davit::plan
