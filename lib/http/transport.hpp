// HTTP requests and timers on one event loop. Requests to one server share an HTTP/2 connection, unless they ask for
// another.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "base/time.hpp"

namespace davit::http {

// How to reach a server, and whom to trust.
struct Route {
  std::string ca_pem;  // If set, the only trust; otherwise the system's.
  std::string certificate_pem;
  std::string key_pem;
  bool insecure = false;
  std::string connect_to;  // "host:port", when that is not what the URL names.
  std::string proxy;
};

struct Request {
  std::string method = "GET";
  std::string url;
  std::vector<std::string> headers;
  std::shared_ptr<const std::string> body;
  std::shared_ptr<const Route> route;
  Duration timeout = std::chrono::minutes(2);  // Zero for none.
  std::size_t max_size = std::size_t{1} << 30U;
  std::size_t connection = 0;  // Requests with different numbers do not share one.

  // If set, receives the body of a successful response piece by piece.
  std::function<void(std::string_view)> on_data;
};

enum class Failure : std::uint8_t {
  none,
  no_connection,
  untrusted_server,
  bad_setup,  // A certificate, key, URL or size that will not do.
  broken,     // The request may or may not have been carried out.
};

struct Response {
  int status = 0;
  std::string body;
  std::multimap<std::string, std::string> headers;  // Names in lower case.
  Failure failure = Failure::none;
  std::string error;
  std::string redirect;  // The Location header, as a whole URL.

  [[nodiscard]] std::string header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
  }
};

// Callbacks run inside run_until, and never inside the call that registered them. They may throw.
class Transport {
 public:
  using Id = std::uint64_t;

  Transport();
  ~Transport();
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;

  Id send(Request request, std::function<void(Response)> done);
  Id after(Duration delay, std::function<void()> fire);
  // Drops a request or timer, with its callback. Does nothing if it is already over.
  void cancel(Id id);
  // Fails every request under way as broken, and closes the connections.
  void reconnect();
  // When the last byte of any response arrived.
  [[nodiscard]] std::chrono::steady_clock::time_point last_heard() const { return heard_; }

  // `done` is asked after every round of callbacks, and at least ten times a second.
  void run_until(const std::function<bool()>& done);
  // Makes run_until ask `done` at once. Any thread may call it.
  void wake();

 private:
  class Transfer;
  using Instant = std::chrono::steady_clock::time_point;

  // Each returns whether it called anything back.
  bool deliver_data();
  bool finish_transfers();
  bool fire_timers();

  Instant heard_;
  std::map<std::size_t, std::shared_ptr<void>> pools_;  // curl's share handles, by Request::connection.
  std::shared_ptr<void> multi_;                         // curl's multi handle.
  std::map<Id, std::shared_ptr<Transfer>> transfers_;
  std::map<Id, std::shared_ptr<Transfer>> abandoned_;  // Their callbacks are yet to be told.
  std::set<Id> streams_;                               // The transfers that are read as they come.
  std::map<std::pair<Instant, Id>, std::function<void()>> timers_;
  std::map<Id, Instant> due_;
  Id last_id_ = 0;
};

// A member of whatever hands callbacks to the loop: those that it has wrapped do nothing once it is destroyed.
class Lifetime {
 public:
  Lifetime() = default;
  ~Lifetime() = default;
  Lifetime(const Lifetime&) = delete;
  Lifetime& operator=(const Lifetime&) = delete;

  [[nodiscard]] std::weak_ptr<bool> token() const { return token_; }

  template <class Callback>
  auto wrap(Callback callback) const {
    return [alive = token(), callback = std::move(callback)](auto&&... arguments) mutable {
      if (!alive.expired()) callback(std::forward<decltype(arguments)>(arguments)...);
    };
  }

 private:
  std::shared_ptr<bool> token_ = std::make_shared<bool>();
};

}  // namespace davit::http
