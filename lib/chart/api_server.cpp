#include "chart/api_server.hpp"

#include <httplib.h>
#include <thread>

#include <fmt/core.h>

#include "base/bytes.hpp"

namespace davit::chart {

struct ApiServer::Running {
  httplib::Server server;
  std::string prefix = "/" + random_hex(32);
  int port = 0;
  std::mutex mutex;
  std::exception_ptr failure;
  std::jthread thread;
};

ApiServer::ApiServer(ClusterView& view) : running_(std::make_unique<Running>()) {
  Running& own = *running_;
  const auto handle = [&own, &view](const httplib::Request& request, httplib::Response& response) {
    const std::scoped_lock lock(own.mutex);
    Response answer{403};
    try {
      if (request.method == "GET" && request.path.starts_with(own.prefix + "/"))
        answer = view.respond(request.path.substr(own.prefix.size()));
    } catch (const Error&) {
      own.failure = std::current_exception();
    }
    const bool is_discovery = text_at(answer.body, "kind") == "APIGroupDiscoveryList";
    response.status = answer.status;
    response.body = to_json(answer.body);
    response.set_header("Content-Type", is_discovery
                                            ? "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
                                            : "application/json");
    return httplib::Server::HandlerResponse::Handled;
  };
  own.server.set_pre_routing_handler(handle).set_keep_alive_max_count(1).set_tcp_nodelay(true);
  // Without the usual SO_REUSEPORT, no other process can share the port. No child inherits it.
  own.server.set_socket_options([](int socket) { fcntl(socket, F_SETFD, FD_CLOEXEC); });
  own.server.new_task_queue = [] { return new httplib::ThreadPool(2); };
  own.port = own.server.bind_to_any_port("127.0.0.1");
  if (own.port <= 0) throw Error("cannot listen on 127.0.0.1, where davit answers Helm's requests");
  own.thread = std::jthread([&own] { own.server.listen_after_bind(); });
}

ApiServer::~ApiServer() {
  while (!running_->server.is_running()) std::this_thread::yield();
  running_->server.stop();
}

std::string ApiServer::kubeconfig() const {
  return fmt::format(
      "{{apiVersion: v1, kind: Config, current-context: c, contexts: [{{name: c, context: {{cluster: c}}}}], "
      "clusters: [{{name: c, cluster: {{server: 'http://127.0.0.1:{}{}'}}}}]}}",
      running_->port, running_->prefix);
}

void ApiServer::rethrow_failure() const {
  const std::scoped_lock lock(running_->mutex);
  if (running_->failure) std::rethrow_exception(running_->failure);
}

}  // namespace davit::chart
