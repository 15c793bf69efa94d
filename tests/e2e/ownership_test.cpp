// Whose an object is, and what becomes of it when it leaves the app.
#include "observe/app_state.hpp"
#include "state/record_store.hpp"
#include "support/documents.hpp"

namespace davit::test {
namespace {

TEST_SUITE_BEGIN("ownership");

TEST_CASE_FIXTURE(Scenario, "list and inspect show what is deployed, and delete needs no files") {
  REQUIRE(exited(deploy(workload("web") + config_map("conf") + config_map("lost"))));
  kubectl("delete configmap/lost");
  CHECK(words(split(davit("list").out, '\n').at(1)).at(4) == "succeeded");
  CHECK(says(cluster.davit("list -A").out, ns + " "));
  const std::string table = join(words(davit("inspect -a app").out), " ");
  CHECK(says(table, "Deployment web ready"));
  CHECK(says(table, "ConfigMap lost missing"));

  CHECK(summary_of(remove("-o json")) == "2 delete");
  CHECK(kubectl("get configmaps,deployments,pods -o name") == "configmap/kube-root-ca.crt\n");
  CHECK(refused(davit("inspect -a app"), {"there is no app"}));
  const Ran again = davit("delete -a app");
  CHECK(exited(again));
  CHECK(says(again.out, "no such app"));
}

TEST_CASE_FIXTURE(Scenario, "an object that existed is adopted, and later released with its values") {
  kubectl("create configmap shared --from-literal theirs=1");
  CHECK(action_of(deploy(config_map("shared", "ours: '2'"), "-o json"), "ConfigMap/shared") == "adopt");
  CHECK(summary_of(deploy(config_map("shared", "ours: '3'"), "-o json")) == "1 update");
  CHECK(action_of(deploy(config_map("other"), "-o json"), "ConfigMap/shared") == "release");
  const Json released = get("configmap/shared");
  CHECK(at(released, "data") == yaml("{theirs: '1', ours: '3'}"));
  CHECK(omits(to_json(released), "davit"));

  REQUIRE(exited(davit("deploy -a second -y -f -", config_map("shared", "second: '4'"))));
  CHECK(at(get("configmap/shared"), "data").size() == 3);
}

TEST_CASE_FIXTURE(Scenario, "another app's or release's object is an error that names the owner") {
  REQUIRE(exited(davit("deploy -a first -y -f -", config_map("taken"))));
  apply(config_map("charted, labels: {app.kubernetes.io/managed-by: Helm}, annotations: {meta.helm.sh/release-name: "
                   "web, meta.helm.sh/release-namespace: " +
                   ns + "}") +
        config_map("kapped, labels: {kapp.k14s.io/app: '17'}, annotations: {kapp.k14s.io/identity: 'v1;" + ns +
                   "//ConfigMap/kapped;v1'}"));
  const Ran ran = deploy(config_map("taken") + config_map("charted") + config_map("kapped"), "-o json");
  CHECK(fails_with(ran, "other-owner ConfigMap/taken", {"the app " + in("first")}));
  CHECK(fails_with(ran, "other-owner ConfigMap/charted", {"the Helm release " + in("web")}));
  CHECK(fails_with(ran, "other-owner ConfigMap/kapped", {"the kapp app"}));
}

TEST_CASE_FIXTURE(Scenario, "only what the record lists and the label confirms is deleted") {
  REQUIRE(exited(deploy(config_map("mine") + config_map("replaced"))));
  apply(config_map("child, labels: " + to_json(at(get("configmap/mine"), "metadata.labels"))));
  kubectl("delete configmap/replaced");
  kubectl("create configmap replaced");
  CHECK(finds(remove("-o json"), "warning other-owner ConfigMap/replaced"));
  CHECK(exists("configmap/child"));
  CHECK(exists("configmap/replaced"));
  CHECK_FALSE(exists("configmap/mine"));
}

TEST_CASE_FIXTURE(Scenario, "the app's own Namespace is created first and deleted last") {
  const std::string home = ns + "-home";
  const std::string in_home = " -y -a app -n " + home;
  CHECK(fails_with(cluster.davit("deploy -o json -f -" + in_home, config_map("one")), "missing-namespace", {home}));
  REQUIRE(exited(cluster.davit("deploy -f -" + in_home, config_map("one") + config_map(in("elsewhere")) +
                                                            account("default") + name_space(home))));
  CHECK(cluster.audit().writes().front() == "davit patch namespaces /" + home);
  REQUIRE(exited(cluster.davit("delete" + in_home)));
  CHECK(cluster.audit().in_order("davit delete configmaps " + in("elsewhere"), "davit delete namespaces /" + home));
  CHECK_FALSE(exists("namespace/" + home));
}

TEST_CASE_FIXTURE(Scenario, "marked objects without a record are resumed") {
  const std::string home = ns + "-home";
  const std::string manifests = name_space(home) + config_map("one");
  const std::string in_home = " -y -a app -n " + home;
  REQUIRE(exited(cluster.davit("deploy -f -" + in_home, manifests)));
  cluster.kubectl("delete configmap davit.app -n " + home);
  CHECK(summary_of(cluster.davit("deploy -o json -f -" + in_home, manifests)) == "2 unchanged");
  cluster.kubectl("delete configmap davit.app one -n " + home);
  CHECK(says(cluster.davit("delete --wait=false" + in_home).out, "- delete   Namespace/" + home));
}

TEST_CASE_FIXTURE(Scenario, "a Namespace or CRD that holds something which stays is released, not pruned") {
  const std::string other = ns + "-other";
  const std::string staying = config_map(other + "/wanted") + custom("Keepsake", "wanted");
  REQUIRE(exited(deploy(name_space(other) + definition("Keepsake") + staying)));
  const Ran ran = deploy(staying, "-o json");
  CHECK(says(text_at(change_of(ran, "Namespace/" + other), "note"), "ConfigMap/wanted"));
  CHECK(says(text_at(change_of(ran, "CustomResourceDefinition/keepsakes.example.com"), "note"),
             "Keepsake/wanted in " + ns));
  CHECK(summary_of(ran) == "2 release, 2 unchanged");
  CHECK(exists("keepsake/wanted"));
}

TEST_CASE_FIXTURE(Scenario, "a CRD with others' resources is refused, and a Namespace with others' objects is kept") {
  const std::string other = ns + "-other";
  const std::string manifests = name_space(other) + definition("Trinket") + custom("Trinket", "ours");
  REQUIRE(exited(deploy(manifests)));
  cluster.apply(custom("Trinket", in("theirs")) + secret(other + "/theirs"));
  cluster.audit();
  CHECK(fails_with(remove("-o json"), "foreign-objects CustomResourceDefinition/trinkets.example.com",
                   {"Trinket/theirs in " + ns, "--dangerous-delete-foreign"}));
  CHECK(cluster.audit().writes().empty());

  kubectl("delete trinket/theirs");
  const Ran ran = remove();
  CHECK(exited(ran));
  CHECK(says(ran.err, "Namespace/" + other + ": kept, because it holds Secret/theirs"));
  CHECK(omits(to_json(get("namespace/" + other)), "davit"));
  CHECK(exited(
      davit("delete -y -f - --dangerous-delete-foreign --wait=false", name_space(other) + name_space("default"))));
  CHECK(text_at(get("namespace/default"), "status.phase") == "Active");
  CHECK(text_at(get("namespace/" + other), "status.phase") != "Active");
}

TEST_CASE_FIXTURE(Scenario, "the account and RBAC through which the caller acts are released, not deleted") {
  const std::string manifests = account("ci") +
                                role("Role", "ci", "{apiGroups: ['*'], resources: ['*'], verbs: ['*']}") +
                                binding("RoleBinding", "ci", "Role/ci", subject(ns, "ci")) + identity(ns, "other");
  REQUIRE(exited(deploy(manifests)));
  const std::string user = "system:serviceaccount:" + ns + ":ci";
  cluster.await_rights(user, "delete roles -n " + ns);
  const Ran ran = remove("--as " + user);
  CHECK(says(ran.out, "you act through it"));
  CHECK(says(ran.out, "3 deleted, 3 released"));
  CHECK(exists("rolebinding/ci"));
  CHECK_FALSE(exists("configmap/davit.app"));
}

TEST_CASE_FIXTURE(Scenario, "--into-ns and --map-ns move objects, and --app-namespace moves the record") {
  const std::string after =
      "second, annotations: {config.kubernetes.io/depends-on: /namespaces/written/ConfigMap/first}";
  const std::string manifests = config_map("written/first") + config_map("written/" + after);
  REQUIRE(exited(cluster.davit("deploy -a into-" + ns + " -y -f - --into-ns " + ns, manifests)));
  CHECK(exists("configmap/second"));
  REQUIRE(exited(cluster.davit("delete -y -a into-" + ns)));
  CHECK(refused(deploy(manifests + config_map("third"), "--map-ns written=" + ns),
                {"ConfigMap/third: --map-ns does not map its namespace"}));
  REQUIRE(exited(deploy(manifests, "--app-namespace default --map-ns written=" + ns)));
  CHECK(exists("configmap/first"));
  CHECK_FALSE(cluster.get("configmap/davit.app -n default").is_null());
}

TEST_CASE_FIXTURE(Scenario, "objects are found in a namespace crowded with others'") {
  std::string crowd;
  for (int i = 0; i < 70; ++i) crowd += config_map("a-" + std::to_string(i));
  apply(crowd + config_map("z-theirs"));
  const std::string manifests = config_map("z-one") + config_map("z-two") + config_map("z-three");
  REQUIRE(exited(deploy(manifests)));
  CHECK(summary_of(deploy(manifests + config_map("z-theirs") + config_map("z-new"), "-o json")) ==
        "1 adopt, 1 create, 3 unchanged");
}

TEST_CASE_FIXTURE(Scenario, "the look for foreign objects reads every page of a list") {
  std::string manifests = name_space(ns + "-full");
  for (int i = 0; i < 510; ++i) manifests += config_map(ns + "-full/a-" + std::to_string(i));
  REQUIRE(exited(deploy(manifests)));
  cluster.apply(config_map(ns + "-full/z-theirs"));
  CHECK(finds(remove("--diff-run -o json"), "warning foreign-objects Namespace/" + ns + "-full",
              {"holds ConfigMap/z-theirs, which"}));
}

TEST_CASE_FIXTURE(Scenario, "a record of format 1 opens whole, and a newer one is refused") {
  cluster.apply(name_space("fixture"));
  cluster.kubectl("apply --server-side --field-manager davit -f tests/fixtures/format-1/stored.yaml");
  const std::string app = " -a fixture -n fixture ";
  CHECK(says(cluster.davit("list -n fixture").out, "succeeded"));
  CHECK(exited(cluster.davit("diff --exit-code -f tests/fixtures/format-1/manifests.yaml" + app), 0));
  CHECK(summary_of(cluster.davit("delete --diff-run -o json" + app)) == "2 delete, 1 release");
  CHECK(refused(cluster.davit("diff" + app), {"revision 1 are not stored"}));
  REQUIRE(exited(cluster.davit("deploy -y -f tests/fixtures/format-1/manifests.yaml -f -" + app, config_map("more"))));
  CHECK(summary_of(cluster.davit("delete --diff-run -o json" + app)) == "3 delete, 1 release");
  CHECK(occurrences(cluster.davit("history" + app).out, "succeeded") == 2);
  cluster.kubectl(R"(patch configmap/davit.fixture -n fixture -p {"data":{"format":"4"}})");
  CHECK(refused(cluster.davit("delete -y" + app), {"has format 4", "Upgrade davit"}));
}

TEST_CASE_FIXTURE(Scenario, "an inventory too large for one ConfigMap is spread over several") {
  kube::Client client(std::make_shared<kube::Cluster>(kube::load_config({.kubeconfig = cluster.path("kubeconfig")})));
  state::Record record{.app = {ns, "app"}, .id = "0123456789abcdef", .lock = {.token = "held"}};
  for (int i = 0; i < 200; ++i) record.inventory[{"", "ConfigMap", ns, "name-" + std::to_string(i * 7919)}];
  REQUIRE_FALSE(state::write_record(client, record, {}, 300));
  CHECK(record.pages.size() > 1);
  CHECK(observe::existing_record(client, observe::load_app_state(client, record.app), record.app).inventory ==
        record.inventory);

  record.lock = {};
  REQUIRE_FALSE(state::write_record(client, record, {.lock_token = "held"}, 300));
  CHECK(says(davit("inspect -a app").out, "name-7919 "));
  REQUIRE(exited(remove()));
  CHECK(kubectl("get configmaps -o name") == "configmap/kube-root-ca.crt\n");
}

}  // namespace
}  // namespace davit::test
