// Patches on every source, with the real kustomize.
#include "support/charts.hpp"

namespace davit::test {
namespace {

struct PatchScenario : ChartScenario {
  // `patches` is a list in flow style.
  [[nodiscard]] Ran with_patches(const std::string& command, const std::string& source,
                                 const std::string& patches) const {
    const std::string file =
        folder.write("stack.yaml", "apiVersion: davit/v1\nkind: Stack\nname: shop\napps:\n- name: app\n  " + source +
                                       "\n  patches: " + patches + "\n");
    return davit(command + " -s " + file);
  }
};

TEST_SUITE_BEGIN("patches");

TEST_CASE_FIXTURE(PatchScenario, "patches give what they give in a kustomization, for every source") {
  if (!has_renderers()) return;
  const std::string manifests =
      workload("web", {.container = "env: [{name: A, value: 'yes'}, {name: B, value: '010'}]"}) +
      config_map("one, labels: {pick: me}") + config_map("two", "day: '2024-01-02', hour: '2024-01-02 10:00:00'") +
      config_map("gone");
  folder.write("base/all.yaml", manifests);
  folder.write("base/kustomization.yaml", "resources: [all.yaml]");
  chart(manifests);
  folder.write("spread.yaml", object("apps/v1", "Deployment", "web", "spec: {replicas: 3}") +
                                  object("v1", "ConfigMap", "gone", "$patch: delete"));
  const std::string patches = R"([{path: spread.yaml},
    {target: {labelSelector: pick=me}, patch: '[{"op": "add", "path": "/metadata/annotations", "value": {"a": "b"}}]'},
    {target: {kind: ConfigMap, name: "t.*"}, patch: "{kind: Any, metadata: {name: any}, data: {added: 'no'}}"}])";
  folder.write("kustomization.yaml", "resources: [base]\npatches: " + patches);
  const Json expected = at(json_of(davit("render -o json -k " + folder.path())), "manifests");
  REQUIRE(expected.size() == 3);
  for (const char* source :
       {"files: [base/all.yaml]", "kustomize: base", "command: [cat, base/all.yaml]", "helm: {chart: ./chart}"}) {
    const Json found = at(list_at(json_of(with_patches("render -o json", source, patches)), "apps").at(0), "manifests");
    CHECK_MESSAGE(std::multiset(found.begin(), found.end()) == std::multiset(expected.begin(), expected.end()), source,
                  found.dump());
  }
}

TEST_CASE_FIXTURE(PatchScenario, "a patch that matches nothing, or cannot be applied, is named") {
  if (!has_renderers()) return;
  folder.write("all.yaml", config_map("web"));
  chart(config_map("web"));
  folder.write("good.yaml", config_map("web", "c: d"));
  folder.write("typo.yaml", config_map("wbe", "c: d"));
  folder.write("delete.yaml", object("v1", "ConfigMap", "wbe", "$patch: delete"));
  folder.write("bad.yaml", "[{op: remove, path: /data/none}]");
  for (const char* source : {"files: [all.yaml]", "helm: {chart: ./chart}"}) {
    CHECK(refused(with_patches("deploy -y", source, "[{path: good.yaml}, {path: typo.yaml}, {path: delete.yaml}]"),
                  {"typo.yaml: the patch matches no object", "delete.yaml: the patch matches no object"}));
  }
  CHECK(refused(
      with_patches("deploy -y", "files: [all.yaml]", "[{path: bad.yaml, target: {name: web}}, {path: good.yaml}]"),
      {"bad.yaml: kustomize:", "/data/none"}));
  CHECK(refused(with_patches("deploy -y", "files: [all.yaml]", "[{path: bad.yaml}]"), {"Give it a target"}));
  CHECK(cluster.audit().writes().empty());
}

TEST_CASE_FIXTURE(PatchScenario, "hooks, generated values and masking work on what is patched") {
  if (!has_renderers()) return;
  encrypt("secret-values.yaml", "token: opensesame42\n");
  encrypt("secret-patch.yaml", config_map("settings", "pin: swordfish77"), "^pin$");
  chart(secret("login", "password: {{ randAlphaNum 20 | quote }}") +
        config_map("settings", "token: '{{ .Values.token }}'") +
        workload("web", {.container = "envFrom: [{secretRef: {name: login}}]"}) +
        hook_job("migrate", "pre-install,pre-upgrade"));
  const auto with_mark = [&](const std::string& command, const std::string& mark) {
    return with_patches(command, "helm: {chart: ./chart, values: [secret-values.yaml]}",
                        R"([{path: secret-patch.yaml},
      {target: {name: settings}, patch: [{op: copy, from: /data/token, path: /data/copy}]},
      {target: {kind: Deployment|Job}, patch: {spec: {template: {metadata: {annotations: {checksum/config: )" +
                            mark + "}}}}}}]");
  };
  const std::string first(64, 'a');
  const std::string second(64, 'b');
  helm_calls();
  const Ran deployed = with_mark("deploy -y -c", first);
  CHECK(omits(deployed, "opensesame42"));
  CHECK(omits(deployed, "swordfish77"));
  CHECK(at(get("configmap/settings"), "data") == yaml("{token: opensesame42, copy: opensesame42, pin: swordfish77}"));
  CHECK(says(pod_template("job/migrate"), first));
  const std::string password = secret_value("login", "password");
  CHECK(helm_calls() > 0);
  CHECK(exited(with_mark("diff --exit-code", first)));
  CHECK(helm_calls() == 0);
  REQUIRE(exited(with_mark("deploy -y", second)));
  CHECK(says(pod_template("deployment/web"), second));
  CHECK(says(pod_template("job/migrate"), second));
  CHECK(secret_value("login", "password") == password);
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
