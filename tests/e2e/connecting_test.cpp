// Every way of reaching a cluster and of proving who one is.
#include <fmt/core.h>

#include "base/bytes.hpp"
#include "kube/client.hpp"
#include "source/files.hpp"
#include "support/scenario.hpp"

namespace davit::test {
namespace {

struct Connecting : Scenario {
  Connecting() {
    apply(account("robot") + binding("RoleBinding", "robot", "ClusterRole/cluster-admin", subject(ns, "robot")));
    cluster.await_rights("system:serviceaccount:" + ns + ":robot", "list configmaps -n " + ns);
    token = trim(davit("service-account token robot").out);
  }

  [[nodiscard]] std::string ca() const { return "certificate-authority: " + cluster.path("pki/ca.crt"); }
  [[nodiscard]] std::string direct() const { return "server: '" + cluster.server() + "/', " + ca(); }
  [[nodiscard]] std::string port() const { return split(cluster.server(), ':').back(); }

  [[nodiscard]] std::string kubeconfig(const std::string& server, const std::string& user) const {
    return folder.write(
        "kubeconfig",
        fmt::format("clusters: [{{name: c, cluster: {{{}}}}}]\nusers: [{{name: u, user: {{{}}}}}]\n"
                    "contexts: [{{name: x, context: {{cluster: c, user: u, namespace: {}}}}}]\ncurrent-context: x\n",
                    server, user, ns));
  }

  [[nodiscard]] Ran deploy_with(const std::string& server, const std::string& user, Variables variables = {}) const {
    variables["KUBECONFIG"] = kubeconfig(server, user);
    return run(words(davit_program() + " deploy -a app -y -f -"), config_map("one"), variables);
  }

  // The plugin prints $STATUS, which `script` sets.
  [[nodiscard]] std::string plugin(const std::string& script, const std::string& fields = "") const {
    folder.write("bin/plugin", "#!/bin/sh\ncd " + folder.path() + "\necho run >> runs\n" + script +
                                   "\nprintf '%s' "
                                   "'{\"apiVersion\":\"client.authentication.k8s.io/"
                                   "v1\",\"kind\":\"ExecCredential\",\"status\":'\"$STATUS}\"\n");
    return "exec: {apiVersion: client.authentication.k8s.io/v1, command: ./bin/plugin, interactiveMode: Never, " +
           fields + "}";
  }
  [[nodiscard]] std::size_t plugin_runs() const {
    return split(source::read_file(folder.path("runs")), '\n').size() - 1;
  }
  [[nodiscard]] std::string giving(const std::string& value, const std::string& more = "") const {
    return "STATUS='{\"token\":\"" + value + "\"" + more + "}'";
  }

