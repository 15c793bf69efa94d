// Has helmfile evaluate what a state leaves open: the templates among its files, and its references to secrets. Each is
// the values of a release in a state of davit's own, so one run does all.
//
// `helmfile build --embed-values` on the user's own files would not do. It reads `yes` as text where Helm sees a
// boolean, leaves patches and `set` as they are, and does not tell which values are secret.
#pragma once

#include "helmfile/states.hpp"

namespace davit::helmfile {

struct Input {
  const State* state = nullptr;
  const Json* release = nullptr;
  std::string text;  // The path of a template, or YAML with references.
};

// The text that each template gives, with its references still in it.
std::vector<std::string> rendered(const std::vector<Input>& templates, const Helmfile& helmfile);

// The value of each, with its references resolved.
std::vector<Json> resolved(const std::vector<Input>& values, const Helmfile& helmfile);

}  // namespace davit::helmfile
