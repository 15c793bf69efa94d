// Runs the programs that make manifests, and passes on what they say.
#pragma once

#include <functional>

#include "process/child.hpp"

namespace davit::source {

constexpr std::chrono::minutes usual_render_timeout{5};

// The program ran, and refused.
struct ProgramFailed : Error {
  using Error::Error;
};

struct Output {
  std::string text;
  Diagnostics warnings;
};

// `program` needs no description. `subject` is the file or folder that messages name, and `reword` sees all that the
// program says first.
Output output_of(process::Program program, const std::string& subject,
                 const std::function<std::string(std::string)>& reword = nullptr);

}  // namespace davit::source
