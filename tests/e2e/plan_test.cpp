// What the plan shows, and what is checked before the first write.
#include "base/bytes.hpp"
#include "support/documents.hpp"

namespace davit::test {
namespace {

const std::string may_read =
    "{apiGroups: ['', apps], resources: [configmaps, deployments, services], verbs: [get, list]}";

TEST_SUITE_BEGIN("plan");

TEST_CASE_FIXTURE(Scenario, "an unchanged deploy makes no write, no dry run and no permission check") {
  std::string manifests =
      identity(ns, "web") + service("web") + secret("web") +
      workload("web", {.container = "resources: {limits: {cpu: 1000m}}, ports: [{containerPort: 80}], env: null"});
  for (int i = 0; i < 40; ++i) manifests += config_map("settings-" + std::to_string(i));
  REQUIRE(exited(deploy(manifests)));
  cluster.audit();
  const Ran again = deploy(manifests, "--apply-exit-status");
  CHECK(exited(again, 2));
  CHECK(says(again.out, "No changes: 46 unchanged."));
  const Audit audit = cluster.audit();
  CHECK(audit.matching("davit get").size() + audit.matching("davit list").size() == audit.matching("davit").size());
  CHECK(audit.matching("davit").size() < 15);
}

TEST_CASE_FIXTURE(Scenario, "previews show field changes, write nothing, and give their exit codes") {
  REQUIRE(exited(deploy(workload("web") + config_map("conf", R"(file: "1\n2\n3\n4\n5\n6\n7\n8\n", gone: x)") +
                        config_map("old"))));
  const std::string next = workload("web", {.image = "app:2"}) +
                           config_map("conf", R"(file: "1\n2\n3\n4\n5\n6\nseven\n8\n")") + config_map("new", "k: v");
  cluster.audit();
  const Ran shown = diff(next);
  CHECK(exited(shown, 3));
  for (const char* part : {"spec.template.spec.containers[name=main].image: app:1 -> app:2", "@ line 5\n", "- 7\n",
                           "+ seven\n", "data.gone: x -> (none)", "+ create   ConfigMap/new", "k: v",
                           "- delete   ConfigMap/old", "1 to create, 2 to update, 1 to delete."}) {
    CHECK(says(shown.out, part));
  }
  CHECK(exited(davit("diff -a app -f -", next), 0));
  CHECK(exited(deploy(next, "--diff-run"), 0));
  CHECK(exited(deploy(next, "--diff-run --diff-exit-status"), 3));
  CHECK(exited(remove("--diff-run --diff-exit-status"), 3));
  CHECK(cluster.audit().writes().empty());
  CHECK(exited(deploy(next, "--apply-exit-status"), 3));
  CHECK(exited(diff(next), 0));
  CHECK(exited(deploy(next, "--diff-run --diff-exit-status"), 2));
}

TEST_CASE_FIXTURE(Scenario, "server defaults and other spellings never show") {
  REQUIRE(exited(deploy(workload("web", {.container = "resources: {limits: {cpu: 1}}"}))));
  const Ran respelt =
      diff(workload("web", {.spec = "revisionHistoryLimit: 10", .container = "resources: {limits: {cpu: 1000m}}"}));
  CHECK(says(respelt.out, "to values that the cluster has already"));
  CHECK(omits(respelt, "->", 3));
  const std::string with_init = workload(
      "web", {.pod = "initContainers: [{name: init, image: 'init:1'}]", .container = "resources: {limits: {cpu: 1}}"});
  for (const std::string& manifests : {with_init, workload("web")}) {
    const Ran ran = deploy(manifests, "-c");
    CHECK(says(ran.out, "init:1"));
    CHECK(omits(ran, "terminationMessage"));
    CHECK(omits(ran, "imagePullPolicy"));
  }
}

TEST_CASE_FIXTURE(Scenario, "a field edited or removed by hand is shown and repaired, and one that was added stays") {
  cluster.apply(definition("Widget"));
  const std::string manifests =
      workload("web") + config_map("conf", "a: b, c: d") + custom("Widget", "widget", "nested: {only: here}");
  REQUIRE(exited(deploy(manifests)));
  kubectl("set image deployment/web main=app:hotfix");
  patch("configmap/conf", "data: {c: null, added: by-hand}");
  patch("widget/widget", "spec: {nested: {only: null}}");
  const Ran shown = diff(manifests);
  CHECK(says(shown.out, "image: app:hotfix -> app:1  (last set by kubectl-set)"));
  CHECK(says(shown.out, "data.c: (none) -> d"));
  CHECK(says(shown.out, "spec.nested.only: (none) -> here"));
  REQUIRE(exited(deploy(manifests)));
  CHECK(at(get("configmap/conf"), "data") == yaml("{a: b, c: d, added: by-hand}"));
  CHECK(exited(diff(manifests), 0));
}

TEST_CASE_FIXTURE(Scenario, "a deleted object and a removed mark are put back") {
  const std::string manifests = config_map("one") + config_map("two");
  REQUIRE(exited(deploy(manifests)));
  kubectl("delete configmap/one");
  kubectl("label configmap/two davit/app-");
  CHECK(summary_of(deploy(manifests, "-o json")) == "1 create, 1 update");
  CHECK(summary_of(remove("-o json")) == "2 delete");
}

TEST_CASE_FIXTURE(Scenario, "an amount that a controller only respelled is no change") {
  cluster.apply(definition("Widget"));
  REQUIRE(exited(deploy(custom("Widget", "widget", "syncPeriod: 1h"))));
  patch("widget/widget --field-manager controller", "spec: {syncPeriod: 1h0m0s}");
  CHECK(exited(diff(custom("Widget", "widget", "syncPeriod: 1h")), 0));
  CHECK(change_of(diff(custom("Widget", "widget", "syncPeriod: 2h"), "-o json"), "Widget/widget").at("fields") ==
        yaml("[{path: spec.syncPeriod, before: 1h0m0s, after: 2h}]"));
}

TEST_CASE_FIXTURE(Scenario, "Secret values show nowhere, and a key dropped from stringData goes") {
  kubectl("apply -f -", secret("login", "password: old-value, theirs: their-value"));
  std::string output =
      ended(
          deploy(secret("login", "password: first-value, spare: spare-value") + secret("new", "key: new-value"), "-c"))
          .all();
  output += ended(deploy(secret("login", "password: second-value"), "-c")).all();
  CHECK(says(output, "data.password: (hidden) -> (hidden, changed)"));
  CHECK(says(output, "data.spare: (hidden) -> (none)"));
  const Ran mistyped = deploy(secret("login", "password: 123456789"));
  CHECK(refused(mistyped, {"(stdin):5: Secret/login: stringData.password must be a string"}));
  output += mistyped.all() + to_json(get("configmap/davit.app"));
  for (const std::string value :
       {"old-value", "their-value", "first-value", "spare-value", "new-value", "second-value", "123456789"}) {
    CHECK(omits(output, value));
    CHECK(omits(output, base64_encode(value)));
  }
  CHECK_FALSE(has(get("secret/login"), "data.spare"));
}

TEST_CASE_FIXTURE(Scenario, "every problem is reported together, with its line, before any write") {
  const std::string manifests = config_map("fine") + workload("typo", {.spec = "replikas: 2"}) +
                                service("port", "ports: [{port: 99999}]") + config_map("nowhere/lost") +
                                custom("Gadget", "unknown") + config_map("flag", "debug: yes") +
                                workload("twice", {.container = "env: [{name: A, value: x}, {name: A, value: z}]"}) +
                                config_map("fine", "a: other");
  CHECK(refused(
      deploy(manifests),
      {"(stdin):10: Deployment/typo: spec.replikas: unknown field", "(stdin):15: Service/port: spec.ports[0].port",
       "(stdin):17: ConfigMap/lost: the namespace nowhere does not exist", "(stdin):22: Gadget/unknown: this cluster",
       "(stdin):30: ConfigMap/flag: data.debug must be a string",
       "(stdin):35: Deployment/twice: container main lists the variable A twice",
       "(stdin):37: ConfigMap/fine: it is also defined, differently, at (stdin):2", "nothing was changed"}));
  const Ran coded = deploy(manifests, "-o json");
  for (const char* label : {"rejected Deployment/typo", "rejected Service/port", "missing-namespace ConfigMap/lost",
                            "unserved-api Gadget/unknown", "invalid-manifest ConfigMap/flag",
                            "invalid-manifest Deployment/twice", "invalid-manifest ConfigMap/fine"}) {
    CHECK(fails_with(coded, label));
  }
  CHECK(cluster.audit().writes().empty());
}

TEST_CASE_FIXTURE(Scenario, "--check=false skips the dry run of creates only") {
  REQUIRE(exited(deploy(config_map("one"))));
  cluster.audit();
  REQUIRE(exited(deploy(config_map("one", "a: c") + config_map("two"), "--check=false")));
  CHECK(cluster.audit().matching("davit dry-run") == Words{"davit dry-run configmaps " + in("one")});
}

TEST_CASE_FIXTURE(
    Scenario, "what follows a CRD, Namespace, role or account of the plan does not fail, and is marked if unchecked") {
  const std::string manifests = definition("Gizmo") + custom("Gizmo", "first") + name_space(ns + "-new") +
                                config_map(ns + "-new/inside") + account("runner") +
                                workload("bare", {.kind = "Pod", .pod = "serviceAccountName: runner"});
  const Ran ran = deploy(manifests);
  CHECK(exited(ran));
  CHECK(occurrences(ran.out, "not checked yet") == 1);
  CHECK(says(ran.out, "not checked yet: ServiceAccount/runner comes first"));

  const std::string as_user = user_with(
      "{apiGroups: ['', rbac.authorization.k8s.io], resources: [configmaps, roles, rolebindings, serviceaccounts], "
      "verbs: [get, create, patch, delete]}");
  const Ran limited = davit("deploy -a limited -y -f -" + as_user, identity(ns, "robot"));
  CHECK(exited(limited));
  CHECK(says(limited.out, "not checked yet: Role/robot comes first"));
}

TEST_CASE_FIXTURE(Scenario, "a resource may use a field that its CRD gains in the same deploy") {
  const auto with_fields = [](const std::string& fields) {
    return replace_all(definition("Dial"), "spec: {type: object, x-kubernetes-preserve-unknown-fields: true}",
                       "spec: {type: object, properties: {" + fields + "}}");
  };
  REQUIRE(exited(deploy(with_fields("a: {type: string}") + custom("Dial", "dial", "a: x"))));
  const Ran ran =
      deploy(with_fields("a: {type: string}, b: {type: string}") + custom("Dial", "dial", "a: x, b: z"), "-o json");
  CHECK(exited(ran));
  CHECK(change_of(ran, "Dial/dial").at("fields") == yaml("[{path: spec.b, before: null, after: z}]"));
}

TEST_CASE_FIXTURE(Scenario, "a read-only user can preview") {
  const std::string limits = "resources: {limits: {cpu: 1000m}}, ports: [{containerPort: 80}]";
  REQUIRE(exited(deploy(workload("web", {.container = limits}) + config_map("conf", "a: b, c: d") + secret("login"))));
  const std::string as_viewer = user_with(may_read);
  const std::string next = workload("web", {.image = "app:2", .container = limits}) + config_map("conf", "a: b") +
                           service("new") + secret("login");
  const Ran shown = diff(next, as_viewer);
  CHECK(exited(shown, 3));
  for (const char* part : {"image: app:1 -> app:2", "data.c: d -> (none)", "+ create   Service/new",
                           "? unknown  Secret/login", "The server has not checked this"}) {
    CHECK(says(shown.out, part));
  }
  CHECK(omits(shown.out, "cpu"));
  CHECK(omits(shown.out, "protocol"));
}

TEST_CASE_FIXTURE(Scenario, "a deploy asks, and stops without a yes") {
  CHECK(refused(davit("deploy -a app -f -", config_map("one")), {"no terminal", "--yes", "nothing was changed"}));
  for (const std::string answer : {"\n", "no\n", "y\n"}) {
    CHECK(cluster.audit().writes().empty());
    const auto asking = start("deploy -a app", config_map("one"), Process::Input::terminal);
    REQUIRE(asking->prints("1 to create. Continue? [y/N]"));
    asking->type(answer);
    CHECK(exited(asking->wait(), answer == "y\n" ? 0 : 1));
  }
  CHECK(exists("configmap/one"));
}

TEST_CASE_FIXTURE(Scenario, "a change during the prompt stops the run only if it alters what was approved") {
  REQUIRE(exited(deploy(config_map("one", "a: first"))));
  for (const bool stale : {false, true}) {
    const auto asking =
        start("deploy -a app", config_map("one", stale ? "a: third" : "a: second"), Process::Input::terminal);
    REQUIRE(asking->prints("Continue?"));
    patch("configmap/one", stale ? "data: {a: hotfix}" : "metadata: {labels: {noticed: 'yes'}}");
    asking->type("y\n");
    CHECK(exited(asking->wait(), stale ? 1 : 0));
    CHECK(text_at(get("configmap/one"), "data.a") == (stale ? "hotfix" : "second"));
  }
}

TEST_CASE_FIXTURE(Scenario, "switching a Deployment to Recreate works") {
  REQUIRE(exited(deploy(workload("web"))));
  const std::string recreating = workload("web", {.spec = "strategy: {type: Recreate}"});
  CHECK(says(deploy(recreating).out, "spec.strategy.type: RollingUpdate -> Recreate"));
  CHECK(at(get("deployment/web"), "spec.strategy") == yaml("type: Recreate"));
  CHECK(exited(diff(recreating), 0));
}

TEST_CASE_FIXTURE(Scenario, "a server warning is shown once") {
  const Ran ran = deploy(object("v1", "Endpoints", "one") + object("v1", "Endpoints", "two"));
  CHECK(occurrences(ran.err, "the server says: v1 Endpoints is deprecated") == 1);
}

TEST_CASE_FIXTURE(Scenario, "awkward characters arrive whole, and never reach the terminal raw") {
  const std::string manifests = config_map("odd", R"(text: "a\u0085b \u2028 \x7f\x9b \U0001F600 / \e[31m")") +
                                role("Role", "'system:odd name?#'", "");
  const Ran ran = deploy(manifests, "-c");
  REQUIRE(exited(ran));
  CHECK(omits(ran.all(), "\x1b"));
  CHECK(text_at(get("configmap/odd"), "data.text") == "a\u0085b \u2028 \x7f\u009b \U0001F600 / \x1b[31m");
  CHECK(exited(diff(manifests), 0));
  CHECK(summary_of(remove("-o json")) == "2 delete");
}

}  // namespace
}  // namespace davit::test
