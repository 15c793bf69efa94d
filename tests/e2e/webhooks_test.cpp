// Webhooks and APIServices, which the API server really calls here.
#include <optional>

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "source/files.hpp"
#include "support/scenario.hpp"

namespace davit::test {
namespace {

const std::string address = "127.77.200.1";

TEST_SUITE_BEGIN("webhooks");

TEST_CASE_FIXTURE(
    Scenario, "a fail-closed webhook comes between its backend and what it intercepts, and a deploy can repair it") {
  std::optional<Server> backend(std::in_place, cluster, "webhook " + address);
  const std::string port = backend->port();
  const std::string configuration =
      object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "checker",
             fmt::format(R"(webhooks:
- name: checker.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {{service: {{namespace: hooks, name: checker, port: {}}}, caBundle: {}}}
  rules: [{{apiGroups: [example.com], apiVersions: ['*'], resources: ['*'], operations: ['*']}}])",
                         port, base64_encode(source::read_file(cluster.path("pki/ca.crt")))));
  const std::string system = definition("Widget") + configuration + name_space("hooks") + workload("hooks/checker") +
                             service("hooks/checker", "clusterIP: " + address + ", ports: [{port: " + port + "}]");
  const Ran first = deploy(custom("Widget", "one") + system);
  REQUIRE(exited(first));
  CHECK(first.err.find("ready    Deployment/checker") < first.err.find("created  Widget/one"));
  Audit audit = cluster.audit();
  CHECK(
      audit.in_order("davit patch deployments hooks/checker", "davit patch validatingwebhookconfigurations /checker"));
  CHECK(audit.in_order("davit patch validatingwebhookconfigurations /checker", "davit patch widgets " + in("one")));
  REQUIRE(eventually([&] {
    return contains(diff(custom("Widget", "one, labels: {verdict: deny}") + system).err, "not on my watch");
  }));

  backend.reset();
  CHECK(refused(davit("deploy -a stranger -y -f -", custom("Widget", "two")), {"failed calling webhook"}));
  cluster.audit();
  const auto repairing = start("deploy -a app -y", custom("Widget", "one", "size: 2") + system);
  REQUIRE(repairing->prints("its webhook is down, and this deploy may repair it"));
  REQUIRE(eventually([&] { return !cluster.audit().matching("davit patch widgets").empty(); }));
  backend.emplace(cluster, "webhook " + address + " " + port);
  CHECK(exited(repairing->wait()));

  REQUIRE(exited(remove("--wait=false")));
  audit = cluster.audit();
  CHECK(audit.in_order("davit delete widgets " + in("one"), "davit delete validatingwebhookconfigurations /checker"));
  CHECK(audit.in_order("davit delete validatingwebhookconfigurations /checker",
                       "davit delete deployments hooks/checker"));
}

TEST_CASE_FIXTURE(Scenario, "an injected CA bundle and aggregated rules are never blanked") {
  const auto manifests = [](const std::string& version) {
    return object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration",
                  "injected, labels: {v: " + version + "}",
                  "webhooks: [{name: a.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: "
                  "{url: 'https://127.0.0.1:1', caBundle: Cg==}}]") +
           role("ClusterRole", "whole, labels: {v: " + version + "}", "") +
           "aggregationRule: {clusterRoleSelectors: [{matchLabels: {part: whole}}]}\n" +
           role("ClusterRole", "part, labels: {part: whole}", "{apiGroups: [''], resources: [pods], verbs: [get]}");
  };
  REQUIRE(exited(deploy(manifests("one"))));
  kubectl(
      R"(patch mutatingwebhookconfiguration/injected -p {"webhooks":[{"name":"a.example.com","clientConfig":{"caBundle":"Y2E="}}]})");
  REQUIRE(eventually([&] { return has(get("clusterrole/whole"), "rules"); }));
  const Ran ran = deploy(manifests("two"), "-c");
  CHECK(says(ran.out, "2 updated"));
  CHECK(omits(ran.out, "rules"));
  CHECK(says(to_json(get("mutatingwebhookconfiguration/injected")), "Y2E="));
}

TEST_CASE_FIXTURE(Scenario, "an APIService is awaited, and while it is dead its objects are not taken for gone") {
  const std::string group = "dead.example.com";
  const std::string crd = replace_all(definition("Relic"), "example.com", group);
  cluster.apply(crd);
  REQUIRE(exited(deploy(object(group + "/v1", "Relic", "one") + config_map("one"))));
  cluster.kubectl("delete -f -", crd);
  REQUIRE(eventually([&] { return !exists("apiservice/v1." + group); }));
  const std::string api = object(
      "apiregistration.k8s.io/v1", "APIService", "v1." + group,
      "spec: {group: " + group +
          ", version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: " + ns + ", name: none}}");
  CHECK(refused(davit("deploy -a api -y -f - --wait-timeout 3s", api),
                {"APIService/v1.dead.example.com: not ready after 3s"}));

  REQUIRE(eventually(
      [&] { return contains(diff(config_map("one")).err, "the API server for dead.example.com does not answer"); }));
  const Ran unrelated = deploy(config_map("one", "a: c"));
  CHECK(exited(unrelated));
  CHECK(says(unrelated.err, "cannot be pruned now"));
  CHECK(says(davit("inspect -a app").out, "its API server does not answer"));
  CHECK(refused(remove(), {"Relic/one"}));
  CHECK(exited(davit("delete -a api -y")));
}

}  // namespace
}  // namespace davit::test
