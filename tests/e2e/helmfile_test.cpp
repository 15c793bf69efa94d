// A helmfile as a stack, with the real helmfile as the judge. DAVIT_HELMFILE_SEEDS asks for more seeds.
#include <random>

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/environment.hpp"
#include "support/charts.hpp"

namespace davit::test {
namespace {

struct HelmfileScenario : ChartScenario {
  HelmfileScenario() {
    // helmfile decrypts through this plugin of Helm's, for which sops itself can stand in.
    folder.write("plugins/secrets/plugin.yaml", "{name: secrets, version: 4.6.0, command: sops}");
    variables["HELM_PLUGINS"] = folder.path("plugins");
    write_stack();
  }
  void write_stack(const std::string& more = "") const {
    folder.write(
        "stack.yaml",
        "apiVersion: davit/v1\nkind: Stack\nname: shop\nhelmfile: helmfile.yaml.gotmpl\ntargets: [{name: prod}]\n" +
            more);
  }
  // ~ stands for the namespace.
  void write_helmfile(const std::string& text, const std::string& environment = "{}") const {
    folder.write("helmfile.yaml.gotmpl",
                 "environments: {prod: " + environment + "}\n---\n" + replace_all(text, "~", ns));
  }
  [[nodiscard]] Ran helmfile(const std::string& arguments) const {
    return run(words("helmfile -e prod -f " + folder.path("helmfile.yaml.gotmpl") + " " + arguments), "", variables);
  }
  [[nodiscard]] Ran stack(const std::string& command) const {
    return davit(command + " -s " + folder.path("stack.yaml"));
  }
  [[nodiscard]] std::string uids() const {
    return kubectl("get deployments,replicasets,pods,services -o jsonpath={.items[*].metadata.uid}");
  }
};

// Go's own spelling of each value, which tells an int64 from a float64.
const std::string typed_values = R"(---
{{- define "typed" }}{{ if kindIs "map" . }}{{ range $k, $v := . }} {{ $k }}=({{ include "typed" $v }}){{ end }}
{{- else if kindIs "slice" . }}{{ range . }} [{{ include "typed" . }}]{{ end }}{{ else }}{{ printf "%T %v" . . }}{{ end }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }} }
data: {seen: {{ include "typed" .Values | quote }} }
)";

TEST_SUITE_BEGIN("helmfile");

const std::string listed_maps = "{{ range .Values.names }}\n" + config_map("'{{ . }}'") + "{{ end }}\n";

TEST_CASE_FIXTURE(HelmfileScenario, "a takeover prunes what helmfile would, and leaves what moves or asks to stay") {
  if (!has_renderers()) return;
  chart(listed_maps + "{{ if .Values.kept }}\n" + secret("kept, annotations: {helm.sh/resource-policy: keep}") +
        "{{ end }}\n");
  const auto write = [&](const std::string& of_web, const std::string& of_db) {
    write_helmfile(
        fmt::format("releases: [{{name: web, namespace: ~, chart: ./chart, values: [{{{}}}]}}, {{name: db, namespace: "
                    "~, chart: ./chart, values: [{{{}}}]}}]",
                    of_web, of_db));
  };
  write("names: [web, dropped, moving], kept: true", "names: [db]");
  REQUIRE(exited(helmfile("sync")));
  const std::string uid = value("configmap/moving", "metadata.uid");
  write("names: [web]", "names: [db, moving]");
  CHECK(refused(stack("deploy -y --take-over -a web"), {"has moved to"}));
  CHECK(omits(stack("deploy -y --take-over"), " stays: "));
  CHECK(names("configmaps", "-l davit/app") == "db moving web");
  CHECK_FALSE(exists("configmap/dropped"));
  CHECK(value("configmap/moving", "metadata.uid") == uid);
  CHECK(exists("secret/kept"));
  CHECK(names("secrets", "-l owner=helm").empty());
}

