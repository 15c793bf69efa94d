// Leaving davit: the objects stay, as nobody's or as Helm's.
#include "support/charts.hpp"

namespace davit::test {
namespace {

struct ReleaseScenario : ChartScenario {
  // All that a restart or a replacement would change.
  [[nodiscard]] std::string state() const {
    return kubectl("get deployments,replicasets,pods -o jsonpath={.items[*].metadata.uid}");
  }
  [[nodiscard]] std::string everything() const {
    return kubectl("get deployments,configmaps,secrets,jobs,serviceaccounts -o yaml");
  }
};

TEST_SUITE_BEGIN("release");

TEST_CASE_FIXTURE(ReleaseScenario, "a released app keeps its objects, and loses every trace of davit") {
  cluster.apply(definition("Bundle"));
  const std::string manifests = workload("web") + identity(ns, "robot") +
                                custom("Bundle", "web", "serviceAccountName: robot") +
                                hook_job("goodbye", "pre-delete") +
                                config_map("asks, annotations: {argocd.argoproj.io/sync-options: Delete=confirm}");
  REQUIRE(exited(deploy(manifests, "--guard")));
  const std::string before = state();
  CHECK(refused(davit("release -a app"), {"Deployment/web", "--yes"}));
  CHECK(omits(davit("release -a app -y"), "warning"));
  CHECK(state() == before);
  CHECK(exists("bundle/web"));
  CHECK(!exists("job/goodbye"));
  CHECK(omits(everything(), "davit"));
  CHECK(omits(cluster.kubectl("get validatingadmissionpolicies -o name"), "davit"));
  CHECK(says(ended(davit("release -a app -y")).out, "Nothing to release"));
}

TEST_CASE_FIXTURE(ReleaseScenario, "Helm upgrades and uninstalls what davit hands it, also after a kill") {
  if (!has_renderers()) return;
  const QuickTakeover quick;
  const std::string lasting = workload("web", {.image = "{{ .Values.image }}"}) + hook_job("goodbye", "pre-delete") +
                              config_map("revision", "at: '{{ .Release.Revision }}'");
  chart(lasting + config_map("settings", "a: '{{ .Values.word }}', dropped: later") + config_map("gone"));
  REQUIRE(exited(deploy_chart("--set word=first --release-name shop")));
  REQUIRE(exited(deploy_chart("--set word=second")));
  const std::string before = state();
  const std::string command = "release -y --to helm --lock-timeout 1m -a app -n " + ns;
  REQUIRE(exited(killed_at(4, command), 137));
  CHECK(omits(cluster.davit(command), "warning"));
  CHECK(omits(everything(), "davit/"));
  CHECK(yaml(ended(helm("get values shop -o yaml")).out) == yaml("{word: second}"));

  chart(lasting + config_map("settings", "a: '{{ .Values.word }}', b: new"));
  REQUIRE(exited(helm("upgrade shop --reuse-values " + folder.path("chart"))));
  CHECK(state() == before);
  CHECK(at(get("configmap/settings"), "data") == yaml("{a: second, b: new}"));
  CHECK(value("configmap/revision", "data.at") == "3");
  CHECK(!exists("configmap/gone"));
  REQUIRE(exited(helm("upgrade shop --set image=app:2 " + folder.path("chart"))));
  CHECK(says(pod_template("deployment/web"), "app:2"));
  REQUIRE(exited(helm("uninstall shop")));
  CHECK(names("deployments,secrets").empty());
}

TEST_CASE_FIXTURE(ReleaseScenario,
                  "Helm runs the delete hooks of what it is handed, and gets nothing that it could misread") {
  if (!has_renderers()) return;
  chart(config_map("web") + hook_job("goodbye", "pre-delete"));
  REQUIRE(exited(deploy_chart("--history-max 0")));
  CHECK(refused(davit("release -y --to helm -a app"), {"are not stored"}));
  REQUIRE(exited(deploy_chart("--history-max 2")));
  folder.write("other/Chart.yaml", "{apiVersion: v2, name: other, version: 1.0.0}");
  REQUIRE(exited(helm("install app " + folder.path("other"))));
  CHECK(refused(davit("release -y --to helm -a app"), {"Helm has a release " + in("app") + " already"}));
  REQUIRE(exited(helm("uninstall app")));
  REQUIRE(exited(davit("release -y --to helm -a app")));
  REQUIRE(exited(helm("uninstall app")));
  CHECK(exists("job/goodbye"));
  CHECK(!exists("configmap/web"));
}

TEST_CASE_FIXTURE(ReleaseScenario, "a release that Helm still has, or remembers, gets a new revision") {
  if (!has_renderers()) return;
  chart("{{ range .Values.names }}\n" + config_map("'{{ . }}'") + "{{ end }}\n");
  REQUIRE(exited(deploy_chart("--set names={a,b}")));
  REQUIRE(exited(davit("release -y --to helm -a app")));
  SUBCASE("it still has an object") {}
  SUBCASE("it is uninstalled") { REQUIRE(exited(helm("uninstall app --keep-history"))); }
  REQUIRE(exited(deploy_chart("--take-over --set names={a,c}")));
  REQUIRE(exited(davit("release -y --to helm -a app")));
  CHECK(yaml(ended(helm("get values app -o yaml")).out) == yaml("{names: [a, c]}"));
  REQUIRE(exited(helm("upgrade app --set names={a} " + folder.path("chart"))));
  CHECK_FALSE(exists("configmap/c"));
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
