#include "kube/client.hpp"

#include <ranges>

#include <fmt/core.h>

#include "kube/api_errors.hpp"

namespace davit::kube {
namespace {

// The server allows 100 on a connection, and the first also has a full budget of requests.
constexpr std::size_t streams_on_first_connection = 30;
constexpr std::size_t streams_on_other_connections = 90;
// Through a proxy without HTTP/2, each takes a file descriptor.
constexpr std::size_t most_streams = 750;

// A server that has never answered is more likely misconfigured than busy.
constexpr int first_contact_attempts = 5;
constexpr std::chrono::seconds longest_silence{15};
constexpr std::chrono::seconds short_patience{5};
constexpr std::chrono::minutes longest_retrying{3};

}  // namespace

struct Client::Call {
  Request request;
  std::shared_ptr<const std::string> body;
  OnReply done;
  int attempts = 0;
  int credentials = 0;
  int refreshes = 0;
  bool repeated = false;
  std::optional<std::chrono::steady_clock::time_point> first_sent;
};

Client::Client(std::shared_ptr<Cluster> cluster, Listeners listeners)
    : cluster_(std::move(cluster)),
      listeners_(std::move(listeners)),
      monitor_(transport_,
               config().request_timeout > Duration{} ? std::min<Duration>(config().request_timeout, longest_silence)
                                                     : longest_silence,
               monitor_callbacks()) {}

ConnectionMonitor::Callbacks Client::monitor_callbacks() {
  const auto ask = [this](const std::function<void()>& done) {
    transmit(address({.path = "/version", .timeout = short_patience}), [done](const http::Response&) { done(); });
  };
  const auto tell = [this](Duration silence) {
    const bool is_news = std::exchange(told_of_silence_, std::chrono::steady_clock::now()) <= transport_.last_heard();
    if (!is_news || !listeners_.silence) return;
    listeners_.silence(fmt::format("no answer from {} for {}; connecting again", config().server,
                                   format_duration(std::chrono::floor<std::chrono::seconds>(silence))));
  };
  const auto is_stopping = [this] { return stop_.stop_requested() && is_given_up(); };
  return {[this] { return unanswered_ > 0 || !streams_.empty(); }, is_stopping, ask, tell};
}

bool Client::is_given_up() const { return monitor_.silence() >= (stop_.stop_requested() ? short_patience : patience_); }

bool Client::may_retry(const Call& call) const {
  const auto now = std::chrono::steady_clock::now();
  const Duration limit = stop_.stop_requested() ? Duration(2 * short_patience) : Duration(longest_retrying);
  return call.attempts < (cluster_->was_reached() ? call.request.attempts : first_contact_attempts) &&
         now - call.first_sent.value_or(now) < limit;
}

void Client::finish(const std::shared_ptr<Call>& call, Reply reply) {
  --unanswered_;
  reply.repeated = call->repeated;
  call->done(std::move(reply));
}

void Client::send(Request request, OnReply done) {
  auto body = request.body.empty() ? nullptr : std::make_shared<const std::string>(std::move(request.body));
  ++unanswered_;
  enqueue(std::make_shared<Call>(Call{std::move(request), std::move(body), std::move(done)}));
}

Reply Client::call(Request request) {
  Reply result;
  Batch batch(*this);
  batch.send(std::move(request), [&](Reply reply) { result = std::move(reply); });
  batch.wait();
  return result;
}

void Client::enqueue(const std::shared_ptr<Call>& call) {
  if (call->request.urgent) {
    attempt(call);
    return;
  }
  queue_.push_back(call);
  pump();
}

void Client::pump() {
  // Only an answer of its own wakes a client, so each may have one request under way whatever the others do.
  while (!queue_.empty() && (in_flight_ == 0 || cluster_->has_room())) {
    const std::shared_ptr<Call> call = std::move(queue_.front());
    queue_.pop_front();
    attempt(call);
  }
}

void Client::attempt(const std::shared_ptr<Call>& call) {
  // Getting credentials can take long, so the gate is asked afterwards.
  http::Request request = address(call->request);
  const WriteGate gate = call->request.gate ? call->request.gate() : WriteGate::now;
  if (gate == WriteGate::later) {
    transport_.after(std::chrono::milliseconds(100), [this, call] { enqueue(call); });
    return;
  }
  if (gate == WriteGate::never) {
    transport_.after({}, [this, call] { finish(call, {.error = {Reason::withheld, "the run is stopping"}}); });
    return;
  }
  request.body = call->body;
  if (is_given_up()) request.timeout = short_patience;
  if (!call->first_sent) call->first_sent = std::chrono::steady_clock::now();
  call->credentials = cluster_->generation();
  ++call->attempts;
  ++in_flight_;
  cluster_->count_sent();
  transmit(std::move(request), [this, call](const http::Response& response) {
    --in_flight_;
    cluster_->count_answered(response);
    conclude(call, response);
    pump();
  });
}

void Client::conclude(const std::shared_ptr<Call>& call, const http::Response& response) {
  Reply reply = read(response);
  // A list is often of a kind that the user never named, such as the deprecated Endpoints of a Namespace.
  if (call->request.passes_on_warnings && !reply.body.contains("items")) pass_on_warnings(response);
  const bool is_silent = response.failure != http::Failure::none && is_given_up();
  if (is_silent) {
    reply.error = {Reason::unreachable,
                   fmt::format("{} has not answered for {}", config().server,
                               format_duration(std::chrono::floor<std::chrono::seconds>(monitor_.silence()))),
                   reply.error.hint};
  }
  const auto revised =
      reply.error && call->request.revise ? call->request.revise(*call->body, reply.error) : std::nullopt;
  if (revised) call->body = std::make_shared<const std::string>(*revised);
  if (revised ||
      (reply.error.is(Reason::unauthenticated) && call->refreshes++ < 2 && cluster_->refused(call->credentials))) {
    enqueue(call);
  } else if (reply.error.is(Reason::transient) && may_retry(*call)) {
    call->repeated = call->repeated || response.status != 429;
    const double jitter = std::uniform_real_distribution<>()(random_);
    transport_.after(back_off(call->attempts, response.header("retry-after"), jitter), [this, call] { enqueue(call); });
  } else {
    finish(call, std::move(reply));
  }
}

http::Request Client::address(const Request& request) {
  http::Request addressed = cluster_->request_to(request.path);
  addressed.method = request.method;
  addressed.timeout = request.timeout.value_or(config().request_timeout);
  addressed.headers.push_back("Accept: " + request.accept);
  if (!request.content_type.empty()) addressed.headers.push_back("Content-Type: " + request.content_type);
  return addressed;
}

http::Transport::Id Client::transmit(http::Request request, std::function<void(const http::Response&)> done) {
  monitor_.sent();
  if (!listeners_.trace) return transport_.send(std::move(request), std::move(done));
  const std::string what = request.method + " " + request.url.substr(request.url.find('/', request.url.find("//") + 2));
  if (request.on_data) listeners_.trace(what + " opened");
  return transport_.send(std::move(request), [this, what, done = std::move(done),
                                              sent = std::chrono::steady_clock::now()](const http::Response& response) {
    listeners_.trace(fmt::format("{} {} in {}, {} bytes", what,
                                 response.error.empty() ? std::to_string(response.status) : response.error,
                                 format_duration(std::chrono::steady_clock::now() - sent), response.body.size()));
    done(response);
  });
}

Reply Client::read(const http::Response& response) {
  if (response.failure != http::Failure::none)
    return {.error = classify_failure(response, config().server, cluster_->was_reached())};
  cluster_->note_reached();
  std::optional<Json> body = parse_json(response.body);
  Reply reply{.body = body ? std::move(*body) : Json()};
  const bool asks_to_retry = !response.header("retry-after").empty();
  const Reason reason = classify(response.status, reply.body, response.body, asks_to_retry).reason;
  // Before the message is cut short, which could leave half of a value; but no value may change what the error is.
  secrets_.mask_messages(reply.body);
  if (reason != Reason::none) {
    reply.error = classify(response.status, reply.body, reply.body.is_object() ? "" : secrets_.masked(response.body),
                           asks_to_retry);
    reply.error.reason = reason;
  }
  if (!reply.error && !response.body.empty() && !reply.body.is_object()) {
    reply.error = {Reason::unreachable, config().server + " does not answer as a Kubernetes API server",
                   "Check the server in your kubeconfig, and any proxy on the way."};
  }
  return reply;
}

void Client::pass_on_warnings(const http::Response& response) {
  for (auto [header, end] = response.headers.equal_range("warning"); header != end; ++header) {
    const std::string text = secrets_.masked(warning_text(header->second));
    // A format in a CRD's schema that the server does not know is harmless, and only the CRD's author can change it.
    if (text.starts_with("unrecognized format ")) continue;
    if (warnings_.insert(text).second && listeners_.warning) listeners_.warning(text);
  }
}

bool Client::has_room_for_stream() const { return streams_.size() < most_streams; }

bool Client::has_few_streams() const { return streams_.size() < streams_on_first_connection; }

http::Transport::Id Client::open_stream(const Request& request, std::function<void(std::string_view)> on_data,
                                        OnReply done) {
  http::Request addressed = address(request);
  addressed.on_data = std::move(on_data);
  std::size_t connection = 0;
  while (std::cmp_greater_equal(std::ranges::count(streams_ | std::views::values, connection),
                                connection == 0 ? streams_on_first_connection : streams_on_other_connections))
    ++connection;
  addressed.connection = connection;
  const auto id = std::make_shared<http::Transport::Id>();
  *id = transmit(std::move(addressed), [this, id, done = std::move(done)](const http::Response& response) {
    streams_.erase(*id);
    done(read(response));
  });
  streams_.emplace(*id, connection);
  return *id;
}

void Client::close_stream(http::Transport::Id id) {
  streams_.erase(id);
  transport_.cancel(id);
}

Error error_from(const ApiError& error, std::string_view doing) {
  return Error(is_fatal(error) ? error.message : fmt::format("cannot {}: {}", doing, error.message), error.hint);
}

bool is_fatal(const ApiError& error) { return error.is(Reason::unreachable) || error.is(Reason::unauthenticated); }

void throw_if_fatal(const ApiError& error) {
  if (is_fatal(error)) throw Error(error.message, error.hint);
}

}  // namespace davit::kube