TEST_CASE_FIXTURE(HelmfileScenario, "after a release is renamed, Helm gets its objects only under the new name") {
  if (!has_renderers()) return;
  chart(listed_maps);
  for (const std::string name : {"old", "new"}) {
    write_helmfile("releases: [{name: " + name + ", namespace: ~, chart: ./chart, values: [{names: [a]}]}]");
    REQUIRE(exited(stack("deploy -y")));
  }
  REQUIRE(exited(stack("release -y --to helm")));
  REQUIRE(exited(helm("uninstall old")));
  CHECK(exists("configmap/a"));
  REQUIRE(exited(helm("uninstall new")));
  CHECK_FALSE(exists("configmap/a"));
}

TEST_CASE_FIXTURE(HelmfileScenario, "a helmfile is taken over, changed and handed back, and nothing restarts unasked") {
  if (!has_renderers()) return;
  chart(replace_all(
      workload("NAME", {.image = "{{ .Values.image }}", .container = "envFrom: [{secretRef: {name: NAME}}]"}) +
          service("NAME") + secret("NAME", "password: {{ .Values.password | default `none` | quote }}") + R"(---
{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME}, data: {host: "{{ .Values.host }}"{{ if .Values.extra }}, extra: here{{ end }} }}
)",
      "NAME", "app-{{ .Release.Name }}-x"));
  encrypt("secrets.yaml", "password: opensesame42\n");
  folder.write(
      "values/web.yaml.gotmpl",
      "host: {{ .Release.Name }}.{{ .Environment.Name }}.{{ .Values.domain }}\nimage: {{ readFile `../image` }}\n");
  folder.write("image", "app:1");
  folder.write("patch.yaml.gotmpl", object("apps/v1", "Deployment", "app-{{ .Release.Name }}-x",
                                           "spec: {minReadySeconds: 0, revisionHistoryLimit: 4}"));
  folder.write("plain/map.yaml", config_map("plain", "from: '{{ .Values.word }}'"));
  folder.write("base/helmfile.yaml", "environments: {prod: {}}\n---\nreleases: [{name: db, namespace: " + ns +
                                         ", chart: ../chart, secrets: [../secrets.yaml], wait: true}]\n");
  write_helmfile(R"(helmfiles: [base/helmfile.yaml]
helmDefaults: {wait: true, timeout: 60, disableOpenAPIValidation: true}
releases:
{{- range list "web" }}
- {name: {{ . }}, namespace: ~, chart: ./chart, needs: [plain], values: [values/web.yaml.gotmpl, {extra: true}], strategicMergePatches: [patch.yaml.gotmpl]}
{{- end }}
- {name: plain, namespace: ~, chart: ./plain, values: [{word: folder}], labels: {tier: back}}
)",
                 "{values: [{domain: example.com}]}");
  REQUIRE(exited(helmfile("sync")));
  const std::string before = uids();
  CHECK(occurrences(ended(stack("deploy -y"), 1).err, "--take-over") == 1);
  CHECK(says(ended(stack("diff --take-over")).out, "; 3 records of the earlier tool to delete"));
  const Ran taken = stack("deploy -y --take-over -o json");
  REQUIRE(exited(taken));
  CHECK(find_all(json_of(taken), "apps[].changes[].fields[]").empty());
  CHECK(uids() == before);
  CHECK(names("secrets", "-l owner=helm").empty());
  CHECK(exited(stack("diff --exit-code")));
  const std::string order = ended(stack("graph")).out;
  CHECK(order.find("db") < order.find("plain"));
  CHECK(order.find("plain") < order.find("web"));

  folder.write("image", "app:2");
  REQUIRE(exited(stack("deploy -y -l name=web")));
  CHECK(says(pod_template("deployment/app-web-x"), "app:2"));
  REQUIRE(eventually([&] { return words(names("pods")).size() == 2; }));
  const std::string changed = uids();
  CHECK(says(ended(stack("release -y -a db")).err, "a deploy with --take-over first"));
  REQUIRE(exited(stack("deploy -y --take-over")));
  REQUIRE(exited(stack("release -y --to helm")));
  CHECK(omits(kubectl("get deployments,services,configmaps,secrets -o yaml"), "davit/"));
  CHECK(says(ended(helm("get values web")).out, "host: web.prod.example.com"));
  REQUIRE(exited(helmfile("sync")));
  CHECK(uids() == changed);
  CHECK(value("deployment/app-web-x", "spec.revisionHistoryLimit") == "4");
  REQUIRE(exited(helmfile("destroy")));
  CHECK(names("deployments,services,secrets").empty());
}

