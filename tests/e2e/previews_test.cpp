// Several stacks from one file, and deleting all that one has made.
#include "source/files.hpp"
#include "support/stacks.hpp"

namespace davit::test {
namespace {

std::string database(const std::string& name) {
  return workload(
      name,
      {.kind = "StatefulSet",
       .spec = "replicas: 2, volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], "
               "resources: {requests: {storage: 1Gi}}}}]"});
}

TEST_SUITE_BEGIN("previews");

TEST_CASE_FIXTURE(StackScenario, "two previews of one file live side by side, and deleting one leaves no trace") {
  folder.write("stack.yaml", "apiVersion: davit/v1\nkind: Stack\nname: pr-${var.pr}\nnamespace: " + ns +
                                 "-${var.pr}\nvariables: {pr: null}\napps:\n" +
                                 app("db", database("db"), ", labels: {tier: back}") + app("web", config_map("web")));
  CHECK(refused(stack("deploy -y"), {"stack.yaml:3: the variable pr has no value"}));
  REQUIRE(exited(stack("deploy -y --var pr=1")));
  const std::string saved = folder.path("plan");
  REQUIRE(exited(stack("diff --out " + saved + " --var-file " + folder.write("vars.yaml", "pr: 2\n"))));
  CHECK(refused(cluster.davit("deploy --plan " + saved + " --var pr=3"), {"--var"}));
  folder.write("vars.yaml", "pr: 3\n");
  REQUIRE(exited(cluster.davit("deploy --plan " + saved)));
  const std::string of_second = "get statefulsets,pods,pvc,configmaps -o name -n " + ns + "-2";
  const std::string before = cluster.kubectl(of_second);
  REQUIRE(says(before, "data-db-1"));

  const Json kept = json_of(stack("delete --diff-run -o json --var pr=1"));
  CHECK(says(to_json(at(kept, "findings")), "--delete-claims"));
  CHECK(
      refused(stack("delete -y --delete-claims --fail-on data-loss --var pr=1"), {"PersistentVolumeClaim/data-db-1"}));
  CHECK(omits(stack("delete -y --delete-claims --var pr=1"), "warning"));
  CHECK(cluster.get("namespace/" + ns + "-1").is_null());
  CHECK(cluster.kubectl(of_second) == before);
  CHECK(exited(stack("diff --exit-code --var pr=2")));
}

TEST_CASE_FIXTURE(StackScenario, "--delete-claims takes only what the app's sets made, also after a kill") {
  const QuickTakeover quick;
  const std::string spec = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";
  REQUIRE(exited(deploy(database("db") + replace_all(database("kept"), "name: kept}",
                                                     "name: kept, annotations: {helm.sh/resource-policy: keep}}"))));
  apply(object("v1", "PersistentVolumeClaim", "data-db-7", spec));
  REQUIRE(exited(killed_at(1, "delete -y --delete-claims -a app -n " + ns, "statefulsets/db"), 137));
  REQUIRE(eventually([&] { return !exists("statefulset/db"); }));
  REQUIRE(exited(remove("--delete-claims --lock-timeout 1m")));
  CHECK(names("pvc") == "data-db-7 data-kept-0 data-kept-1");
}

TEST_CASE_FIXTURE(StackScenario, "-l narrows a run, and prunes no app") {
  const std::string labelled = app("web", config_map("web"), ", labels: {tier: front}");
  write_stack(labelled + app("db", config_map("db")) + app("old", config_map("old")));
  REQUIRE(exited(stack("deploy -y -l tier=front,name=web")));
  CHECK(!exists("configmap/db"));
  REQUIRE(exited(stack("deploy -y")));
  write_stack(labelled + app("db", config_map("db", "a: new")));
  REQUIRE(exited(stack("deploy -y -l tier!=front")));
  CHECK(value("configmap/db", "data.a") == "new");
  CHECK(exists("configmap/old"));
  CHECK(refused(stack("diff -l tier=none"), {"no app has these labels"}));
  CHECK(cluster.davit("__complete deploy" + stack_flag() + " -l t").out == "tier=front\n");
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
