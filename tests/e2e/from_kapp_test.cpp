// Taking over from kapp and kubectl. The suite real_kapp starts from a state that kapp itself left.
#include <csignal>

#include "base/bytes.hpp"
#include "support/scenario.hpp"

namespace davit::test {
namespace {

// Writes what kapp would have: its record, and objects with its label wherever the manifests say LABEL.
struct KappScenario : Scenario {
  void record(const std::string& name = "app", const std::string& used = "ConfigMap Service Deployment Widget") const {
    Json spec = {
        {"labelKey", "kapp.k14s.io/app"},
        {"labelValue", ns},
        {"lastChange", {{"startedAt", "2026-01-02T03:04:05.6Z"}, {"successful", true}, {"namespaces", Words{ns}}}}};
    const std::map<std::string, std::string> groups = {{"Deployment", "apps"}, {"Widget", "example.com"}};
    for (const std::string& kind : words(used)) {
      spec["usedGKs"].push_back({{"Group", groups.contains(kind) ? groups.at(kind) : ""}, {"Kind", kind}});
    }
    const std::string change = "app-change-x, labels: {kapp.k14s.io/is-app-change: '', kapp.k14s.io/app-change-app: " +
                               split(name, '.').front() + "}";
    kubectl("create --field-manager kapp -f -",
            config_map(name + ", labels: {kapp.k14s.io/is-app: '', team: red}", "spec: " + to_json(to_json(spec))) +
                config_map(change, "spec: " + to_json(to_json(spec["lastChange"]))));
  }