TEST_CASE_FIXTURE(HelmfileScenario, "graph tells two releases of one name apart") {
  if (!has_renderers()) return;
  chart(config_map("settings"));
  write_helmfile("releases: [{name: web, namespace: a, chart: ./chart}, {name: web, namespace: b, chart: ./chart}]");
  const Json graph = json_of(ended(stack("graph -o json")));
  CHECK(mapped(list_at(graph, "nodes"), [](const Json& each) { return text_at(each, "name"); }) ==
        Words{"web.a", "web.b"});
}

TEST_CASE_FIXTURE(HelmfileScenario, "a chart sees the same values as under helmfile") {
  if (!has_renderers()) return;
  chart(typed_values);
  const Words scalars{"10000000",
                      "1.10",
                      "1.0",
                      "0755",
                      "1e3",
                      "yes",
                      "off",
                      "'yes'",
                      "true",
                      "null",
                      "2020-01-01",
                      "'2020-01-01'",
                      "12:30",
                      "'a,b'",
                      "'{x}'",
                      "'a=b c'",
                      "'007'",
                      "-1",
                      "''",
                      "9007199254740993",
                      "é",
                      "'a\\b'",
                      "ref+echo://resolved",
                      "ref+echo://12345"};
  for (long long seed = 1; seed <= parse_integer(environment("DAVIT_HELMFILE_SEEDS")).value_or(1); ++seed) {
    std::mt19937 random(static_cast<unsigned>(seed));
    const auto scalar = [&] { return scalars[random() % scalars.size()]; };
    const auto key = [&] { return std::string(1, static_cast<char>('a' + (random() % 8))); };
    const auto map = [&] {
      return fmt::format("{}: {}\nm:\n  {}: {}\nl:\n- {}\n", key(), scalar(), key(), scalar(), scalar());
    };
    const auto sets = [&] {
      return fmt::format(
          "\n  - name: {}\n    value: {}\n  - name: m.{}\n    value: {}\n  - name: s{}\n    values:\n    - {}\n    - x",
          key(), scalar(), key(), scalar(), key(), scalar());
    };
    std::string text = "releases:\n";
    for (int release = 0; release < 8; ++release) {
      const std::string name = fmt::format("r{}", release);
      folder.write(name + ".yaml", map());
      folder.write(name + ".yaml.gotmpl",
                   map() + "env: {{ .Values.number }}\nbig: {{ .Values.big }}\nday: {{ .Values.day | quote }}\n");
      text += fmt::format(
          "- name: {0}\n  namespace: ~\n  chart: ./chart\n  values:\n  - {0}.yaml\n  - {0}.yaml.gotmpl\n  - {1}\n  "
          "set:{2}\n  - {{name: "
          "file, file: {0}.yaml}}\n  setString:{3}\n",
          name, replace_all(map(), "\n", "\n    "), sets(), sets());
    }
    write_helmfile(text, "{values: [{number: 1.50, big: 10000000, day: '2024-01-02'}]}");
    std::map<std::string, std::string> expected;
    for (const Object& each : objects(ended(helmfile("template --skip-deps")).out))
      expected[each.id().name] = text_at(each.body(), "data.seen");
    REQUIRE(expected.size() == 8);
    const Json found = json_of(ended(stack("render --offline --show-secrets -o json")));
    REQUIRE(find_all(found, "apps[].manifests[]").size() == 8);
    for (const Json* each : find_all(found, "apps[].manifests[]"))
      CHECK_MESSAGE(text_at(*each, "data.seen") == expected[text_at(*each, "metadata.name")], "seed ", seed);
  }
}

