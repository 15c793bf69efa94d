#include "kube/client.hpp"

#include <fmt/core.h>

#include "kube/api_errors.hpp"

namespace davit::kube {
namespace {

constexpr std::size_t most_streams = 30;

// A server that has never answered is more likely misconfigured than busy.
constexpr int first_contact_attempts = 5;

}  // namespace

struct Client::Call {
  Request request;
  std::shared_ptr<const std::string> body;
  OnReply done;
  int attempts = 0;
  int credentials = 0;
  int refreshes = 0;
  bool repeated = false;
};

Client::Client(std::shared_ptr<Cluster> cluster, Listener on_warning, Listener trace)
    : cluster_(std::move(cluster)), on_warning_(std::move(on_warning)), trace_(std::move(trace)) {}

void Client::send(Request request, OnReply done) {
  auto body = request.body.empty() ? nullptr : std::make_shared<const std::string>(std::move(request.body));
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
    transport_.after(
        {}, [call] { call->done({.error = {Reason::withheld, "the run is stopping"}, .repeated = call->repeated}); });
    return;
  }
  request.body = call->body;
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
  if (!reply.body.contains("items")) pass_on_warnings(response);
  if (reply.error.is(Reason::unauthenticated) && call->refreshes++ < 2 && cluster_->refused(call->credentials)) {
    enqueue(call);
  } else if (reply.error.is(Reason::transient) &&
             call->attempts < (answered_ ? call->request.attempts : first_contact_attempts)) {
    call->repeated = call->repeated || response.status != 429;
    const double jitter = std::uniform_real_distribution<>()(random_);
    transport_.after(back_off(call->attempts, response.header("retry-after"), jitter), [this, call] { enqueue(call); });
  } else {
    reply.repeated = call->repeated;
    call->done(std::move(reply));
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
  if (!trace_) return transport_.send(std::move(request), std::move(done));
  const std::string what = request.method + " " + request.url.substr(request.url.find('/', request.url.find("//") + 2));
  if (request.on_data) trace_(what + " opened");
  return transport_.send(std::move(request), [this, what, done = std::move(done),
                                              sent = std::chrono::steady_clock::now()](const http::Response& response) {
    trace_(fmt::format("{} {} in {}, {} bytes", what,
                       response.error.empty() ? std::to_string(response.status) : response.error,
                       format_duration(std::chrono::steady_clock::now() - sent), response.body.size()));
    done(response);
  });
}

Reply Client::read(const http::Response& response) {
  if (response.failure != http::Failure::none) return {.error = classify_failure(response, config().server, answered_)};
  answered_ = true;
  std::optional<Json> body = parse_json(response.body);
  Reply reply{.body = body ? std::move(*body) : Json()};
  reply.error = classify(response.status, reply.body, response.body);
  if (!reply.error && !response.body.empty() && !reply.body.is_object()) {
    reply.error = {Reason::unreachable, config().server + " does not answer as a Kubernetes API server",
                   "Check the server in your kubeconfig, and any proxy on the way."};
  }
  return reply;
}

void Client::pass_on_warnings(const http::Response& response) {
  for (auto [header, end] = response.headers.equal_range("warning"); header != end; ++header) {
    const std::string text = warning_text(header->second);
    if (warnings_.insert(text).second) on_warning_(text);
  }
}

bool Client::has_room_for_stream() const { return streams_.size() < most_streams; }

http::Transport::Id Client::open_stream(const Request& request, std::function<void(std::string_view)> on_data,
                                        OnReply done) {
  http::Request addressed = address(request);
  addressed.on_data = std::move(on_data);
  const auto id = std::make_shared<http::Transport::Id>();
  *id = transmit(std::move(addressed), [this, id, done = std::move(done)](const http::Response& response) {
    streams_.erase(*id);
    done(read(response));
  });
  streams_.insert(*id);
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
