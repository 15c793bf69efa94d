// Charts and kustomizations, with the real helm and kustomize.
#include "support/charts.hpp"

#include <csignal>
#include <thread>

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/environment.hpp"
#include "source/files.hpp"
#include "support/documents.hpp"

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
                  "lookup runs as the caller, also beside new CRDs, and what is forbidden is never absent") {
  if (!has_renderers()) return;
  apply(config_map("outside", "a: found"));
  const std::string looks =
      config_map("main", R"(a: '{{ ((lookup "v1" "ConfigMap" .Release.Namespace "outside").data).a }}')");
  chart(looks + definition("Till") + custom("Till", "one"));
  // None of these may lead Helm elsewhere.
  variables["HELM_KUBEASUSER"] = "nobody";
  variables["KUBECONFIG"] = folder.write("other", "not a kubeconfig");
  const std::string own = " --kubeconfig " + cluster.path("kubeconfig");
  REQUIRE(exited(deploy_chart(own)));
  CHECK(value("configmap/main", "data.a") == "found");

  const std::string reader =
      user_with("{apiGroups: [''], resources: [configmaps], resourceNames: [davit.app], verbs: [get]}");
  CHECK(refused(diff_chart(reader + own), {"lookup, which cannot run", "user-of-" + ns}));

  patch("configmap/outside", "data: {a: changed}");
  chart(looks + definition("Till") + definition("Shelf") + custom("Shelf", "one"));
  REQUIRE(exited(deploy_chart(own)));
  CHECK(value("configmap/main", "data.a") == "changed");
  patch("configmap/outside", "data: {a: again}");
  REQUIRE(exited(deploy_chart(own)));
  CHECK(value("configmap/main", "data.a") == "again");
}

TEST_CASE_FIXTURE(ChartScenario, "what a chart makes only once stays, and it knows its own objects by Helm's marks") {
  if (!has_renderers()) return;
  const std::string hook = ", annotations: {helm.sh/hook: pre-install}";
  const std::string password = "password: '{{ randAlphaNum 12 }}'";
  chart("{{ if .Release.IsInstall }}\n" + secret("on-install" + hook, password) +
        "{{ end }}{{ if not (lookup `v1` `Secret` .Release.Namespace `if-missing`) }}\n" +
        secret("if-missing" + hook, password) +
        "{{ end }}{{ $old := lookup `v1` `ConfigMap` .Release.Namespace `own` }}"
        "{{ if or (not $old) (eq (get $old.metadata.annotations `meta.helm.sh/release-name`) .Release.Name) }}\n" +
        config_map("own") + "{{ end }}\n" + config_map("main", "image: '{{ .Values.image }}'"));
  const auto uids = [&] {
    return kubectl("get secret/on-install secret/if-missing configmap/own -o jsonpath={..uid}");
  };
  REQUIRE(exited(deploy_chart()));
  const std::string before = uids();
  CHECK(exited(diff_chart(), 0));
  for (const char* flags : {"", "--set image=app:2", "--set image=app:3"}) REQUIRE(exited(deploy_chart(flags)));
  CHECK(uids() == before);
  REQUIRE(exited(remove()));
  CHECK(names("secrets").empty());
}

TEST_CASE_FIXTURE(ChartScenario, "a CRD from crds/ that someone else has made or upgraded is left alone") {
  if (!has_renderers()) return;
  const std::string newer = definition("Rack", "Namespaced", "phase: {type: string}");
  folder.write("chart/crds/rack.yaml", definition("Rack"));
  REQUIRE(exited(helm("install app " + chart(config_map("main")))));
  cluster.kubectl("apply --server-side --force-conflicts -f -", newer);
  for (const char* flags : {"-a other", "--take-over", ""}) {
    chart(config_map(flags == std::string("-a other") ? "other" : "main"));
    CHECK(says(deploy_chart(flags).out, "someone else has made or changed"));
    CHECK(says(value("crd/racks.example.com", "spec"), "phase"));
    CHECK(omits(value("crd/racks.example.com", "metadata.labels"), "davit"));
  }
}