TEST_CASE_FIXTURE(HelmfileScenario, "only installed: false deletes a release") {
  if (!has_renderers()) return;
  chart(config_map("'{{ .Release.Name }}'"));
  const auto release = [](const std::string& name, const std::string& more = "") {
    return "- {name: " + name + ", namespace: ~, chart: ./chart" + more + "}\n";
  };
  const std::string conditional = release("off", ", condition: off.enabled");
  write_helmfile("releases:\n" + conditional + release("dropped") + release("gone"),
                 "{values: [{'off': {enabled: true}}]}");
  folder.write("own.yaml", config_map("own"));
  write_stack("apps: [{name: own, files: [own.yaml], needs: [dropped]}]\n");
  REQUIRE(exited(stack("deploy -y")));
  REQUIRE(exited(helm("install helms " + folder.path("chart"))));
  write_helmfile(
      "releases:\n" + conditional + release("gone", ", installed: false") + release("helms", ", installed: false"),
      "{values: [{'off': {enabled: false}}]}");
  CHECK(refused(stack("deploy -y"), {"own needs dropped, and there is no such app or release"}));
  write_stack("apps: [{name: own, files: [own.yaml]}]\n");
  const std::string saved = folder.path("plan");
  CHECK(says(ended(stack("diff --out " + saved)).all(), "helm uninstall helms -n " + ns));
  write_helmfile("no: {{ helmfile }}");
  REQUIRE(exited(cluster.davit("deploy --plan " + saved, "", variables)));
  for (const char* name : {"off", "dropped", "own", "helms"})
    CHECK_MESSAGE(exists(std::string("configmap/") + name), name);
  CHECK(!exists("configmap/gone"));
}

TEST_CASE_FIXTURE(HelmfileScenario, "a hook, or a key that davit cannot honour, is refused and nothing runs") {
  if (!has_renderers()) return;
  chart(config_map("web"));
  write_helmfile(R"(helmDefaults: {recreatePods: true}
hooks: [{events: [cleanup], command: "true"}]
releases:
- {name: web, chart: ./chart, postRenderer: x, hooks: [{events: [presync, postsync], command: touch, args: [ran]}], needs: [none]}
)");
  CHECK(refused(stack("deploy -y"), {"it has a hook for cleanup", "the release web has a hook for presync, postsync",
                                     "the release web has postRenderer",
                                     "the release web has helmDefaults.recreatePods", "web needs none"}));
  CHECK(!std::filesystem::exists(folder.path("ran")));
  write_helmfile("releases: [{name: web, chart: ./chart}, {name: odd, chart: ./chart, postRenderer: x}]");
  for (const char* command : {"deploy -y", "delete -y"})
    CHECK(refused(stack(command), {"the release odd has postRenderer"}));
  CHECK(says(ended(stack("diff -l name=web")).out, "1 to create"));
  write_helmfile(
      "releases: [{name: web, chart: ./chart}, {name: odd, chart: ./chart, hooks: [{events: [preuninstall], command: "
      "x}], installed: false}]");
  CHECK(refused(stack("deploy -y"), {"the release odd has a hook"}));
  CHECK(refused(davit("diff -s " + folder.path("helmfile.yaml.gotmpl")), {"this is a helmfile"}));
  CHECK(refused(stack("diff -e prod"), {"Did you mean --target?"}));
  write_helmfile("releases: [{name: web, chart: ./chart, kubeContext: other}]");
  CHECK(refused(stack("deploy -y"), {"the release web has the kubeContext other"}));
  write_helmfile("releases: [{name: web, chart: ./chart, values: [none.yaml]}]");
  CHECK(refused(stack("deploy -y"), {"none.yaml under values, which does not exist"}));
  folder.write("bad.yaml.gotmpl", "a: {{ .Values.unknown }}\n");
  write_helmfile("releases: [{name: web, chart: ./chart, values: [bad.yaml.gotmpl]}]");
  const Ran bad = stack("deploy -y");
  REQUIRE(refused(bad, {"bad.yaml.gotmpl", "unknown", "helmfile -e prod template"}));
  const std::string hint = split(bad.err.substr(bad.err.find("helmfile -e prod")), '\n').front();
  CHECK(refused(run({"sh", "-c", hint}), {"bad.yaml.gotmpl", "unknown"}));
  folder.write("helmfile.yaml.gotmpl", "environments: {staging: {}}\n---\nreleases: [{name: web, chart: ./chart}]\n");
  CHECK(refused(stack("deploy -y"), {"no release in the environment prod"}));
  CHECK(cluster.audit().writes().empty());
}

