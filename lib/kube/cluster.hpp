// What all the clients of one cluster share, on whichever thread: its address, the credentials, and the budget of
// requests.
#pragma once

#include <atomic>
#include <mutex>

#include "http/transport.hpp"
#include "kube/concurrency_limiter.hpp"
#include "kube/exec_plugin.hpp"
#include "rbac/subjects.hpp"

namespace davit::kube {

class Cluster {
 public:
  explicit Cluster(Config config);

  [[nodiscard]] const Config& config() const { return config_; }

  // May run the credential plugin or read the token file.
  http::Request request_to(const std::string& path);

  // Counts the credentials obtained so far.
  [[nodiscard]] int generation() const { return generation_; }
  // The server refused the credentials of that generation. Returns whether others can be had.
  bool refused(int generation);

  // Who the credentials say that the caller is, for servers that cannot be asked. Nothing if they do not say.
  [[nodiscard]] std::optional<rbac::Principal> identity_in_credentials() const;

  // Only a server that has answered some client is waited for.
  [[nodiscard]] bool was_reached() const { return was_reached_; }
  void note_reached() { was_reached_ = true; }

  // Whether one more request fits the budget.
  [[nodiscard]] bool has_room() const;
  void count_sent() { ++in_flight_; }
  void count_abandoned(std::size_t requests) { in_flight_ -= requests; }
  void count_answered(const http::Response& response);

 private:
  [[nodiscard]] bool uses_plugin() const;
  void refresh();

  Config config_;
  std::string base_url_;
  std::string host_header_;
  bool secure_ = true;
  std::shared_ptr<const http::Route> route_;
  Credential credential_;
  bool fresh_ = false;
  std::atomic<int> generation_ = 0;
  std::atomic<bool> was_reached_ = false;

  // The server allows 100 streams on a connection, which leaves room for watches and a few urgent requests.
  ConcurrencyLimiter limiter_{64};
  std::atomic<std::size_t> in_flight_ = 0;
  mutable std::mutex mutex_;
};

}  // namespace davit::kube