TEST_CASE_FIXTURE(ChartScenario, "the name of the release is remembered through a rename") {
  if (!has_renderers()) return;
  chart(config_map("'{{ .Release.Name }}-data'"));
  REQUIRE(exited(deploy_chart()));
  REQUIRE(exited(davit("rename -a app --new-name second -y")));
  for (const char* flags : {"-a second", "-a third --prev-app second", "-a third --set image=app:2"}) {
    REQUIRE(exited(deploy_chart(flags)));
    CHECK(names("configmaps", "-l davit/app") == "app-data");
  }
}

TEST_CASE_FIXTURE(ChartScenario, "Helm's other flags work, and the notes see what the templates see") {
  if (!has_renderers()) return;
  folder.write("chart/crds/bin.yaml", definition("Bin"));
  folder.write("chart/values.schema.json", R"({"properties": {"text": {"type": "integer"}}})");
  folder.write("chart/templates/NOTES.txt",
               "{{ .Release.Revision }} {{ .Release.IsUpgrade }} 1.{{ .Capabilities.KubeVersion.Minor }}");
  const std::string path =
      chart(config_map("main",
                       "all: {{ toJson (omit .Values `image`) | quote }}, kube: '{{ .Capabilities.KubeVersion.Minor }} "
                       "{{ .Capabilities.APIVersions.Has `a.b/v1` }}'"));
  const std::string flags = R"(--skip-crds --set-json list=[0.5,"a"] --set-literal text=a,b=c)";
  CHECK(refused(deploy_chart(flags), {"text"}));
  REQUIRE(exited(deploy_chart("--skip-crds")));
  CHECK(
      says(deploy_chart(flags + " --skip-schema-validation").out, fmt::format("2 true 1.{}", cluster.minor_version())));
  CHECK(value("configmap/main", "data.all") == R"({"list":[0.5,"a"],"text":"a,b=c"})");
  CHECK(cluster.get("crd/bins.example.com").is_null());
  const std::string capabilities = " --kube-version 1.29.1 --api-versions a.b/v1";
  CHECK(says(davit("render --offline --chart " + path + capabilities).out, "29 true"));
  CHECK(says(diff_chart(capabilities).err, "have no effect"));
}

TEST_CASE_FIXTURE(PackagedScenario,
                  "missing dependencies are added to a copy, with the CRDs of those that are enabled") {
  if (!has_renderers()) return;
  package();
  REQUIRE(exited(helm("repo index " + folder.path("repository"))));
  const Server server(cluster, "files " + folder.path("repository"));
  variables["SSL_CERT_FILE"] = cluster.path("pki/ca.crt");
  for (const std::string kind : {"Tray", "Pallet"}) {
    folder.write(kind + "/Chart.yaml", "{apiVersion: v2, name: " + lower(kind) + ", version: 1.0.0}");
    folder.write(kind + "/crds/own.yaml", definition(kind));
  }
  chart(custom("Tray", "one"));
  const auto dependencies = [&](const std::string& version) {
    return "dependencies:\n- {name: guestbook, version: " + version +
           ", repository: 'https://127.0.0.1:" + server.port() +
           "'}\n- {name: tray, version: 1.0.0, repository: 'file://../Tray'}\n"
           "- {name: pallet, version: 1.0.0, repository: 'file://../Pallet', condition: pallet.enabled}\n";
  };
  folder.write("chart/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n" + dependencies("^1"));
  folder.write("chart/Chart.lock", dependencies("1.0.0"));
  REQUIRE(exited(deploy_chart("--set pallet.enabled=false")));
  CHECK(exists("deployment/app"));
  CHECK(exists("tray/one"));
  CHECK(cluster.get("crd/pallets.example.com").is_null());
  CHECK_FALSE(std::filesystem::exists(folder.path("chart/charts")));
  CHECK(occurrences(server.log(), "guestbook-1.1.0.tgz") == 0);
}

