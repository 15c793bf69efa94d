// The values and patches of releases: from the state's lists, over helmfile's evaluation, to what Helm is given.
#pragma once

#include "helmfile/secrets.hpp"
#include "source/inputs.hpp"

namespace davit::helmfile {

struct Wanted {
  const State* state = nullptr;
  const Json* release = nullptr;
  source::Inputs* inputs = nullptr;  // Gets the values, the patches, and which of their scalars are secret.
  bool with_patches = true;
};

// Runs helmfile at most twice, for all of them together. Throws all that is missing.
void add_values(const std::vector<Wanted>& releases, Secrets secrets, const Helmfile& helmfile);

}  // namespace davit::helmfile