  std::string token;
};

TEST_SUITE_BEGIN("connecting");

TEST_CASE_FIXTURE(Connecting,
                  "a token, a token file and certificate files are accepted, with the context's namespace") {
  CHECK(exited(deploy_with(direct(), "token: " + token)));
  CHECK(exists("configmap/one"));
  folder.write("token", token + "\n");
  CHECK(exited(deploy_with(direct(), "token: outranked, tokenFile: token")));
  CHECK(exited(deploy_with(direct(), "client-certificate: " + cluster.path("pki/admin.crt") +
                                         ", client-key: " + cluster.path("pki/admin.key"))));
  const Ran expired = deploy_with(direct(), "token: expired-secret");
  CHECK(refused(expired, {"did not accept your credentials", "Log in again"}));
  CHECK(omits(expired.all(), "expired-secret"));
}

TEST_CASE_FIXTURE(Connecting,
                  "a credential plugin runs once, with its arguments, variables and the cluster's details") {
  const std::string script = "echo \"$1 $REGION $KUBERNETES_EXEC_INFO\" > seen\n" + giving(token);
  CHECK(exited(deploy_with(
      direct(), plugin(script, "args: [get-token], env: [{name: REGION, value: north}], provideClusterInfo: true"))));
  CHECK(plugin_runs() == 1);
  const std::string seen = source::read_file(folder.path("seen"));
  CHECK(says(seen, "get-token north {"));
  CHECK(says(seen, cluster.server()));
}

TEST_CASE_FIXTURE(Connecting, "a credential plugin runs again when its token is refused") {
  CHECK(exited(deploy_with(
      direct(), plugin("if [ -e used ]; then " + giving(token) + "; else touch used; " + giving("revoked") + "; fi"))));
  CHECK(plugin_runs() == 2);
}

TEST_CASE_FIXTURE(Connecting, "a credential plugin runs again when its token expires in the middle of a run") {
  const std::string config =
      kubeconfig(direct(), plugin(giving(token, R"(,"expirationTimestamp":"2020-01-01T00:00:00Z")")));
  const auto waiting = start("deploy -a app -y --kubeconfig " + config, workload("web", {.image = "missing"}));
  REQUIRE(waiting->prints("created  Deployment/web"));
  const std::size_t before = plugin_runs();
  CHECK(eventually([&] { return plugin_runs() > before; }));
}

TEST_CASE_FIXTURE(Connecting, "a credential plugin may give a certificate, and its failures are explained") {
  folder.write("status", to_json({{"clientCertificateData", source::read_file(cluster.path("pki/admin.crt"))},
                                  {"clientKeyData", source::read_file(cluster.path("pki/admin.key"))}}));
  CHECK(exited(deploy_with(direct(), plugin("STATUS=$(cat status)"))));
  CHECK(refused(deploy_with(direct(), plugin("echo session over >&2; exit 1")), {"session over", "bin/plugin failed"}));
  CHECK(refused(deploy_with(direct(), plugin("echo noise")), {"did not print an ExecCredential"}));
  CHECK(refused(deploy_with(direct(),
                            "exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: no-such-plugin, "
                            "installHint: get it here}"),
                {"cannot run the credential plugin no-such-plugin", "get it here"}));
}

TEST_CASE_FIXTURE(Connecting, "in a pod, the mounted account is used, and its token is read again when refused") {
  folder.write("token", "rotated-away");
  folder.write("namespace", ns);
  folder.write("ca.crt", source::read_file(cluster.path("pki/ca.crt")));
  setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1", 1);
  setenv("KUBERNETES_SERVICE_PORT", port().c_str(), 1);
  const kube::Config config = kube::load_config({.kubeconfig = "/dev/null", .account_folder = folder.path()});
  unsetenv("KUBERNETES_SERVICE_HOST");
  CHECK(config.ns == ns);
  kube::Client client(std::make_shared<kube::Cluster>(config));
  const kube::Request request{.path = "/api/v1/namespaces/" + ns + "/configmaps"};
  CHECK(client.call(request).error.is(Reason::unauthenticated));
  folder.write("token", token);
  CHECK_FALSE(client.call(request).error);
}

TEST_CASE_FIXTURE(Connecting, "--as and --as-group impersonate") {
  apply(binding("RoleBinding", "team", "ClusterRole/cluster-admin", "{kind: Group, name: team}"));
  cluster.await_rights("someone --as-group team", "list configmaps -n " + ns);
  CHECK(refused(davit("list --as someone"), {"User \"someone\" cannot list"}));
  CHECK(exited(davit("list --as someone --as-group other --as-group team")));
  CHECK(refused(davit("list --as-group team"), {"--as"}));
}

TEST_CASE_FIXTURE(Connecting, "only the cluster's CA is trusted, under the name that tls-server-name gives") {
  const std::string user = "token: " + token;
  const std::string stranger =
      "server: '" + cluster.server() + "', certificate-authority: " + cluster.path("pki/tokens.crt");
  CHECK(refused(deploy_with(stranger, user, {{"SSL_CERT_FILE", cluster.path("pki/ca.crt")}}),
                {"cannot trust", "certificate-authority-data"}));
  CHECK(exited(deploy_with(direct() + ", tls-server-name: kubernetes.test", user)));
  CHECK(refused(deploy_with(direct() + ", tls-server-name: other.test", user), {"cannot trust"}));
  CHECK(exited(deploy_with("server: '" + cluster.server() + "', insecure-skip-tls-verify: true", user)));
}

TEST_CASE_FIXTURE(Connecting, "a proxy comes from the kubeconfig or the environment, which never proxies loopback") {
  const Server proxy(cluster, "proxy " + port());
  const std::string url = "http://127.0.0.1:" + proxy.port();
  CHECK(exited(deploy_with(direct(), "token: " + token, {{"HTTPS_PROXY", url}, {"ALL_PROXY", url}})));
  CHECK(proxy.log().empty());
  CHECK(exited(deploy_with(direct() + ", proxy-url: '" + url + "'", "token: " + token)));
  CHECK(says(proxy.log(), "CONNECT 127.0.0.1:" + port()));
  CHECK(exited(deploy_with("server: 'https://kubernetes.test', " + ca(), "token: " + token, {{"https_proxy", url}})));
  CHECK(says(proxy.log(), "CONNECT kubernetes.test:443"));
}

TEST_CASE_FIXTURE(Connecting, "a server that is not there is an error that says what to check") {
  const std::string closed = Server(cluster, "proxy 0").port();
  CHECK(refused(deploy_with("server: 'https://127.0.0.1:" + closed + "', " + ca(), "token: " + token),
                {"cannot reach https://127.0.0.1", "Check that the cluster is running"}));
}

TEST_CASE_FIXTURE(Connecting, "-f reads an https URL, which gets none of the cluster's credentials") {
  folder.write("www/app.yaml", config_map("downloaded"));
  const Server web(cluster, "files " + folder.path("www"));
  const std::string site = "https://localhost:" + web.port();
  const std::string user = "token: " + token + ", client-certificate: " + cluster.path("pki/admin.crt") +
                           ", client-key: " + cluster.path("pki/admin.key");
  const Variables trusting = {{"KUBECONFIG", kubeconfig(direct(), user)},
                              {"SSL_CERT_FILE", cluster.path("pki/ca.crt")}};
  const std::string command = davit_program() + " deploy -a app -y -f ";
  CHECK(exited(run(words(command + site + "/moved"), "", trusting)));
  CHECK(exists("configmap/downloaded"));
  CHECK(omits(lower(web.log()), "authorization"));
  CHECK(omits(web.log(), "admin"));
  CHECK(refused(run(words(command + site + "/absent.yaml?key=private"), "", trusting),
                {"/absent.yaml: cannot download it: HTTP status 404"}));
  CHECK(refused(davit("deploy -a app -y -f " + site + "/app.yaml"), {"cannot download it"}));
  CHECK(refused(davit("deploy -a app -y -f http://localhost:" + web.port() + "/app.yaml"), {"plain http"}));
}

}  // namespace
}  // namespace davit::test
