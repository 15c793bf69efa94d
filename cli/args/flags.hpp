// The flags that several commands share.
#pragma once

#include <string>
#include <vector>

#include "args/command.hpp"

namespace davit::cli {

Flags operator+(Flags a, const Flags& b);
// The same flags, listed only by --help-all.
Flags rare(Flags flags);

Flags global_flags(Arguments& arguments);
Flags app_flags(Arguments& arguments, bool required);
Flags input_flags(Arguments& arguments, bool required);
// What shapes a deploy's plan, and so a diff's too.
Flags planning_flags(Arguments& arguments);
Flags settings_flags(Arguments& arguments);
Flags writing_flags(Arguments& arguments);
// `prefix` goes before each name.
Flags pace_flags(WaitOptions& pace, const std::string& prefix = "");
Flags history_flags(Arguments& arguments);
// All that deploy and app-group deploy have in common.
Flags deploying_flags(Arguments& arguments);
Flag output_flag(Arguments& arguments, std::vector<std::string> formats = {"text", "json"});
Flag delete_foreign_flag(Arguments& arguments);
Flag all_namespaces_flag(Arguments& arguments);

}  // namespace davit::cli
