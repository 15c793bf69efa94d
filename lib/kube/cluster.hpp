// Addresses a request to the cluster, and gives it current credentials.
#pragma once

#include <memory>
#include <string>

#include "http/transport.hpp"
#include "kube/exec_plugin.hpp"
#include "kube/kubeconfig.hpp"
#include "rbac/subjects.hpp"

namespace davit::kube {

class Connection {
 public:
  explicit Connection(Config config);

  [[nodiscard]] const Config& config() const { return config_; }

  // May run the credential plugin or read the token file.
  http::Request request_to(const std::string& path);

  // Counts the credentials obtained so far.
  [[nodiscard]] int generation() const { return generation_; }
  // The server refused the credentials of that generation. Returns whether others can be had.
  bool refused(int generation);

  // Who the credentials say that the caller is, for servers that cannot be asked. Nothing if they do not say.
  [[nodiscard]] std::optional<rbac::Principal> identity_in_credentials() const;

 private:
  [[nodiscard]] bool uses_plugin() const;
  void refresh();

  Config config_;
  std::string base_url_;
  bool secure_ = true;
  std::shared_ptr<const http::Route> route_;
  Credential credential_;
  bool fresh_ = false;
  int generation_ = 0;
};

}  // namespace davit::kube
