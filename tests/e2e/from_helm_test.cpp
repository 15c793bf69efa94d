// Taking over releases that Helm itself installed.
#include "support/charts.hpp"

namespace davit::test {
namespace {

struct HelmScenario : ChartScenario {
  using ChartScenario::chart;
  // Returns the chart's folder.
  [[nodiscard]] std::string chart() const {
    folder.write("chart/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n");
    folder.write("chart/values.yaml", "image: app:1\nextra: true\n");
    folder.write("chart/templates/all.yaml",
                 workload("web", {.image = "{{ .Values.image }}"}) + service("web") + account("web") +
                     config_map("flags", "keep: a {{ if .Values.extra }}, drop: b {{ end }}") +
                     secret("kept, annotations: {helm.sh/resource-policy: keep}") +
                     workload("migrate, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}", {.kind = "Job"}));
    return folder.path("chart");
  }
};

// The creates and deletes that `agent` has sent for the chart's ConfigMaps and Jobs. Helm also deletes a hook that is
// not there, and those of one event in any order.
std::string order_in(const Audit& audit, const std::string& agent, std::set<std::string>& existing) {
  std::string order;
  std::set<std::string> deleted;
  for (const std::string& request : audit.matching(agent)) {
    const Words parts = words(request);
    const std::string name = split(parts.back(), '/').back();
    if (!is_among(parts[2], {"jobs", "configmaps"}) || name.starts_with("davit.")) continue;
    if (parts[1] == "delete" && existing.erase(name) > 0) deleted.insert("-" + name + " ");
    if (!is_among(parts[1], {"create", "patch", "update"})) continue;
    existing.insert(name);
    for (const std::string& each : std::exchange(deleted, {})) order += each;
    order += name + " ";
  }
  return order + join({deleted.begin(), deleted.end()}, "");
}

}  // namespace

TEST_SUITE_BEGIN("from_helm");

TEST_CASE_FIXTURE(HelmScenario, "a release is taken over with the same pods, and Helm can then no longer delete it") {
  if (!has_renderers()) return;
  // Helm 4 applies on the server; with this flag it writes as Helm 3 did.
  for (const std::string& side : is_helm_3() ? Words{""} : Words{" --server-side=true", " --server-side=false"}) {
    REQUIRE(exited(helm("install shop " + chart() + side)));
    REQUIRE(exited(helm("upgrade shop " + chart())));
    REQUIRE(eventually([&] { return value("deployment/web", "status.readyReplicas") == "1"; }));
    kubectl("annotate serviceaccount web eks.amazonaws.com/role-arn=arn");
    const std::string pods = kubectl("get pods -o jsonpath={..uid}");
    const std::string manifests = helm("template shop " + chart()).out;
    CHECK(refused(deploy(manifests), {"belongs to the Helm release " + in("shop"), "--take-over"}));

    const Ran taken = deploy(manifests, "--take-over");
    REQUIRE(exited(taken));
    CHECK(says(taken.out, "Helm's record"));
    CHECK(kubectl("get pods -o jsonpath={..uid}") == pods);
    CHECK(exited(diff(manifests), 0));
    CHECK(refused(helm("uninstall shop"), {"not found"}));

    const Ran updated = deploy(helm("template shop " + chart() + " --set image=app:2,extra=false").out);
    REQUIRE(exited(updated));
    CHECK(says(updated.out, "! replace  Job/migrate"));
    CHECK(value("configmap/flags", "data") == R"({"keep":"a"})");
    CHECK(says(value("serviceaccount/web", "metadata.annotations"), "role-arn"));
    REQUIRE(exited(remove()));
    CHECK(names("deployments,pods,jobs,services,secrets") == "kept");
    kubectl("delete secret kept");
  }
}

TEST_CASE_FIXTURE(HelmScenario, "a release stays, with a warning, until all of it is taken over") {
  if (!has_renderers()) return;
  REQUIRE(exited(helm("install shop " + chart())));
  const std::string part = workload("web") + service("web") + account("web") + secret("kept");
  // This run means to take all of it and to delete the records, but never gets to the last object.
  const std::string blocked =
      config_map("flags, annotations: {config.kubernetes.io/depends-on: batch/namespaces/" + ns + "/Job/bad}") +
      workload("bad", {.kind = "Job", .image = "failing", .spec = "backoffLimit: 0"});
  REQUIRE(exited(deploy(part + blocked, "--take-over"), 1));
  CHECK(says(deploy(part, "--take-over").err, "stays: it still has ConfigMap/flags"));
  CHECK(says(deploy(part).err, "helm uninstall would delete"));
  CHECK(exited(helm("status shop")));
  kubectl("delete configmap flags");
  REQUIRE(exited(deploy(part)));
  CHECK(names("secrets", "-l owner=helm").empty());
  CHECK(ended(diff(part), 0).err.empty());
}

TEST_CASE_FIXTURE(HelmScenario, "--chart takes over a release with a generated password, lookup, hooks and values") {
  if (!has_renderers()) return;
  const std::string folder_of_chart = chart(
      R"({{- $old := lookup "v1" "Secret" .Release.Namespace "looked-up" }}
{apiVersion: v1, kind: Secret, metadata: {name: looked-up}, data: {key: {{ ($old.data).key | default (randAlphaNum 12 | b64enc) }} }}
)" +
      workload("web",
               {.image = "{{ .Values.image }}",
                .pod_metadata =
                    R"(annotations: {checksum/secret: {{ include "shop/templates/secret.yaml" . | sha256sum }} })"}) +
      hook_job("migrate", "pre-install,pre-upgrade") + hook_job("check", "test"));

