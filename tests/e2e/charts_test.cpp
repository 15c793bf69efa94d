// Charts and kustomizations, with the real helm and kustomize.
#include "support/charts.hpp"

#include <csignal>

#include <fmt/format.h>

#include "base/environment.hpp"
#include "source/files.hpp"

namespace davit::test {
namespace {

// `at` gives the flags for a version of examples/chart.
void go_through_life(ChartScenario& scenario, const std::function<std::string(const std::string&)>& at) {
  const Ran first = scenario.davit("deploy -a app -y " + at("1.0.0"));
  REQUIRE(exited(first));
  CHECK(says(first.out, "port-forward service/app"));
  const std::string password = scenario.secret_value("app", "password");
  CHECK(exited(scenario.davit("diff -a app --exit-code " + at("1.0.0")), 0));
  REQUIRE(exited(scenario.davit("deploy -a app -y --set image=guestbook:2 " + at("1.1.0"))));
  CHECK(says(scenario.value("deployment/app", "spec"), "guestbook:2"));

  scenario.variables["PATH"] = "/nowhere";
  REQUIRE(exited(scenario.davit("rollback -a app -y")));
  CHECK(says(scenario.value("deployment/app", "spec"), "guestbook:1.0"));
  CHECK(scenario.secret_value("app", "password") == password);
  CHECK(occurrences(scenario.davit("history -a app").out, "guestbook-1.0.0") == 2);
  CHECK(scenario.davit("history -a app --values 2").out == "image: guestbook:2\n");
  CHECK(says(scenario.davit("test -a app").out, "1 test passed"));
  CHECK(says(scenario.remove().out, "pre-delete hook"));
  CHECK(scenario.names("deployments,jobs,secrets,services").empty());
  scenario.variables.erase("PATH");
}

struct PackagedScenario : ChartScenario {
  void package() const {
    for (const std::string version : {"1.0.0", "1.1.0"})
      REQUIRE(exited(helm("package examples/chart --version " + version + " -d " + folder.path("repository"))));
  }
  [[nodiscard]] std::string archive(const std::string& version) const {
    return folder.path("repository/guestbook-" + version + ".tgz");
  }
};

TEST_SUITE_BEGIN("charts");

TEST_CASE_FIXTURE(PackagedScenario,
                  "a chart from a folder or an archive is deployed, upgraded, rolled back, tested and deleted") {
  if (!has_renderers()) return;
  package();
  go_through_life(*this, [&](const std::string& version) {
    return "--chart " + (version == "1.0.0" ? "examples/chart" : archive(version));
  });
}

TEST_CASE_FIXTURE(PackagedScenario, "so is one from a repository, which is asked once for each exact version") {
  if (!has_renderers()) return;
  package();
  REQUIRE(exited(helm("repo index " + folder.path("repository"))));
  std::optional<Server> server(std::in_place, cluster, "files " + folder.path("repository"));
  variables["SSL_CERT_FILE"] = cluster.path("pki/ca.crt");
  const std::string flags = "--chart guestbook --repo https://127.0.0.1:" + server->port();
  go_through_life(*this, [&](const std::string& version) { return flags + " --chart-version " + version; });
  CHECK(exited(davit("render " + flags)));
  server.reset();
  CHECK(exited(davit("render " + flags + " --chart-version 1.1.0")));
  CHECK(refused(davit("render " + flags + " --chart-version ^1"), {"connection refused"}));
}

TEST_CASE_FIXTURE(PackagedScenario, "so is one from an OCI registry") {
  if (!has_renderers()) return;
  package();
  Process registry(words("crane registry serve --address 127.0.0.1:0"), {});
  REQUIRE(registry.prints("\n"));
  const std::string address = "oci://127.0.0.1:" + words(trim(registry.so_far().err)).back() + "/charts";
  for (const std::string version : {"1.0.0", "1.1.0"})
    REQUIRE(exited(helm("push --plain-http " + archive(version) + " " + address)));
  go_through_life(*this, [&](const std::string& version) {
    return "--chart " + address + "/guestbook --chart-version " + version;
  });
}

TEST_CASE_FIXTURE(ChartScenario,
                  "a chart sees the cluster, its own CRDs and whether it is upgraded; crds/ is shared and stays") {
  if (!has_renderers()) return;
  folder.write("chart/crds/cart.yaml", definition("Cart"));
  const std::string seen =
      R"(seen: '{{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has "example.com/v1/Cart" }} {{ .Release.IsUpgrade }}')";
  chart(config_map("{{ .Release.Name }}", seen) + custom("Cart", "{{ .Release.Name }}"));
  REQUIRE(exited(deploy_chart()));
  CHECK(value("configmap/app", "data.seen") == fmt::format("{} true false", cluster.minor_version()));

  folder.write("chart/crds/cart.yaml", definition("Cart", "Namespaced", "phase: {type: string}"));
  chart(config_map("{{ .Release.Name }}", seen + R"(, old: '{{ .Capabilities.APIVersions.Has "policy/v1beta1" }}')"));
  REQUIRE(exited(deploy_chart()));
  CHECK(value("configmap/app", "data") ==
        fmt::format(R"({{"old":"false","seen":"{} true true"}})", cluster.minor_version()));
  CHECK(says(value("crd/carts.example.com", "spec"), "phase"));
  CHECK(says(deploy_chart("-a second").out, "1 skipped"));
  CHECK(says(remove().out, "release"));
  CHECK(exists("crd/carts.example.com"));
}

TEST_CASE_FIXTURE(ChartScenario,
                  "lookup runs as the caller; where it cannot, an install warns and an upgrade refuses") {
  if (!has_renderers()) return;
  apply(config_map("outside", "a: found"));
  const std::string looks =
      config_map("main", R"(a: '{{ ((lookup "v1" "ConfigMap" .Release.Namespace "outside").data).a }}')");
  chart(looks + definition("Till") + custom("Till", "one"));
  CHECK(says(deploy_chart().err, "lookup, which cannot run"));
  CHECK(value("configmap/main", "data.a").empty());
  variables["HELM_KUBEASUSER"] = "nobody";
  REQUIRE(exited(deploy_chart()));
  CHECK(value("configmap/main", "data.a") == "found");
  const std::string reader =
      user_with("{apiGroups: [''], resources: [configmaps], resourceNames: [davit.app], verbs: [get]}");
  CHECK(refused(diff_chart(reader), {"lookup, which cannot run", "user-of-" + ns}));

  chart(looks + definition("Till") + definition("Shelf") + custom("Shelf", "one"));
  CHECK(refused(deploy_chart(), {"an upgrade without it", "Apply the new CRDs first", "nothing was changed"}));
  const Json rendered = json_of(davit("render -a app -o json --chart " + folder.path("chart")));
  for (const Json& each : list_at(rendered, "manifests")) {
    if (text_at(each, "metadata.name").starts_with("shel")) apply(to_json(each));
  }
  CHECK(exited(deploy_chart()));
}

TEST_CASE_FIXTURE(ChartScenario, "values reach the chart as they are given, and are never reused unasked") {
  if (!has_renderers()) return;
  chart("{apiVersion: v1, kind: ConfigMap, metadata: {name: main}, data: {all: {{ toJson .Values | quote }} }}");
  const std::string flags =
      "--values " + folder.write("a,b.yaml", "list: [1]\r\nimage: one\r\n") +
      " --set list={2,3},image=$(x)`y` --set-string n=007 --set-file text=" + folder.write("text", "a\nb");
  REQUIRE(exited(deploy_chart(flags + " -f " + folder.write("more.yaml", config_map("more")))));
  CHECK(value("configmap/main", "data.all") == R"({"image":"$(x)`y`","list":[2,3],"n":"007","text":"a\nb"})");
  CHECK(exists("configmap/more"));
  CHECK(omits(value("configmap/davit.app", "data"), "007"));
  const std::string exported = folder.write("exported.yaml", davit("history -a app --values 1").out);
  CHECK(exited(diff_chart("--values " + exported + " -f " + folder.path("more.yaml")), 0));
  REQUIRE(exited(deploy_chart()));
  CHECK(value("configmap/main", "data.all") == R"({"image":"app:1"})");
  chart(source::read_file(folder.path("chart/templates/all.yaml")), "1.0.1");
  CHECK(says(deploy_chart().out, "No changes to objects"));
  CHECK(says(davit("history -a app").out, "shop-1.0.1"));
}

TEST_CASE_FIXTURE(ChartScenario, "--create-namespace makes a namespace that is nobody's") {
  if (!has_renderers()) return;
  ns += "-new";
  CHECK(refused(davit("deploy -a app -y -k examples/kustomize/prod"), {"--create-namespace"}));
  REQUIRE(exited(davit("deploy -a app -y -k examples/kustomize/prod --create-namespace")));
  CHECK(value("deployment/worker", "spec.replicas") == "3");
  // Without kustomize, kubectl builds it.
  variables["PATH"] = cluster.path("");
  CHECK(exited(davit("diff -a app --exit-code -k examples/kustomize/prod"), 0));
  CHECK(exited(davit("deploy -a other -y -f - --create-namespace", config_map("other"))));
  REQUIRE(exited(remove()));
  CHECK(omits(value("namespace/" + ns, "metadata.labels"), "davit"));
  CHECK(exists("configmap/other"));
}

TEST_CASE_FIXTURE(ChartScenario, "a mistake names the template, the flag or the program, and changes nothing") {
  if (!has_renderers()) return;
  const auto only_error = [&](const std::string& arguments) {
    const Json errors = at(json_of(davit("deploy -a app -y -o json " + arguments)), "errors");
    CHECK(errors.size() == 1);
    return to_json(errors);
  };
  CHECK(says(only_error("-f examples/chart"), "--chart examples/chart"));
  CHECK(says(only_error("-f examples/kustomize/prod"), "-k examples/kustomize/prod"));
  CHECK(says(only_error("-f examples/shop --set a=b"), "applies only to --chart"));
  CHECK(says(only_error("-k examples/shop"), "kustomize: unable to find"));
  CHECK(says(only_error("--chart " + chart(workload("web", {.container = "imge: x"}))), "chart/templates/all.yaml"));
  CHECK(says(only_error("--chart " + chart(R"({{ required "give a host" .Values.host }})")), "give a host"));
  CHECK(says(only_error("--chart examples/chart --values " + folder.write("bad.yaml", "a: [")), "bad.yaml"));
  variables["PATH"] = folder.path("bin");
  CHECK(says(only_error("--chart examples/chart"), "helm is not installed; get it from"));
  CHECK(says(only_error("-k examples/kustomize/prod"), "neither kustomize nor kubectl is installed"));

  variables["PATH"] += ":" + environment("PATH");
  folder.write("bin/helm", "#!/bin/sh\necho still thinking >&2\necho $$ >" + folder.path("pid") + "\nexec sleep 600\n");
  CHECK(says(only_error("--chart examples/chart --render-timeout 1s"), "helm gave no answer in 1s"));
  folder.write("pid", "");
  const auto interrupted = start("deploy -a app -y --chart examples/chart");
  REQUIRE(eventually([&] { return source::read_file(folder.path("pid")).ends_with('\n'); }));
  interrupted->signal(SIGTERM);
  CHECK(exited(interrupted->wait(), 143));
  const std::string process = "/proc/" + std::string(trim(source::read_file(folder.path("pid"))));
  CHECK(eventually([&] { return !std::filesystem::exists(process + "/fd/0"); }));
  CHECK(cluster.audit().writes().empty());
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