TEST_CASE_FIXTURE(PackagedScenario, "--repo uses the login that Helm has for a repository") {
  if (!has_renderers()) return;
  package();
  REQUIRE(exited(helm("repo index " + folder.path("repository"))));
  const Server server(cluster, "files " + folder.path("repository"));
  variables["SSL_CERT_FILE"] = cluster.path("pki/ca.crt");
  const std::string address = "https://127.0.0.1:" + server.port();
  folder.write("repository/login", "Basic " + base64_encode("user:word"));
  CHECK(refused(davit("render --chart guestbook --repo " + address), {"401"}));
  REQUIRE(exited(helm("repo add private --username user --password word " + address)));

  CHECK(says(davit("render --chart guestbook --repo " + address + "/").out, "kind: Deployment"));
}

TEST_CASE_FIXTURE(ChartScenario, "--fail-on renderer stops at what kustomize warns of") {
  if (!has_renderers()) return;
  folder.write("base/map.yaml", config_map("main"));
  folder.write("base/kustomization.yaml", "resources: [map.yaml]\ncommonLabels: {a: b}\n");
  CHECK(refused(davit("deploy -a app -y --fail-on renderer -k " + folder.path("base")),
                {"--fail-on renderer", "commonLabels"}));
}

struct ChartStack : ChartScenario {
  [[nodiscard]] Ran stack(const std::string& command, const std::string& apps) const {
    return davit(command + " -s " +
                 folder.write("stack.yaml", "apiVersion: davit/v1\nkind: Stack\nname: all\napps:\n" + apps));
  }
};

TEST_CASE_FIXTURE(ChartStack,
                  "an entry that is renamed and keeps its releaseName is an upgrade; set keeps a fraction") {
  if (!has_renderers()) return;
  chart(secret("login", "password: '{{ randAlphaNum 12 }}'") +
        config_map(
            "main",
            "seen: '{{ .Release.Revision }} {{ .Release.IsUpgrade }} {{ kindOf .Values.ratio }} {{ .Values.ratio }}'"));
  REQUIRE(exited(stack("deploy -y", "- {name: old, helm: {chart: chart, releaseName: shop, set: {ratio: 0.5}}}")));
  const std::string password = secret_value("login", "password");
  const std::string renamed = "- {name: new, helm: {chart: chart, releaseName: shop, set: {ratio: 1.5}}}";
  REQUIRE(exited(stack("deploy -y", renamed)));
  CHECK(value("configmap/main", "data.seen") == "2 true float64 1.5");
  CHECK(secret_value("login", "password") == password);
  CHECK(exited(stack("diff --exit-code", renamed), 0));
}

TEST_CASE_FIXTURE(ChartStack, "a chart finds what another app is going to write, and waits for that app") {
  if (!has_renderers()) return;
  chart(config_map("copy",
                   "a: '{{ required `no source` ((lookup `v1` `ConfigMap` .Release.Namespace `source`).data).a }}'"));
  const std::string apps = "- {name: reader, helm: {chart: chart}}\n- {name: writer, files: [source.yaml]}";
  for (const std::string text : {"first", "second"}) {
    folder.write("source.yaml", config_map("source", "a: " + text));
    CHECK(says(stack("diff -c -a reader --with-needs", apps).out,
               "a: " + std::string(text == "first" ? "first" : "first -> second")));
    cluster.audit();
    REQUIRE(exited(stack("deploy -y", apps)));
    CHECK(cluster.audit().in_order("davit patch configmaps " + in("source"), "davit patch configmaps " + in("copy")));
    CHECK(value("configmap/copy", "data.a") == text);
    CHECK(exited(stack("diff --exit-code", apps), 0));
  }
}