  folder.write("chart/templates/secret.yaml", secret("generated", "password: {{ randAlphaNum 20 | quote }}"));
  REQUIRE(exited(helm("install shop " + folder_of_chart + " --set image=app:2")));
  REQUIRE(exited(helm("test shop")));
  REQUIRE(eventually([&] { return value("deployment/web", "status.readyReplicas") == "1"; }));
  const auto state = [&] {
    return kubectl("get pods -o jsonpath={..uid}") + secret_value("generated", "password") +
           secret_value("looked-up", "key");
  };
  const std::string before = state();

  const std::string command = "get values shop -n " + ns + " -o yaml";
  CHECK(refused(deploy_chart("--release-name shop --take-over"), {"has values of its own", "helm " + command}));
  CHECK(says(diff_chart("--release-name shop --take-over --set other=1").err, "not given now: image"));
  const std::string flags = "--release-name shop --values " + folder.write("exported.yaml", helm(command).out);
  REQUIRE(exited(deploy_chart(flags + " --take-over")));
  CHECK(state() == before);
  CHECK(names("secrets", "-l owner=helm").empty());
  CHECK(exited(diff_chart(flags), 0));
  CHECK(to_json(at(json_of(davit("history -a app --values 1 -o json")), "helmValues")) ==
        R"({")" + in("shop") + R"(":{"image":"app:2"}})");
  CHECK(says(davit("test -a app").out, "1 test passed"));
  REQUIRE(exited(remove()));
  CHECK(names("deployments,jobs,secrets").empty());
}

TEST_CASE_FIXTURE(HelmScenario, "a takeover that fails is rolled back to what Helm had, without showing its secrets") {
  if (!has_renderers()) return;
  const std::string path =
      chart(workload("web", {.image = "{{ .Values.image }}",
                             .container = "env: [{name: 'PW{{ .Values.extra }}', value: '{{ .Values.pw }}'}]"}) +
            "{{ if .Values.extra }}\n" + config_map("extra") + "{{ end }}\n");
  REQUIRE(exited(helm("install app --set image=app:1,pw=oldsecret42 " + path)));
  const std::string before = pod_template("deployment/web");
  apply(secret("by-hand"));
  const std::string failing = "-f " + folder.write("more.yaml", secret("by-hand")) + " " +
                              "--take-over --set image=missing:1,extra=true --wait-timeout 3s --values " +
                              encrypt("pw.yaml", "pw: newsecret42\n");
  SUBCASE("at once") { CHECK(omits(deploy_chart(failing + " --rollback-on-failure"), "oldsecret42", 1)); }
  SUBCASE("later") {
    REQUIRE(exited(deploy_chart(failing), 1));
    CHECK(omits(davit("rollback -y -c -a app"), "oldsecret42"));
  }
  CHECK(pod_template("deployment/web") == before);
  CHECK_FALSE(exists("configmap/extra"));
  CHECK(exists("secret/by-hand"));
  for (const std::string shown : {"--values 1", "--values 2", "--show 2"})
    CHECK(omits(davit("history -a app " + shown), "oldsecret42"));
  CHECK(says(ended(davit("release -y --to helm -a app")).err, "Secret/by-hand"));
  CHECK(text_at(yaml(ended(helm("get values app -o yaml")).out), "image") == "app:1");
}

TEST_CASE_FIXTURE(HelmScenario, "two apps of a stack take over one release") {
  if (!has_renderers()) return;
  REQUIRE(exited(helm("install shop " + chart(config_map("first") + config_map("second")))));
  for (const std::string name : {"first", "second"}) folder.write(name + ".yaml", config_map(name));
  const std::string command = "deploy -y --take-over -s " + folder.write("stack.yaml", R"(apiVersion: davit/v1
kind: Stack
name: shop
apps: [{name: first, files: [first.yaml]}, {name: second, files: [second.yaml], needs: [first]}])");
  REQUIRE(exited(davit(command)));
  CHECK(names("configmaps", "-l davit/app") == "first second");
  REQUIRE(exited(davit(command)));
  CHECK(names("secrets", "-l owner=helm").empty());
  CHECK(omits(davit(command), "warning"));
}

