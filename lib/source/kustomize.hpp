// Builds a kustomization. As Flux does, it decrypts the files that generators and patches name before kustomize reads
// them.
#pragma once

#include "manifest/objects.hpp"
#include "source/inputs.hpp"

namespace davit::source {

manifest::Loaded build_kustomization(const std::string& folder, const Inputs& inputs);

}  // namespace davit::source