TEST_CASE_FIXTURE(ChartStack, "a new CRD has only those charts rendered again that ask for its group") {
  if (!has_renderers()) return;
  chart(config_map("asker", "a: '{{ .Capabilities.APIVersions.Has \"example.com/v1/Asked\" }}'"));
  const std::string apps = "- {name: asker, helm: {chart: chart}}\n- {name: kinds, files: [kinds.yaml]}";
  folder.write("kinds.yaml", replace_all(definition("Unasked"), "example.com", "example.org"));
  helm_calls();
  REQUIRE(exited(stack("deploy -y", apps)));
  CHECK(helm_calls() == 1);
  cluster.apply(replace_all(definition("Unasked"), "example.com", "example.net"));
  kubectl("wait --for condition=Established crd/unaskeds.example.net");
  CHECK(exited(stack("diff --exit-code", apps), 0));
  CHECK(helm_calls() == 0);
  folder.write("kinds.yaml", definition("Asked"));
  REQUIRE(exited(stack("deploy -y", apps)));
  CHECK(value("configmap/asker", "data.a") == "true");
}

TEST_CASE_FIXTURE(ChartStack, "Helm runs at most two more times at once than there are cores") {
  if (!has_renderers()) return;
  chart(replace_all(secret("NAME", "password: '{{ randAlphaNum 12 }}'"), "NAME", "of-{{ .Release.Name }}-x"));
  const std::string log = folder.write("log", "");
  const std::string helm = folder.write(
      "logged/helm",
      fmt::format("#!/bin/sh\nprintf + >>{0}\nPATH='{1}' helm \"$@\" && printf - >>{0}\n", log, environment("PATH")));
  std::filesystem::permissions(helm, std::filesystem::perms::owner_all);
  variables["PATH"] = folder.path("logged") + ":" + environment("PATH");
  const unsigned most = std::min(std::thread::hardware_concurrency() + 2, 16U);
  std::string apps;
  for (unsigned index = 0; index < most; ++index)
    apps += fmt::format("- {{name: a{}, helm: {{chart: chart}}}}\n", index);
  REQUIRE(exited(stack("diff", apps)));
  const std::string events = source::read_file(log);
  CHECK(events.size() == std::size_t{4} * most);
  for (unsigned running = 0; const char each : events) {
    running = each == '+' ? running + 1 : running - 1;
    CHECK(running <= most);
  }
}

TEST_CASE_FIXTURE(ChartStack, "a kustomization at a git address goes to kustomize as it is written") {
  if (!has_renderers()) return;
  variables["PATH"] = folder.path("bin") + ":" + environment("PATH");
  folder.write("bin/kustomize",
               "#!/bin/sh\necho \"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {from: '$3'}}\"\n");
  for (const std::string address : {"git@example.com:shop/all.git//base", "example.com/shop/all//base?ref=v1"})
    CHECK(says(stack("render", "- {name: a, kustomize: '" + address + "'}").out, "from: " + address));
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

TEST_CASE_FIXTURE(ChartScenario, "a value that changes nothing is named with its line, and one that is used is not") {
  if (!has_renderers()) return;
  chart(config_map("c",
                   "image: '{{ .Values.image }}', token: '{{ randAlphaNum 16 }}', "
                   "built: '{{ get .Values (print \"ex\" \"tra\") }}'"));
  const std::string values = " --values " + folder.write("mine.yaml", "extra: a\nimgae: app:2\n");
  const Ran ran = diff_chart("-o json --set colour=red" + values);
  CHECK(finds(ran, "warning unused-value", {"mine.yaml:2", "imgae", "Did you mean image?"}));
  CHECK(finds(ran, "warning unused-value", {"--set", "colour"}));
  CHECK(occurrences(ran.out, "unused-value") == 2);
  CHECK(omits(diff_chart("-o json --check=false" + values), "unused-value", 3));
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