TEST_CASE_FIXTURE(HelmfileScenario, "the secrets that helmfile resolves are masked, and a repository's login is used") {
  if (!has_renderers()) return;
  const Words keys{"inline", "file", "templated", "fetched", "environment", "encrypted", "set", "number"};
  std::string data = "plain: '{{ .Values.plain }}'";
  for (const std::string& key : keys)
    data += fmt::format(", {0}: '{{{{ .Values.{0} }}}}', {0}64: '{{{{ .Values.{0} | toString | b64enc }}}}'", key);
  REQUIRE(exited(helm("package -d " + folder.path("repository") + " " + chart(config_map("web", data)))));
  REQUIRE(exited(helm("repo index " + folder.path("repository"))));
  folder.write("repository/login", "Basic " + base64_encode("user:word"));
  const Server server(cluster, "files " + folder.path("repository"));
  variables["SSL_CERT_FILE"] = cluster.path("pki/ca.crt");
  const auto secret_of = [](const std::string& key) { return key == "number" ? "73195428" : "hush" + key + "9"; };
  for (const std::string& key : keys) folder.write("vault/" + key, secret_of(key));
  encrypt("environment.yaml", "password: " + secret_of("environment") + "\n");
  encrypt("secrets.yaml", "encrypted: " + secret_of("encrypted") + "\n");
  folder.write("_helpers.tpl", "{{ define `fetch` }}{{ fetchSecretValue `ref+file://vault/fetched` }}{{ end }}");
  folder.write("values.yaml", "file: ref+file://vault/file\nplain: visible\n");
  folder.write(
      "values.yaml.gotmpl",
      "templated: {{ .Values.reference }}\nfetched: {{ include `fetch` . }}\nenvironment: {{ .Values.password }}\n");
  write_helmfile(
      "repositories: [{name: private, url: 'https://127.0.0.1:" + server.port() + R"(', username: user, password: word}]
releases:
- {name: web, namespace: ~, chart: private/shop, version: 1.0.0, secrets: [secrets.yaml],
   values: [values.yaml, values.yaml.gotmpl, {inline: 'ref+file://vault/inline'}],
   set: [{name: set, value: 'ref+file://vault/set'}, {name: number, value: 'ref+file://vault/number'}]}
)",
      "{values: [{reference: 'ref+file://vault/templated'}], secrets: [environment.yaml]}");
  std::string shown = ended(stack("deploy -y -c")).all();
  CHECK(says(shown, "plain: visible"));
  for (const char* command : {"history -a web --values 1", "history -a web --show 1", "inspect -a web --raw"})
    shown += ended(davit(command)).all();
  for (const std::string& key : keys) {
    CHECK(value("configmap/web", "data." + key) == secret_of(key));
    CHECK(omits(shown, secret_of(key)));
    CHECK(omits(shown, base64_encode(secret_of(key))));
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
