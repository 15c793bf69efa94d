// The flags that are there for the sake of scripts written for kapp. Only --help-all lists them.
#pragma once

#include "args/command.hpp"

namespace davit::cli {

Flags kapp_global_flags(Arguments& arguments);
Flags kapp_diff_flags(Arguments& arguments);
Flags kapp_pace_flags(WaitOptions& pace);
// Filters, and how objects are discovered.
Flags kapp_selection_flags(Arguments& arguments);
// What a deploy may take in, and take over.
Flags kapp_input_flags(Arguments& arguments);
Flags kapp_log_flags(Arguments& arguments);
Flags kapp_list_flags(Arguments& arguments);
// `prefix` goes before each name.
Flags kapp_delete_flags(const std::string& prefix = "");
Flags previous_app_flag(Arguments& arguments);

}  // namespace davit::cli
