// The flags that several commands share, and what they mean to the library.
#pragma once

#include "command.hpp"
#include "plan/intent.hpp"

namespace davit::cli {

Flags operator+(Flags a, const Flags& b);

Flags global_flags(Arguments& arguments);
Flags app_flags(Arguments& arguments, bool required);
Flags input_flags(Arguments& arguments, bool required);
// What shapes a deploy's plan, and so a diff's too.
Flags planning_flags(Arguments& arguments);
Flags settings_flags(Arguments& arguments);
Flags writing_flags(Arguments& arguments);
Flag delete_foreign_flag(Arguments& arguments);
Flag all_namespaces_flag(Arguments& arguments);

// `context_ns` is the namespace to use without -n.
std::string namespace_of(const Arguments& arguments, const std::string& context_ns);
// NAME or NAMESPACE/NAME.
ObjectId account_named(const std::string& text, const std::string& usual_ns);
plan::Options options_of(const Arguments& arguments, plan::Goal goal, const std::string& context_ns);

}  // namespace davit::cli
