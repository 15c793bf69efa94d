// Helm asks davit, and not the cluster: while this lives, it answers GETs on loopback, and nothing else.
#pragma once

#include <memory>

#include "chart/lookups.hpp"

namespace davit::chart {

class ApiServer {
 public:
  // `view` is used on another thread, for one request at a time. So its owner must leave it alone while Helm runs.
  explicit ApiServer(ClusterView& view);
  ~ApiServer();

  // Go sends no token over plain HTTP, so the address has a path that other users cannot guess.
  [[nodiscard]] std::string kubeconfig() const;
  // Throws what kept a request from being answered, such as a cluster that has gone silent.
  void rethrow_failure() const;

 private:
  struct Running;
  std::unique_ptr<Running> running_;
};

}  // namespace davit::chart
