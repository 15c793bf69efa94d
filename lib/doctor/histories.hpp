// Finds the apps whose stored revisions may have what a stuck resource lacks, and reads those.
#pragma once

#include "diagnosis/restoration.hpp"
#include "kube/client.hpp"
#include "state/record.hpp"

namespace davit::doctor {

class Histories {
 public:
  // `ns` is where to look for records if the caller may not do so everywhere.
  Histories(kube::Client& client, std::string ns) : client_(client), ns_(std::move(ns)) {}

  // The records are read once. What cannot be read goes to `unseen`.
  const std::vector<state::Record>& records(Diagnostics& unseen);

  // The histories of the apps that have marked an object near a cause, or list what it lacks; then of their stacks.
  std::vector<diagnosis::History> around(const diagnosis::Findings& findings, plan::ClusterState& cluster,
                                         Diagnostics& unseen);

 private:
  kube::Client& client_;
  std::string ns_;
  std::optional<std::vector<state::Record>> records_;
};

}  // namespace davit::doctor
