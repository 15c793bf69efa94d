#include "base/text.hpp"
#include "kube/api_errors.hpp"
#include "kube/cluster.hpp"
#include "kube/concurrency_limiter.hpp"
#include "kube/discovery.hpp"
#include "kube/informer.hpp"
#include "kube/kubeconfig.hpp"
#include "support/manifests.hpp"
#include "support/process.hpp"

namespace davit::test {
namespace {

using namespace std::chrono_literals;

std::string kubeconfig(const std::string& cluster, const std::string& user) {
  return "current-context: x\ncontexts: [{name: x, context: {cluster: c, user: u}}]\nclusters: [{name: c, cluster: {" +
         cluster + "}}]\nusers: [{name: u, user: {" + user + "}}]\n";
}

std::string problem_with(const std::string& text, const std::string& context = "") {
  const Folder folder;
  try {
    kube::load_config(
        {.kubeconfig = folder.write("config", text), .context = context, .account_folder = folder.path()});
  } catch (const Error& error) {
    return error.problems()[0].message + " " + error.problems()[0].hint;
  }
  return "none";
}

TEST_CASE("in merged kubeconfigs the first to name an entry wins it whole, and paths are relative to its file") {
  const Folder folder;
  const std::string first = folder.write("a/config",
                                         "users: [{name: u, user: {tokenFile: token}}]\ncontexts: [{name: other, "
                                         "context: {cluster: c, namespace: there}}]");
  const std::string second = folder.write(
      "b/config",
      kubeconfig("server: 'https://me:password@second', certificate-authority: ca.crt", "token: loses, as: loses"));
  folder.write("b/ca.crt", "the CA");
  setenv("KUBECONFIG",
         join({first, "", folder.path("absent"), second, folder.write("c", "current-context: other")}, ":").c_str(), 1);
  const kube::Config config = kube::load_config({});
  CHECK(config.context == "x");
  CHECK(config.server == "https://second");
  CHECK(config.ns == "default");
  CHECK(config.ca_pem == "the CA");
  CHECK(config.token_file == folder.path("a/token"));
  CHECK((config.token + config.as.user).empty());
  CHECK(kube::load_config({.context = "other"}).ns == "there");
  CHECK(kube::load_config({.kubeconfig = second}).token == "loses");
  CHECK_THROWS_AS(kube::load_config({.kubeconfig = folder.path("absent")}), Error);
  unsetenv("KUBECONFIG");
}

TEST_CASE("a kubeconfig that cannot work says why") {
  const std::string server = "server: 'https://s'";
  CHECK(says(problem_with(""), "no cluster is configured"));
  CHECK(says(problem_with(config_map("x")), "not a kubeconfig"));
  CHECK(says(problem_with(kubeconfig(server, ""), "typo"), "has no context \"typo\" It has: x"));
  CHECK(says(problem_with(kubeconfig("", "")), "no server"));
  CHECK(says(problem_with(kubeconfig(server + ", certificate-authority: a, certificate-authority-data: YQ==", "")),
             "both"));
  CHECK(
      says(problem_with(kubeconfig(server + ", certificate-authority-data: YQ==, insecure-skip-tls-verify: true", "")),
           "both"));
  CHECK(says(problem_with(kubeconfig(server, "client-certificate-data: YQ==")), "no key"));
  CHECK(says(problem_with(kubeconfig(server, "auth-provider: {name: gcp}")), "exec credential plugin"));
  CHECK(says(problem_with(kubeconfig(server, "exec: {command: a, apiVersion: client.authentication.k8s.io/v1alpha1}")),
             "not supported"));
  CHECK(says(problem_with(kubeconfig(server, "exec: {command: a, apiVersion: client.authentication.k8s.io/v1}")),
             "interactiveMode"));
}

TEST_CASE("credentials are never sent over plain http, and a path prefix is kept") {
  CHECK(kube::Cluster({.server = "http://host/", .token = "secret"}).request_to("/api").headers.empty());
  const http::Request request = kube::Cluster({.server = "https://host/prefix/", .token = "secret"}).request_to("/api");
  CHECK(request.url == "https://host:443/prefix/api");
  CHECK(request.headers == Words{"Authorization: Bearer secret"});
  CHECK_THROWS_AS(
      kube::Cluster({.server = "https://host", .as = {.user = "a\r\nImpersonate-Group: b"}}).request_to("/"), Error);
}

TEST_CASE("a manifest's own 500 is not retried, and the server's is") {
  const auto cause = [](int code, const std::string& status) { return kube::classify(code, yaml(status), "").reason; };
  CHECK(
      cause(500, "message: 'failed to create typed patch object (ns/x; /v1, Kind=Pod): .spec.a: field not declared'") ==
      Reason::invalid);
  CHECK(cause(500, "message: quantities must match the regular expression") == Reason::invalid);
  CHECK(cause(500, "message: 'etcdserver: leader changed'") == Reason::transient);
  CHECK(kube::classify(429, nullptr, "Too many requests").is(Reason::transient));
  CHECK(cause(500, R"(message: 'Internal error occurred: failed calling webhook "a": connection refused')") ==
        Reason::webhook_down);
  CHECK(cause(422, "details: {causes: [{field: metadata.uid, message: field is immutable}]}") == Reason::conflict);
  CHECK(cause(422, "details: {causes: [{field: spec.selector, message: field is immutable}]}") == Reason::invalid);
  CHECK(cause(409, R"(message: 'Operation cannot be fulfilled on resourcequotas "q": it has been modified')") ==
        Reason::transient);
  CHECK(cause(409, R"(message: 'Operation cannot be fulfilled on configmaps "q": it has been modified')") ==
        Reason::conflict);
  CHECK(kube::classify(500, yaml("message: busy"), "", /*has_retry_after=*/true).is(Reason::transient));
  CHECK(cause(403, R"(message: 'pods "a" is forbidden: User "u" cannot get resource "pods"')") == Reason::denied);
  CHECK(cause(403, R"(message: 'pods "a" is forbidden: exceeded quota')") == Reason::not_admitted);
}

TEST_CASE("back-off grows to a limit, and honours Retry-After") {
  CHECK(kube::back_off(1, "", 0) == 50ms);
  CHECK(kube::back_off(3, "", 0.5) == 300ms);
  CHECK(kube::back_off(100, "", 0.999) < 4s);
  CHECK(kube::back_off(1, "3", 0) == 3s);
  CHECK(kube::warning_text(R"(299 - "use \"v2\"" "date")") == "use \"v2\"");
}

TEST_CASE("the window narrows to what the server took, and widens again only after a calm") {
  kube::ConcurrencyLimiter window(64);
  kube::ConcurrencyLimiter::Instant now{1h};
  for (int i = 0; i < 100; ++i) window.throttled(now, 1s, 5);
  CHECK(window.size() == 64);
  window.throttled(now, 1s, 64);
  CHECK(window.size() == 63);
  for (int i = 0; i < 60; ++i) window.throttled(now, 4s, window.size());
  for (int i = 0; i < 100; ++i) window.answered(now + 4s);
  CHECK(window.size() == 3);
  window.answered(now += 5s);
  window.answered(now);
  CHECK(window.size() == 4);
  for (int i = 0; i < 100; ++i) window.answered(now += 100ms);
  CHECK(window.size() == 64);
  for (int i = 0; i < 100; ++i) window.throttled(now, 0s, window.size());
  CHECK(window.size() == 1);
}

TEST_CASE("a watch's events may arrive in any pieces") {
  kube::WatchStream stream;
  CHECK(stream.feed("{\"a\":").empty());
  CHECK(stream.feed("1}\n\n{\"a\":2}\nbroken\n{") == std::vector<Json>{yaml("a: 1"), yaml("a: 2"), nullptr});
}

TEST_CASE("tls-server-name is for TLS alone: the Host header stays the server's") {
  kube::Cluster cluster({.server = "https://10.0.0.1:6443", .tls_server_name = "kubernetes"});
  const http::Request request = cluster.request_to("/api");
  CHECK(request.url == "https://kubernetes:6443/api");
  CHECK(request.route->connect_to == "10.0.0.1:6443");
  CHECK(request.headers == Words{"Host: 10.0.0.1:6443"});
}

TEST_CASE("of two resources of one kind, the one that can be read and patched counts") {
  Discovery discovery;
  kube::read_aggregated(yaml(R"(items:
- metadata: {name: template.openshift.io}
  versions:
  - version: v1
    resources:
    - {resource: processedtemplates, responseKind: {kind: Template}, verbs: [create]}
    - {resource: templates, responseKind: {kind: Template}, verbs: [create, get, patch]})"),
                        discovery);
  CHECK(discovery.all_preferred().at(0).plural == "templates");
}

TEST_CASE("in a pod, a context without a namespace has the pod's") {
  const Folder folder;
  folder.write("token", "any");
  folder.write("namespace", "pipelines\n");
  const kube::ConfigOptions options{.kubeconfig = folder.write("config", kubeconfig("server: 'https://s'", "")),
                                    .account_folder = folder.path()};
  CHECK(kube::load_config(options).ns == "default");
  setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1", 1);
  setenv("KUBERNETES_SERVICE_PORT", "1", 1);
  CHECK(kube::load_config(options).ns == "pipelines");
  CHECK(kube::load_config(options).ns_is_of_pod);
  unsetenv("KUBERNETES_SERVICE_HOST");
}

}  // namespace
}  // namespace davit::test
