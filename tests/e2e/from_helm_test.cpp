// Taking over releases that Helm itself installed.
#include <iostream>

#include "support/scenario.hpp"

namespace davit::test {
namespace {

struct HelmScenario : Scenario {
  [[nodiscard]] Ran helm(const std::string& arguments) const {
    return run(
        words("helm -n " + ns + " " + arguments), "",
        {{"KUBECONFIG", cluster.path("kubeconfig")}, {"HOME", folder.path()}, {"XDG_CACHE_HOME", folder.path()}});
  }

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

bool has_helm() {
  const bool found = run({"sh", "-c", "command -v helm"}).code == 0;
  if (!found) std::cout << "skipped: helm is not installed\n";
  return found;
}

}  // namespace

TEST_SUITE_BEGIN("from_helm");

TEST_CASE_FIXTURE(HelmScenario, "a release is taken over with the same pods, and Helm can then no longer delete it") {
  if (!has_helm()) return;
  // Helm 4 applies on the server; with this flag it writes as Helm 3 did.
  for (const std::string side : {"true", "false"}) {
    REQUIRE(exited(helm("install shop " + chart() + " --server-side=" + side)));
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
  if (!has_helm()) return;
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
  CHECK(diff(part).err.empty());
}

TEST_SUITE_END();

}  // namespace davit::test