  void written_by_kapp(const std::string& manifests) const {
    std::string text;
    for (const Object& object : objects(manifests)) {
      Json body = object.body();
      const std::string key = join({ns, object.id().group, object.id().kind, object.id().name}, "/");
      const Json labels = {{"kapp.k14s.io/app", ns},
                           {"kapp.k14s.io/association", "v1." + md5_hex(key.substr(0, key.find("-ver-")))}};
      body["metadata"]["labels"].update(labels);
      if (has(body, "spec.template")) body["spec"]["template"]["metadata"]["labels"].update(labels);
      if (has(body, "spec.selector")) {
        (has(body, "spec.template") ? body["spec"]["selector"]["matchLabels"]
                                    : body["spec"]["selector"])["kapp.k14s.io/app"] = ns;
      }
      body["metadata"]["annotations"].update({{"kapp.k14s.io/identity", "v1;" + key + ";" + object.api_version()},
                                              {"kapp.k14s.io/original", to_json(body)}});
      text += to_json(body) + "\n";
    }
    kubectl("create --field-manager kapp-linux-amd64 -f -", text);
  }
};

}  // namespace

TEST_SUITE_BEGIN("from_kapp");

TEST_CASE_FIXTURE(KappScenario,
                  "list, inspect, label, app-change and delete see kapp's apps, under either name of the record") {
  record("app.apps.k14s.io");
  written_by_kapp(config_map("a") + config_map("kept" + kapp({{"delete-strategy", "orphan"}})) + account("unlisted"));
  apply(config_map("copy, labels: {kapp.k14s.io/app: " + ns + "}") +
        config_map("disposable, labels: {kapp.k14s.io/app: " + ns + "}" + kapp({{"owned-for-deletion", ""}})));
  CHECK(says(davit("list").out, "deployed by kapp"));
  CHECK(occurrences(davit("inspect -a app").out, "written by kapp") == 2);
  CHECK(davit("label -a app").out == "kapp.k14s.io/app=" + ns);
  CHECK(says(davit("app-change list -a app").out, "app-change-x  2026-01-02T03:04:05Z"));
  CHECK(refused(davit("history -a app"), {"still kapp's"}));
  CHECK(refused(deploy(config_map("a"), "-a another"), {"belongs to the kapp app"}));
  CHECK(refused(remove(user_with("{apiGroups: [''], resources: [configmaps], verbs: ['*']}")),
                {"cannot list", "nothing was changed"}));
  CHECK(omits(ended(remove("--diff-run")).out, "ServiceAccount/unlisted"));

  cluster.audit();
  REQUIRE(exited(remove("--dangerous-disable-gk-scoping")));
  CHECK(cluster.audit().writes().back() == "davit delete configmaps " + in("app.apps.k14s.io"));
  CHECK(names("configmaps,serviceaccounts") == "copy kept kube-root-ca.crt default");
  CHECK(names("configmaps", "-l kapp.k14s.io/orphaned,!kapp.k14s.io/app") == "kept");
  CHECK(says(deploy(config_map("kept")).out, "= adopt"));
}

TEST_CASE_FIXTURE(KappScenario, "an interrupted takeover resumes, and kapp's records go last") {
  record();
  written_by_kapp(workload("web") + config_map("gone") + secret("login-ver-1" + kapp({{"versioned", ""}})));
  REQUIRE(eventually([&] { return value("deployment/web", "status.readyReplicas") == "1"; }));
  const std::string pods = names("pods");
  const std::string manifests = workload("web") + secret("login" + kapp({{"versioned", ""}}), "password: changed") +
                                service("slow, annotations: {stand-in/ignore: ''}", "type: LoadBalancer");
  const auto first = start("deploy -a app -y --dangerous-disable-gk-scoping", manifests);
  REQUIRE(first->prints("no load balancer address"));
  CHECK(says(first->so_far().out, "This takes over kapp's app app"));
  first->signal(SIGTERM);
  CHECK(exited(first->wait(), 143));
  CHECK(names("configmaps", "-l kapp.k14s.io/is-app") == "app");

  kubectl("annotate service slow stand-in/ignore-");
  REQUIRE(exited(deploy(manifests)));
  CHECK(names("configmaps") == "davit.app kube-root-ca.crt");
  CHECK(names("configmaps", "-l team=red") == "davit.app");
  CHECK(names("secrets", "-l davit/app") == "login-ver-1 login-ver-2");
  CHECK(omits(kubectl("get secrets,deployments -o yaml"), "kapp.k14s.io/original"));
  CHECK(names("pods") == pods);
  CHECK(exited(diff(manifests), 0));
}

TEST_CASE_FIXTURE(KappScenario, "a takeover with --patch under a new name leaves the rest the app's") {
  record("old");
  written_by_kapp(config_map("a") + config_map("b"));
  REQUIRE(exited(deploy(config_map("a"), "--patch --prev-app old")));
  CHECK(names("configmaps") == "a b davit.app kube-root-ca.crt");
  REQUIRE(exited(remove()));
  CHECK(names("configmaps") == "kube-root-ca.crt");
}

TEST_CASE_FIXTURE(KappScenario,
                  "in an app that was kapp's, the scoping rules and annotations decide which selectors get its label") {
  cluster.apply(definition("Widget"));
  record();
  const std::string widgets = "resourceMatchers: [{customResourceMatcher: {}}]";
  const std::string manifests = kapp_config("labelScopingRules: [{path: [spec, always], " + widgets +
                                            "}, {path: [spec, usually], isDefault: true, " + widgets +
                                            "}, {path: [spec, absent], " + widgets + "}]") +
                                custom("Widget", "w", "always: {a: b}, usually: {a: b}") +
                                custom("Widget", "none" + kapp({{"disable-label-scoping", ""}}), "always: {a: b}") +
                                service("scoped") +
                                service("plain" + kapp({{"disable-default-label-scoping-rules", ""}}));
  const auto scoped = [&](const std::string& what) { return occurrences(value(what, "spec"), "kapp.k14s.io/app"); };
  REQUIRE(exited(deploy(manifests)));
  CHECK(std::vector{scoped("widget/w"), scoped("widget/none"), scoped("service/scoped"), scoped("service/plain")} ==
        std::vector<std::size_t>{2, 0, 1, 0});
  REQUIRE(exited(deploy(manifests, "--default-label-scoping-rules=false")));
  CHECK(std::vector{scoped("widget/w"), scoped("service/scoped")} == std::vector<std::size_t>{1, 0});
}

TEST_CASE_FIXTURE(Scenario, "what kubectl applied, on the client or on the server, is taken over with the same pods") {
  CHECK(says(diff(config_map("new"), "--take-over").err, "nothing to take over"));
  for (const std::string side : {"false", "true"}) {
    const std::string name = "server-side-" + side;
    kubectl("apply -f - --server-side=" + side, workload(name) + service(name) + config_map(name, "keep: a, drop: b"));
    REQUIRE(eventually([&] { return value("deployment/" + name, "status.readyReplicas") == "1"; }));
    const std::string pods = kubectl("get pods -o jsonpath={..uid}");
    const std::string manifests = workload(name) + service(name) + config_map(name, "keep: a");
    REQUIRE(exited(deploy(manifests, "--take-over")));
    CHECK(kubectl("get pods -o jsonpath={..uid}") == pods);
    CHECK(value("configmap/" + name, "data") == R"({"keep":"a"})");
    CHECK(exited(diff(manifests), 0));
    REQUIRE(exited(deploy(replace_all(manifests, "app:1", "app:2"))));
    REQUIRE(exited(remove()));
    CHECK(names("pods,services,deployments").empty());
  }
}

TEST_CASE_FIXTURE(KappScenario, "a takeover keeps the values that a rebase rule or an autoscaler keeps") {
  record();
  written_by_kapp(config_map("a", "password: generated") + workload("web", {.spec = "replicas: 3"}));
  apply(object(
      "autoscaling/v1", "HorizontalPodAutoscaler", "web",
      "spec: {minReplicas: 3, maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}"));
  const std::string config = kapp_config(
      "rebaseRules: [{path: [data, password], type: copy, sources: [existing, new], resourceMatchers: [{allMatcher: "
      "{}}]}]");
  REQUIRE(exited(deploy(config + config_map("a", "password: placeholder") + workload("web", {.spec = "replicas: 1"}))));
  CHECK(value("configmap/a", "data.password") == "generated");
  CHECK(value("deployment/web", "spec.replicas") == "3");
  CHECK(value("deployment/web", "status.replicas") == "3");
}

TEST_SUITE_END();

}  // namespace davit::test