TEST_CASE_FIXTURE(HelmScenario, "a delete leaves the data that a hook has made, as Helm does") {
  if (!has_renderers()) return;
  const std::string as_hook = ", annotations: {helm.sh/hook: pre-install}";
  const std::string path = chart(config_map("web") + secret("login" + as_hook) +
                                 object("v1", "PersistentVolumeClaim", "data" + as_hook,
                                        "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"));
  REQUIRE(exited(helm("install app " + path)));
  REQUIRE(exited(deploy_chart("--take-over")));
  SUBCASE("by default") {
    REQUIRE(exited(remove()));
    CHECK(names("pvc,secrets") == "data login");
    CHECK(exited(deploy_chart()));
  }
  SUBCASE("but not with --delete-claims") {
    REQUIRE(exited(remove("--delete-claims")));
    CHECK(names("pvc,secrets").empty());
  }
}

TEST_CASE_FIXTURE(HelmScenario, "with a hook on every event, the server sees the same order as under Helm") {
  // Helm 3 creates by POST, for which the audit log has no name.
  if (!has_renderers() || is_helm_3()) return;
  const auto map_hook = [](const std::string& name, const std::string& events, const std::string& more = "") {
    return config_map(name + ", annotations: {helm.sh/hook: '" + events +
                      "', helm.sh/hook-delete-policy: hook-succeeded" + more + "}");
  };
  std::string templates = config_map("main", "image: '{{ .Values.image }}'") + "{{ if eq .Values.image \"app:1\" }}\n" +
                          config_map("old") + "{{ end }}\n" +
                          hook_job("twice", "pre-install,post-install,pre-delete,post-delete",
                                   ", helm.sh/hook-delete-policy: hook-succeeded") +
                          map_hook("z-first", "pre-install,pre-upgrade,test", ", helm.sh/hook-weight: '-1'");
  for (const char* event : {"pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-rollback",
                            "post-rollback", "test", "pre-delete", "post-delete"})
    templates += map_hook(event, event);
  const std::string path = chart(templates);
  const auto orders = [&](const std::string& agent, const auto& run_it, const Words& commands) {
    Words found;
    std::set<std::string> existing;
    for (const std::string& command : commands) {
      REQUIRE(exited(run_it(command)));
      // Neither promises an order among the ordinary objects.
      found.push_back(replace_all(order_in(cluster.audit(), agent, existing), "old main", "main old"));
    }
    return join(found, "\n");
  };
  const std::string of_helm = orders("helm", [&](const std::string& command) { return helm(command); },
                                     {"install app " + path, "upgrade app " + path + " --set image=app:2",
                                      "rollback app", "test app", "uninstall app"});
  const std::string deploy = "deploy -a app -y --chart " + path;
  const std::string of_davit =
      orders("davit", [&](const std::string& command) { return davit(command); },
             {deploy, deploy + " --set image=app:2", "rollback -a app -y", "test -a app", "delete -a app -y"});
  CHECK(says(of_helm, "z-first pre-install twice -pre-install -twice -z-first main old post-install twice"));
  CHECK(of_davit == of_helm);
}

TEST_CASE_FIXTURE(HelmScenario, "the values of a release are not dropped, whatever its name and namespace") {
  if (!has_renderers()) return;
  REQUIRE(exited(helm("install shop " + chart() + " --set image=app:2")));
  cluster.create_namespace(ns + "-records");
  for (const std::string& flags : Words{"", "--app-namespace " + ns + "-records --release-name shop"})
    CHECK(refused(deploy_chart("--take-over " + flags), {"has values of its own", "helm get values shop -n " + ns}));
  const Ran from_elsewhere = cluster.davit("deploy -a app -y --take-over -n " + ns + "-records --chart " +
                                               chart(workload(in("web"), {.image = "{{ .Values.image }}"})),
                                           "", variables);
  CHECK(refused(from_elsewhere, {"has values of its own"}));
  CHECK(says(pod_template("deployment/web"), "app:2"));
}

TEST_CASE_FIXTURE(HelmScenario,
                  "after a takeover the revision goes on from Helm's, and a hook that lives on is the app's") {
  if (!has_renderers()) return;
  const std::string path = chart(
      workload("migrate-{{ .Release.Revision }}", {.kind = "Job", .image = "{{ .Values.image }}"}) +
      workload(
          "proxy, labels: {app.kubernetes.io/managed-by: Helm}, annotations: {helm.sh/hook: 'pre-install,pre-upgrade', "
          "meta.helm.sh/release-name: '{{ .Release.Name }}'}"));
  REQUIRE(exited(helm("install app " + path)));
  REQUIRE(exited(helm("upgrade app " + path)));
  const std::string job = value("job/migrate-2", "metadata.uid");
  REQUIRE(exited(deploy_chart("--take-over")));
  CHECK(value("job/migrate-2", "metadata.uid") == job);
  CHECK(exited(diff_chart(), 0));
  REQUIRE(exited(deploy_chart("--set image=app:2")));
  CHECK(names("jobs") == "migrate-3");
  REQUIRE(exited(remove()));
  CHECK(names("deployments").empty());
}

TEST_SUITE_END();

}  // namespace davit::test
