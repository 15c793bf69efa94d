// Runs an exec credential plugin, such as those of EKS, GKE and AKS.
#pragma once

#include "kube/kubeconfig.hpp"

namespace davit::kube {

struct Credential {
  std::string token;
  std::string certificate_pem;
  std::string key_pem;
  std::optional<Timestamp> expires;
};

// Blocks until the plugin exits. It shares davit's standard error, and its terminal if it may be interactive.
Credential run_plugin(const ExecPlugin& plugin);

}  // namespace davit::kube
