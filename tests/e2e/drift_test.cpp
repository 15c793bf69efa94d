// "No changes" is said only when it is so.
#include "support/scenario.hpp"

namespace davit::test {
namespace {

struct Drift : Scenario {
  // Both the manifests and the stored revision must show the edit, and a deploy must take it back.
  void check_repaired(const std::string& manifests, const std::string& what, const std::string& edit) const {
    CAPTURE(edit);
    const auto content = [&] { return value(what, what.starts_with("role/") ? "rules" : "spec"); };
    const std::string before = content();
    patch(what, edit);
    REQUIRE(content() != before);
    CHECK(exited(diff(manifests), 3));
    CHECK(exited(davit("diff -a app --exit-code"), 3));
    CHECK(says(deploy(manifests).out, "1 updated"));
    CHECK(content() == before);
  }

  // As a restore from a backup does it.
  void restore(const std::string& what) const {
    Json body = get(what);
    for (const char* key : {"uid", "resourceVersion", "managedFields"}) body["metadata"].erase(key);
    kubectl("delete " + what);
    kubectl("create --field-manager restore --validate=false -f -", to_json(body));
  }
};

TEST_SUITE_BEGIN("drift");

TEST_CASE_FIXTURE(Drift, "an edit of an empty value, or of a list, is shown and repaired") {
  const std::string manifests = object("networking.k8s.io/v1", "NetworkPolicy", "deny",
                                       "spec: {podSelector: {}, policyTypes: [Ingress], ingress: []}") +
                                role("Role", "none", "") +
                                service("dns", "ports: [{name: tcp, port: 53}, {name: udp, port: 53, protocol: UDP}]") +
                                workload("web", {.spec = "replicas: 0",
                                                 .pod = "initContainers: [{name: a, image: i}, {name: b, image: i}]",
                                                 .container = "env: [{name: A}, {name: B}]"});
  REQUIRE(exited(deploy(manifests)));
  check_repaired(manifests, "networkpolicy/deny", "spec: {ingress: [{}]}");
  check_repaired(manifests, "networkpolicy/deny", "spec: {podSelector: {matchLabels: {matches: nothing}}}");
  check_repaired(manifests, "role/none", "rules: [{apiGroups: [''], resources: [secrets], verbs: [get]}]");
  check_repaired(manifests, "service/dns", "spec: {ports: [{name: udp, port: 53, protocol: UDP}]}");
  check_repaired(manifests, "deployment/web",
                 "spec: {template: {spec: {initContainers: [{name: b, image: i}, {name: a, image: i}]}}}");
  check_repaired(manifests, "deployment/web",
                 "spec: {template: {spec: {containers: [{name: main, image: 'app:1', env: [{name: B}, {name: A}]}]}}}");
  CHECK(exited(diff(manifests), 0));
}

TEST_CASE_FIXTURE(Drift, "an undone rollout does not pass for the manifest whose digest it brings back") {
  const std::string first = workload("web", {.spec = "replicas: 1"});
  REQUIRE(exited(deploy(first)));
  REQUIRE(exited(deploy(workload("web", {.spec = "replicas: 3", .container = "env: [{name: A}]"}))));
  kubectl("rollout undo deployment/web");
  REQUIRE(exited(deploy(first)));
  CHECK(value("deployment/web", "spec.replicas") == "1");
}

TEST_CASE_FIXTURE(Drift, "a changed manifest is applied, although its value reads as the same amount") {
  cluster.apply(definition("Engine"));
  REQUIRE(exited(deploy(custom("Engine", "one", "version: '1.3'"))));
  kubectl(std::string(apply_input) + " --field-manager operator", custom("Engine", "one", "version: '1.3'"));
  CHECK(says(deploy(custom("Engine", "one", "version: '1.30'")).out, "1 updated"));
  CHECK(value("engine/one", "spec.version") == "1.30");
}

TEST_CASE_FIXTURE(Drift, "a changed manifest is stored, although the cluster was edited to match it") {
  REQUIRE(exited(deploy(config_map("one", "a: broken"))));
  patch("configmap/one", "data: {a: mended}");
  CHECK(says(deploy(config_map("one", "a: mended")).out, "1 updated"));
  CHECK(exited(davit("diff -a app --exit-code"), 0));
  REQUIRE(exited(deploy(config_map("one", "a: later"))));
  REQUIRE(exited(davit("rollback -a app -y")));
  CHECK(value("configmap/one", "data.a") == "mended");
}

TEST_CASE_FIXTURE(Drift, "pods go back to the default account when the manifest names none any more") {
  REQUIRE(exited(deploy(account("robot") + workload("web", {.pod = "serviceAccountName: robot"}))));
  CHECK(says(deploy(workload("web")).out, "1 updated, 1 deleted"));
  CHECK(omits(value("deployment/web", "spec.template.spec"), "robot"));
  CHECK(exited(diff(workload("web")), 0));
}

TEST_CASE_FIXTURE(Drift, "a new API version is written at once, and a manager's version that is gone blocks nothing") {
  const std::string open = "x-kubernetes-preserve-unknown-fields: true";
  const auto gear = [](const std::string& version, const std::string& spec) {
    return object("example.com/" + version, "Gear", "one", "spec: {" + spec + "}");
  };
  cluster.apply(versioned_definition("Gear", {{"v1beta1", open}, {"v1", open}}));
  REQUIRE(exited(deploy(gear("v1beta1", "size: 1"))));
  kubectl(std::string(apply_input) + " --field-manager other", gear("v1beta1", "colour: red"));
  CHECK(says(deploy(gear("v1", "size: 1")).out, "1 updated"));

  cluster.apply(versioned_definition("Gear", {{"v1", open}}));
  REQUIRE(eventually([&] { return cluster.try_kubectl("get --raw /apis/example.com/v1beta1/gears").code != 0; }));
  CHECK(exited(diff(gear("v1", "size: 2")), 3));
  CHECK(exited(deploy(gear("v1", "size: 2"))));
  CHECK(value("gear/one", "spec") == R"({"colour":"red","size":2})");
}

TEST_CASE_FIXTURE(Drift, "a dropped key goes after a restore, and after a reset of managedFields") {
  const auto manifests = [](const std::string& data) {
    return config_map("restored", data) + secret("restored", data) + config_map("reset", data) + secret("reset", data);
  };
  REQUIRE(exited(deploy(manifests("kept: a, dropped: b"))));
  for (const std::string kind : {"configmap", "secret"}) {
    restore(kind + "/restored");
    patch(kind + "/reset", "metadata: {managedFields: [{}]}");
  }
  patch("configmap/restored", "data: {added: c}");
  SUBCASE("at once") {}
  SUBCASE("after an unchanged deploy") { CHECK(says(deploy(manifests("kept: a, dropped: b")).out, "No changes")); }
  CHECK(says(deploy(manifests("kept: a")).out, "4 updated"));
  for (const char* what : {"configmap/restored", "secret/restored", "configmap/reset", "secret/reset"}) {
    CHECK(omits(value(what, "data"), "dropped"));
  }
  CHECK(value("configmap/restored", "data.added") == "c");
  CHECK(says(remove().out, "4 deleted"));
}

TEST_CASE_FIXTURE(Drift, "an unchanged deploy refreshes a stale inventory if it may, and writes nothing else") {
  const std::string manifests = config_map("one") + config_map("two");
  REQUIRE(exited(deploy(manifests)));
  const std::string limited = user_with(
      "{apiGroups: [''], resources: [configmaps], verbs: [get, list]}, {apiGroups: [''], resources: [configmaps], "
      "resourceNames: [one, two], verbs: [patch]}");
  kubectl("annotate configmap/one note=added");
  const Ran unable = deploy(manifests, limited);
  CHECK(exited(unable));
  CHECK(says(unable.out, "No changes: 2 unchanged"));
  CHECK(omits(unable.err, "warning"));

  cluster.audit();
  CHECK(says(davit("deploy -a app -f -", manifests).out, "No changes: 2 unchanged"));
  Audit audit = cluster.audit();
  CHECK(audit.matching("davit dry-run") == Words{"davit dry-run configmaps " + in("one")});
  CHECK(audit.writes() == Words{"davit patch configmaps " + in("davit.app")});
  CHECK(json_of(davit("history -a app -o json")).at("revisions").size() == 1);

  cluster.audit();
  REQUIRE(exited(deploy(manifests)));
  audit = cluster.audit();
  CHECK(audit.matching("davit dry-run").empty());
  CHECK(audit.writes().empty());
}

TEST_CASE_FIXTURE(Drift, "a probe can change its type after a restore, and a container can go") {
  const auto web = [](const std::string& image, const std::string& probe, const std::string& pod) {
    return workload("web", {.image = image,
                            .spec = "replicas: 0",
                            .pod = pod,
                            .container = "readinessProbe: {" + probe + ": {port: 80}}"});
  };
  const std::string setup = "initContainers: [{name: setup, image: i}]";
  REQUIRE(exited(deploy(web("app:1", "httpGet", setup))));
  restore("deployment/web");
  SUBCASE("at once") {}
  SUBCASE("after another change") { REQUIRE(exited(deploy(web("app:2", "httpGet", setup)))); }
  REQUIRE(exited(deploy(web("app:2", "tcpSocket", ""))));
  CHECK(omits(value("deployment/web", "spec"), "httpGet"));
  CHECK(omits(value("deployment/web", "spec"), "setup"));
  CHECK(exited(diff(web("app:2", "tcpSocket", "")), 0));
}

TEST_CASE_FIXTURE(Drift, "a CA bundle that its server has replaced stays until the manifest has another") {
  const std::string what = "validatingwebhookconfiguration/" + ns;
  const auto manifest = [&](const std::string& version, const std::string& bundle) {
    return object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration",
                  ns + ", labels: {v: " + version + "}",
                  "webhooks: [{name: a.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: "
                  "{url: 'https://127.0.0.1:1', caBundle: " +
                      bundle + "}}]");
  };
  REQUIRE(exited(deploy(manifest("one", "b25l"))));
  kubectl("patch " + what +
          R"( --field-manager server -p {"webhooks":[{"name":"a.example.com","clientConfig":{"caBundle":"b3du"}}]})");
  CHECK(exited(diff(manifest("one", "b25l")), 0));
  REQUIRE(exited(deploy(manifest("two", "b25l"))));
  CHECK(says(to_json(get(what)), "b3du"));
  REQUIRE(exited(deploy(manifest("two", "dHdv"))));
  CHECK(says(to_json(get(what)), "dHdv"));
  CHECK(exited(remove()));
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
