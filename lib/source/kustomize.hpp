// Builds a kustomization. As Flux does, it decrypts the files that generators and patches name before kustomize reads
// them.
#pragma once

#include "manifest/objects.hpp"
#include "source/inputs.hpp"

namespace davit::source {

// What kustomize prints for the folder; kubectl's own copy stands in for it. See output_of().
Output run_kustomize(const std::string& folder, const std::vector<std::string>& options, Duration timeout,
                     const std::string& subject, const std::function<std::string(std::string)>& reword);

manifest::Loaded build_kustomization(const std::string& folder, const Inputs& inputs);

}  // namespace davit::source
