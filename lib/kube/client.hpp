// Requests to the API server: a bounded number at a time, retried when that can help, with errors as values.
#pragma once

#include <deque>
#include <random>
#include <stop_token>

#include "kinds/secrets.hpp"
#include "kube/cluster.hpp"
#include "kube/connection_monitor.hpp"
#include "object/api_error.hpp"

namespace davit::kube {

enum class WriteGate : std::uint8_t { now, later, never };

struct Request {
  std::string method = "GET";
  std::string path;  // With its query.
  std::string accept = "application/json";
  std::string content_type;
  std::string body;
  int attempts = 24;    // With the back-off, about a minute.
  bool urgent = false;  // Does not queue behind other requests.
  bool passes_on_warnings = true;
  std::optional<Duration> timeout;  // If not that of the configuration.
  std::function<WriteGate()> gate;  // Asked before each attempt.
  // May give another body to try instead of one that the server has refused.
  std::function<std::optional<std::string>(const std::string& body, const ApiError&)> revise;
};

struct Reply {
  Json body;
  ApiError error;
  bool repeated = false;  // An earlier attempt may have taken effect.
};

using OnReply = std::function<void(Reply)>;

// A client belongs to one thread, and has a connection of its own.
class Client {
 public:
  using Listener = std::function<void(const std::string&)>;

  struct Listeners {
    Listener warning;  // Each warning of the server, once.
    Listener silence;  // A notice when the server does not answer.
    Listener trace;    // A line for each request, without header or body.
  };

  explicit Client(std::shared_ptr<Cluster> cluster, Listeners listeners = {});
  ~Client() { cluster_->count_abandoned(in_flight_); }

  [[nodiscard]] Cluster& cluster() const { return *cluster_; }
  [[nodiscard]] const Config& config() const { return cluster_->config(); }
  http::Transport& loop() { return transport_; }
  // Every text of the server goes through it.
  kinds::SecretMask& secrets() { return secrets_; }

  // How long a server that does not answer is waited for. Once `stop` is requested, it is only a few seconds.
  static constexpr std::chrono::seconds usual_patience{60};
  void set_patience(Duration patience, std::stop_token stop) {
    patience_ = patience;
    stop_ = std::move(stop);
  }

  void send(Request request, OnReply done);
  // Runs the loop until the reply is there. Not for use inside a callback.
  Reply call(Request request);
  [[nodiscard]] bool is_idle() const { return unanswered_ == 0 && streams_.empty(); }

  // A response that is read as it comes. It is neither queued nor retried.
  http::Transport::Id open_stream(const Request& request, std::function<void(std::string_view)> on_data, OnReply done);
  // Whether one more may be opened at all, and whether it would still share the connection of the requests.
  [[nodiscard]] bool has_room_for_stream() const;
  [[nodiscard]] bool has_few_streams() const;
  void close_stream(http::Transport::Id id);

 private:
  struct Call;

  void enqueue(const std::shared_ptr<Call>& call);
  void pump();
  void attempt(const std::shared_ptr<Call>& call);
  void conclude(const std::shared_ptr<Call>& call, const http::Response& response);
  void finish(const std::shared_ptr<Call>& call, Reply reply);
  [[nodiscard]] bool may_retry(const Call& call) const;
  [[nodiscard]] bool is_given_up() const;
  ConnectionMonitor::Callbacks monitor_callbacks();
  http::Request address(const Request& request);
  http::Transport::Id transmit(http::Request request, std::function<void(const http::Response&)> done);
  Reply read(const http::Response& response);
  void pass_on_warnings(const http::Response& response);

  std::shared_ptr<Cluster> cluster_;
  Listeners listeners_;
  kinds::SecretMask secrets_;
  Duration patience_ = usual_patience;
  std::stop_token stop_;
  std::set<std::string> warnings_;
  std::deque<std::shared_ptr<Call>> queue_;
  std::size_t in_flight_ = 0;
  std::size_t unanswered_ = 0;  // Also those that are queued, or pause between attempts.

  std::map<http::Transport::Id, std::size_t> streams_;  // Each with its connection.
  std::chrono::steady_clock::time_point told_of_silence_;
  std::minstd_rand random_{std::random_device{}()};
  http::Transport transport_;
  ConnectionMonitor monitor_;
};

// Requests that are sent together and awaited together. Their callbacks may send more.
class Batch {
 public:
  explicit Batch(Client& client) : client_(client) {}

  Client& client() { return client_; }

  // Counts a callback as outstanding until it has been called.
  template <class Callback>
  auto expect(Callback callback) {
    ++pending_;
    return lifetime_.wrap([this, callback = std::move(callback)](auto&& result) mutable {
      callback(std::forward<decltype(result)>(result));
      if (--pending_ == 0 && then_) std::exchange(then_, nullptr)();
    });
  }

  void send(Request request, OnReply done) { client_.send(std::move(request), expect(std::move(done))); }
  // In place of waiting. `done` is called at once if nothing is outstanding.
  void then(std::function<void()> done) { pending_ == 0 ? done() : void(then_ = std::move(done)); }
  void wait() {
    client_.loop().run_until([this] { return pending_ == 0; });
  }

 private:
  Client& client_;
  std::size_t pending_ = 0;
  std::function<void()> then_;
  http::Lifetime lifetime_;
};

// "cannot <doing>: <why>", for an error that ends the run.
Error error_from(const ApiError& error, std::string_view doing);

// Whether no other request would fare better, so that there is no point in reporting it object by object.
bool is_fatal(const ApiError& error);

void throw_if_fatal(const ApiError& error);

}  // namespace davit::kube
