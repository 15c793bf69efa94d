// What a plan says it will do, in each format, and the flags that stop it. unit/checks has each finding's near misses.
#include "support/documents.hpp"

namespace davit::test {
namespace {

struct Shop : Scenario {
  [[nodiscard]] std::string release(int number) const {
    const bool first = number == 1;
    const std::string verbs = first ? "get, watch" : "get, list";
    const std::string uploads = object("v1", "PersistentVolumeClaim", "uploads",
                                       "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 50Gi}}}");
    return account("web") + role("Role", "web", "{apiGroups: [''], resources: [secrets], verbs: [" + verbs + "]}") +
           binding("RoleBinding", "web", "Role/web", subject(ns, "web")) + (first ? uploads : "") +
           secret("login", first ? "password: hunter22" : "password: hunter33") +
           service("web", first ? "" : "type: NodePort") +
           workload("web", {.image = "web:" + std::to_string(number),
                            .spec = "replicas: 3, strategy: {type: Recreate}",
                            .container = first ? "" : "envFrom: [{configMapRef: {name: absent}}]"}) +
           workload("worker", {.container = "envFrom: [{secretRef: {name: login}}]"});
  }
};

TEST_SUITE_BEGIN("impact");

TEST_CASE_FIXTURE(Shop, "an upgrade's impact stands above the question, heads the comment, and is in the JSON") {
  const Ran first = deploy(release(1));
  REQUIRE(exited(first));
  CHECK(says(first.out, "Impact\n  new app  grants rights to ServiceAccount/web\n\n"));
  CHECK(findings_of(ended(diff(release(1), "-o json"))).empty());

  const Ran json = diff(release(2), "-o json");
  CHECK(findings_of(json) ==
        FindingLabels{"warning data-loss PersistentVolumeClaim/uploads", "warning downtime Deployment/web",
                      "warning exposure Service/web", "warning missing-reference Deployment/web",
                      "note restart Deployment/web", "warning rights-gained ServiceAccount/web",
                      "warning rights-lost ServiceAccount/web", "warning stale-config Deployment/worker"});
  CHECK(list_at(json_of(json), "warnings").empty());
  CHECK(list_at(json_of(json), "notes").empty());

  const std::string comment = ended(diff(release(2), "-o markdown"), 3).out;
  CHECK(comment.find("- **data loss** PersistentVolumeClaim/uploads: 50Gi") < comment.find("| Action |"));

  const auto asked = start("deploy -a app", release(2), Process::Input::terminal);
  REQUIRE(asked->prints("Continue? [y/N] "));
  const std::string shown = asked->so_far().out;
  CHECK(shown.ends_with("  restarts      Deployment/web (3 pods)\n\n"));
  for (const std::string& part :
       {"ServiceAccount/web gains list on secrets in " + ns, std::string("image: web:1 -> web:2"),
        std::string("50Gi, and its volume is deleted with it"), std::string("drops watch on secrets")}) {
    CHECK(says(shown, part));
  }
  CHECK(omits(json.all() + comment + shown, "hunter"));
  asked->type("n\n");
  CHECK(exited(asked->wait(), 1));

  // The hint of stale-config.
  kubectl("rollout restart deployment/worker");
  CHECK(findings_of(ended(diff(release(1), "-o json"))).empty());
}

TEST_CASE_FIXTURE(Shop, "--fail-on and --max-deletes stop before any write, and show the plan") {
  REQUIRE(exited(deploy(release(1), "--fail-on data-loss,downtime --max-deletes 0")));
  cluster.audit();
  const Ran stopped = deploy(release(2), "--fail-on exposure --fail-on data-loss --rollback-on-failure -o json");
  CHECK(refused(stopped, {"--fail-on data-loss: PersistentVolumeClaim/uploads", "--fail-on exposure: Service/web",
                          "nothing was changed"}));
  CHECK(int_at(json_of(stopped), "summary.delete") == 1);
  CHECK(refused(deploy(release(2), "--max-deletes 0"), {"the plan deletes 1 object: PersistentVolumeClaim/uploads"}));
  CHECK(refused(remove("--max-deletes 3"), {"the plan deletes 8 objects"}));
  const Ran comment = diff(release(2), "-o markdown --fail-on downtime --out " + folder.path("plan"));
  CHECK(exited(comment, 1));
  for (const char* part : {"error: ", "--fail-on downtime", "| Action |"}) CHECK(says(comment.out, part));
  CHECK_FALSE(std::filesystem::exists(folder.path("plan")));
  CHECK(cluster.audit().writes().empty());

  CHECK(exited(diff(release(2), "--max-deletes 1 --fail-on orphaned-finalizers"), 3));
  CHECK(refused(diff(release(2), "--fail-on dataloss"), {"Did you mean data-loss?"}));
  CHECK(refused(diff(release(2), "--max-deletes -1"), {"cannot be negative"}));
}

TEST_CASE_FIXTURE(Scenario,
                  "rights are those that the cluster's bindings give, and a controller's resources are found") {
  const std::string name = ns + "-operator";
  const std::string rights =
      account("operator") +
      role("ClusterRole", name, "{apiGroups: [example.com], resources: [levers, levers/status], verbs: [update]}") +
      binding("ClusterRoleBinding", name, "ClusterRole/" + name, subject(ns, "operator"));
  apply(definition("Lever"));
  apply(custom("Lever", "held, finalizers: [example.com/clean]") +
        binding("RoleBinding", "theirs", "ClusterRole/view", subject(ns, "operator")));
  const std::string whole = rights + workload("operator", {.pod = "serviceAccountName: operator"});
  REQUIRE(exited(deploy(whole)));
  const auto reading = [&](const std::string& resource) {
    return whole + role("Role", "r", "{apiGroups: [''], resources: [" + resource + "], verbs: [get]}") +
           binding("RoleBinding", "r", "Role/r", subject(ns, "operator"));
  };
  CHECK(omits(diff(reading("pods"), "-o json"), "rights-gained", 3));
  CHECK(finds(diff(reading("secrets"), "-o json"), "warning rights-gained ServiceAccount/operator"));
  CHECK(refused(remove("--fail-on orphaned-finalizers"),
                {"Deployment/operator goes, while what it finalizes stays: Lever/held"}));
  patch("lever/held", "metadata: {finalizers: null}");
  CHECK(exited(remove("--fail-on orphaned-finalizers")));
}

TEST_CASE_FIXTURE(Scenario, "diff lists each object, unless -c=false asks for the outline") {
  const auto manifests = [](const std::string& data) {
    return config_map("a", data) + config_map("b", data) + config_map("c", data);
  };
  REQUIRE(exited(deploy(manifests("v: one"))));
  CHECK(occurrences(diff(manifests("v: two")).out, "one -> two") == 3);
  CHECK(occurrences(diff(manifests("v: two"), "-c=false").out, "one -> two") == 1);
}

TEST_CASE_FIXTURE(Scenario, "a first deploy says where another app has its name") {
  const std::string app = "-a " + ns;
  REQUIRE(exited(davit("deploy -y -f - " + app, config_map("a"))));
  const std::string elsewhere = "diff -n default -f - " + app;
  CHECK(finds(cluster.davit(elsewhere + " -o json", config_map("a")), "note app-elsewhere",
              {"in default", "called " + ns + " is in " + ns}));
  CHECK(exited(cluster.davit(elsewhere + " --fail-on app-elsewhere", config_map("a")), 1));
  CHECK(exited(cluster.davit(elsewhere + "-b --fail-on app-elsewhere", config_map("a"))));
}

TEST_CASE_FIXTURE(Scenario, "history shows a revision, what it changed, and who the cluster saw") {
  const std::string masks = kapp_config(
      "diffMaskRules: [{path: [data], resourceMatchers: [{kindNamespaceNameMatcher: {kind: ConfigMap, namespace: " +
      ns + ", name: keys}}]}]");
  REQUIRE(exited(deploy(masks + config_map("keys", "k: hunter11") + config_map("old") + secret("login") +
                        config_map("a", "v: one"))));
  const std::string as_user = user_with("{apiGroups: ['*'], resources: ['*'], verbs: ['*']}");
  REQUIRE(exited(deploy(masks + config_map("keys", "k: hunter44") + secret("login", "password: hunter33") +
                            config_map("a", "v: two") + account("new"),
                        as_user)));

  const Ran shown = davit("history -a app --show 1");
  CHECK(objects(shown.out).size() == 4);
  CHECK(says(shown.out, "v: one"));
  const Ran changed = davit("history -a app --diff 2");
  for (const char* part : {"compared with those of 1", "data.v: one -> two", "(hidden) -> (hidden, changed)",
                           "+ create   ServiceAccount/new", "- delete   ConfigMap/old"}) {
    CHECK(says(changed.out, part));
  }
  const Ran first = davit("history -a app --diff 1 -o json");
  CHECK(int_at(json_of(first), "summary.create") == 4);
  for (const char* value : {"hunter", "aHVudGVy"}) {
    for (const Ran& ran : {shown, changed, first}) CHECK(omits(ran, value));
  }
  CHECK(refused(davit("history -a app --show 9"), {"9"}));

  const Json history = json_of(davit("history -a app -o json"));
  CHECK(text_at(history.at("revisions").at(0), "user") == "admin");
  CHECK(text_at(history.at("revisions").at(1), "user") == "user-of-" + ns);
}

TEST_CASE_FIXTURE(Scenario, "a changed readiness rule is named by the plan and by the history") {
  const auto with_rule = [](const std::string& condition) {
    return config_map("one") +
           "---\n{apiVersion: davit/v1, kind: ReadinessRule, group: example.com, readyWhen: condition=" + condition +
           "}\n";
  };
  REQUIRE(exited(deploy(with_rule("Up"))));
  CHECK(omits(diff(with_rule("Up")), "readiness rules"));
  CHECK(says(diff(with_rule("Open")).out, "readiness rules that the app remembers.\nNo changes to objects: "));
  REQUIRE(exited(deploy(with_rule("Open"))));
  CHECK(says(davit("history -a app --diff 2").out, "readyWhen: condition=Up -> condition=Open"));
  CHECK(exited(deploy(davit("history -a app --show 1").out)));
  CHECK(says(davit("history -a app --diff 3").out, "readyWhen: condition=Open -> condition=Up"));
}

TEST_CASE_FIXTURE(Scenario, "all rights have a line of their own in a first deploy, and diff lists many in full") {
  const auto bound_to = [&](const std::string& kind, const std::string& name) {
    return account("web") + binding(kind, ns, "ClusterRole/" + name, subject(ns, "web"));
  };
  CHECK(says(diff(bound_to("ClusterRoleBinding", "cluster-admin")).out,
             "ServiceAccount/web gains every verb on everything cluster-wide"));
  REQUIRE(exited(deploy(account("web"))));
  CHECK(says(diff(bound_to("RoleBinding", "system:node"), "-c=false").out, "; and more"));
  const std::string in_full = ended(diff(bound_to("RoleBinding", "system:node")), 3).out;
  CHECK(omits(in_full, "and more"));
  CHECK(occurrences(in_full, "ServiceAccount/web gains ") > 3);
}

TEST_CASE_FIXTURE(Shop, "diff --plan shows a saved plan, stale or not") {
  REQUIRE(exited(deploy(release(1))));
  const std::string file = folder.path("plan");
  const Ran saved = diff(release(2), "--out " + file);
  CHECK(davit("diff --plan " + file).out == saved.out);
  CHECK(json_of(davit("diff -o json --plan " + file)).at("stale") == false);

  REQUIRE(exited(deploy(release(1) + config_map("more"))));
  const Ran stale = davit("diff --exit-code --plan " + file);
  CHECK(exited(stale, 3));
  for (const char* part :
       {"can no longer be applied: the app has moved on", "web:1 -> web:2", "data loss", "(hidden, changed)"}) {
    CHECK(says(stale.out, part));
  }
  CHECK(json_of(davit("diff -o json --plan " + file)).at("stale") == true);
  CHECK(exited(davit("diff --fail-on data-loss --plan " + file), 1));
  CHECK(refused(davit("diff -f - --plan " + file), {"cannot be combined with --plan"}));
}

TEST_CASE_FIXTURE(Scenario,
                  "--fail-on rights-gained sees a role join an aggregate by any label, in a first deploy too") {
  cluster.apply(role("ClusterRole", ns + "-whole", "") +
                "aggregationRule: {clusterRoleSelectors: [{matchLabels: {team: " + ns + "}}]}\n" +
                binding("RoleBinding", in("devs"), "ClusterRole/" + ns + "-whole", "{kind: Group, name: devs}"));
  const auto part = [&](const std::string& team) {
    return role("ClusterRole", ns + "-part, labels: {team: " + team + "}",
                "{apiGroups: [''], resources: [secrets], verbs: [get]}");
  };
  const auto is_stopped = [&] {
    return refused(deploy(part(ns), "--fail-on rights-gained"), {"--fail-on rights-gained: Group/devs"});
  };
  CHECK(is_stopped());
  REQUIRE(exited(deploy(part("other"), "--fail-on rights-gained")));
  CHECK(is_stopped());
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
