// Stacks on one cluster: order, one plan, membership, selection and failure.
#include "support/stacks.hpp"

#include <csignal>

#include "source/files.hpp"

namespace davit::test {
namespace {

std::string controller(const std::string& ns) {
  return account("operator") + workload("operator", {.pod = "serviceAccountName: operator"}) +
         role("ClusterRole", ns, "{apiGroups: [example.com], resources: [bundles], verbs: [patch, update]}") +
         binding("ClusterRoleBinding", ns, "ClusterRole/" + ns, subject(ns, "operator"));
}

std::string job_with(const std::string& image) {
  return workload("job-" + split(image, ':').front(), {.kind = "Job", .image = image, .spec = "backoffLimit: 0"});
}

// "name:result" of each app.
std::string results_of(const Ran& ran) {
  Words results;
  const Json document = json_of(ran);
  for (const Json& each : list_at(document, "apps"))
    results.push_back(text_at(each, "app.name") + ":" + text_at(each, "result"));
  return join(results, " ");
}

TEST_SUITE_BEGIN("stacks");

TEST_CASE_FIXTURE(StackScenario,
                  "a resource, its operator, its account and its CRD, listed in the wrong order, come and go cleanly") {
  ns += "-new";
  const auto apps = [&](const std::string& spec) {
    return app("resource", custom("Bundle", "web", spec)) + app("operator", controller(ns)) +
           app("account", identity(ns, "installer")) + app("crd", definition("Bundle"));
  };
  write_stack(apps("serviceAccountName: installer") + app("typo", workload("typo", {.container = "imge: x"})));
  CHECK(refused(stack("deploy -y"), {"typo: Deployment/typo", "imge", "nothing was changed"}));
  write_stack(apps("serviceAccountName: installer"));
  const Ran preview = stack("diff --exit-code");
  CHECK(exited(preview, 3));
  // Earlier cases may have left a stack of this name in another namespace.
  CHECK(occurrences(preview.err, "warning:") == occurrences(preview.err, "this is a new stack"));
  CHECK(says(stack("graph").out,
             "after App/crd (Bundle/web needs CustomResourceDefinition/bundles.example.com: its CRD)"));
  CHECK(cluster.audit().writes().empty());

  REQUIRE(exited(stack("deploy -y")));
  await_ready("bundle/web");
  Audit audit = cluster.audit();
  for (const std::string& first : {"serviceaccounts " + in("installer"), "rolebindings " + in("installer"),
                                   std::string("customresourcedefinitions /bundles.example.com")})
    CHECK(audit.in_order("davit patch " + first, "davit patch bundles " + in("web")));
  CHECK(says(stack("deploy").out, "No changes in 4 apps"));
  CHECK(omits(ended(davit("list")).out, "stack"));
  for (const std::string name : {"operator", "account"})
    CHECK(refused(davit("delete -y -a " + name), {"is needed by resource"}));
  CHECK(refused(stack("delete -y -a operator"), {"resource needs it"}));
  CHECK(refused(davit("delete -y -a crd --ignore-dependents"), {"would also delete Bundle/web"}));

  cluster.audit();
  const Ran deleted = stack("delete -y");
  REQUIRE(exited(deleted));
  CHECK(occurrences(deleted.err, "warning") == occurrences(deleted.err, "it holds ConfigMap/web-content"));
  audit = cluster.audit();
  for (const std::string& then :
       {"deployments " + in("operator"), "serviceaccounts " + in("installer"), "roles " + in("installer"),
        std::string("customresourcedefinitions /bundles.example.com"), "namespaces /" + ns})
    CHECK(audit.in_order("bundle-controller patch bundles " + in("web"), "davit delete " + then));
  CHECK(omits(cluster.kubectl("get namespaces,clusterroles -o name"), ns));
  CHECK(says(stack("delete").out, "Nothing to delete"));
}

TEST_CASE_FIXTURE(StackScenario, "an app prunes an account only once another app's resource that acts as it is gone") {
  const std::string crd = app("crd", definition("Bundle"));
  write_stack(crd + app("account", identity(ns, "installer") + config_map("a")) +
              app("resource", custom("Bundle", "web", "serviceAccountName: installer") + config_map("b")));
  REQUIRE(exited(stack("deploy -y")));
  await_ready("bundle/web");
  write_stack(crd + app("resource", custom("Bundle", "web", "serviceAccountName: installer") + config_map("b")));
  CHECK(refused(stack("deploy -y"), {"account would be deleted, but resource needs it"}));
  write_stack(crd + app("account", config_map("a")) + app("resource", config_map("b"), ", needs: [account]"));
  cluster.audit();
  REQUIRE(exited(stack("deploy -y")));
  CHECK(cluster.audit().in_order("bundle-controller patch bundles " + in("web"),
                                 "davit delete serviceaccounts " + in("installer")));
  CHECK(list_at(json_of(davit("history -a account -o json")), "revisions").size() == 2);
  CHECK(exited(stack("delete -y")));
}

TEST_CASE_FIXTURE(StackScenario,
                  "objects move between apps with their UIDs, and only an app that has left is deleted") {
  REQUIRE(exited(deploy(config_map("x") + config_map("w") + hook_job("bye", "pre-delete"), "-a one")));
  const auto uids = [&] { return value("configmap/x", "metadata.uid") + value("configmap/w", "metadata.uid"); };
  const std::string before = uids();
  write_stack(app("one", config_map("x") + config_map("w") + hook_job("bye", "pre-delete")) +
              app("two", config_map("z")));
  CHECK(says(stack("deploy -y").out, "1 app unchanged"));
  // The one that gives it up runs first, and then last.
  for (const bool gives_first : {true, false}) {
    write_stack(app("one", config_map("x") + hook_job("bye", "pre-delete") + (gives_first ? "" : config_map("w"))) +
                app("two", config_map("z") + (gives_first ? config_map("w") : ""), ", needs: [one]"));
    const Ran moved = stack("deploy -y");
    CHECK(says(moved.out, "take over ConfigMap/w"));
    CHECK(omits(moved, "warning"));
    cluster.audit();
    CHECK(says(stack("deploy").out, "No changes in 2 apps"));
    CHECK(cluster.audit().writes().empty());
  }
  write_stack(app("renamed", config_map("x") + config_map("w") + hook_job("bye", "pre-delete")));
  CHECK(refused(stack("deploy -y --max-deletes 0"), {"ConfigMap/z", "nothing was changed"}));
  REQUIRE(exited(stack("deploy -y -a renamed")));
  CHECK(exists("configmap/z"));
  write_stack(app("again", config_map("x") + config_map("w") + hook_job("bye", "pre-delete")));
  REQUIRE(exited(davit("delete -y -a one --no-hooks --ignore-dependents")));
  REQUIRE(exited(stack("deploy -y")));
  CHECK(cluster.audit().matching("davit patch jobs").empty());
  CHECK(uids() == before);
  CHECK(names("configmaps") == "davit.again davit.stack.platform kube-root-ca.crt w x");
  REQUIRE(exited(stack("delete -y")));
  CHECK(names("configmaps") == "kube-root-ca.crt");
}

TEST_CASE_FIXTURE(StackScenario,
                  "an object that has moved is no drift, and a rollback of either app leaves it where it is") {
  write_stack(app("one", config_map("x") + config_map("w")) + app("two", config_map("z"), ", needs: [one]"));
  REQUIRE(exited(stack("deploy -y")));
  write_stack(app("one", config_map("x")) + app("two", config_map("z") + config_map("w"), ", needs: [one]"));
  REQUIRE(exited(stack("deploy -y")));
  const std::string uid = value("configmap/w", "metadata.uid");
  for (const std::string name : {"one", "two"}) {
    CHECK(exited(stack("diff --drift --exit-code"), 0));
    CHECK(exited(davit("rollback -y --to 1 -a " + name)));
  }
  CHECK(value("configmap/w", "metadata.uid") == uid);
  write_stack(app("one", config_map("x")) + app("two", config_map("z"), ", needs: [one]") +
              app("new", config_map("n1")));
  const Ran drift = stack("diff --drift --exit-code");
  CHECK(exited(drift, 0));
  CHECK(says(drift.err, "new is left out"));
  REQUIRE(exited(stack("deploy -y")));
  CHECK_FALSE(exists("configmap/w"));
}

TEST_CASE_FIXTURE(StackScenario, "a renamed entry keeps its history if the app is renamed first, as the plan says") {
  write_stack(app("old", config_map("x")));
  REQUIRE(exited(stack("deploy -y --message first")));
  write_stack(app("new", config_map("x")));
  CHECK(says(stack("diff").out, "davit rename --new-name new -a old -n " + ns));
  REQUIRE(exited(davit("rename --new-name new -a old -y")));
  CHECK(says(stack("deploy -y").out, "in 1 app:"));
  CHECK(says(davit("history -a new").out, "first"));
  CHECK(says(stack("deploy").out, "No changes in 1 app:"));
}

TEST_CASE_FIXTURE(StackScenario,
                  "what YAML would change in a stack file, or a source that is missing, is refused with its line") {
  write_stack("- {name: web, waitTimeout: 300, helm: {chart: web, set: {tag: 1.10, mode: 0755, n: 2, ratio: 0.5}}}\n");
  const Ran ran = stack("diff");
  CHECK(refused(ran, {"stack.yaml:6", "1.10 is read as the number 1.1", "0755 is read as the number 493",
                      "is read as false", "like 30s"}));
  CHECK(omits(ran.err, "ratio"));
  write_stack("- {name: web, files: [missing.yaml]}\n");
  CHECK(refused(stack("diff"), {"stack.yaml:6", "missing.yaml"}));
}

TEST_CASE_FIXTURE(StackScenario, "a shared Namespace goes with the last of its apps") {
  const std::string shared = ns + "-shared";
  const std::string one =
      app("one", name_space(shared + ", labels: {a: b}") + config_map("one"), ", namespace: " + shared);
  const std::string two = app("two", name_space(shared) + config_map("two"), ", namespace: " + shared);
  const std::string other = app("other", config_map("other"));
  for (const std::string& apps :
       {one + two + other, one + other, app("three", config_map("three"), ", namespace: " + shared) + other}) {
    write_stack(apps);
    REQUIRE(exited(stack("deploy -y")));
    CHECK(exited(stack("diff --exit-code"), 0));
  }
  CHECK(cluster.audit().matching("davit delete namespaces").empty());
  write_stack(other);
  REQUIRE(exited(stack("deploy -y")));
  CHECK(cluster.get("namespace/" + shared).is_null());
}

TEST_CASE_FIXTURE(StackScenario, "a selection needs its needs, and a loop is spelt out") {
  const std::string web = workload("web", {.container = "envFrom: [{secretRef: {name: login}}]"});
  write_stack(app("web", web) + app("login", secret("login")) + app("other", config_map("other")));
  CHECK(refused(stack("deploy -y -a web"), {"web needs login, which is not deployed", "--with-needs"}));
  CHECK(results_of(stack("deploy -y -a web --with-needs -o json")) == "web:done login:done");
  CHECK(refused(stack("diff -a logn"), {"Did you mean login?"}));
  CHECK(list_at(json_of(stack("inspect -a web -a login -o json")), "apps").size() == 2);
  CHECK(refused(stack("wait"), {"The app web is ready", "there is no app other"}));
  CHECK(says(stack("test -a web").out, "has no tests"));
  CHECK(says(stack("render -a login").out, "password: (hidden)"));
  write_stack(app("web", web + config_map("other")) + app("login", secret("login"), ", needs: [web]") +
              app("other", config_map("other")));
  CHECK(
      refused(stack("diff"), {"both web and other define it", "web waits for login (Deployment/web needs Secret/login",
                              "login waits for web (needs"}));
}

TEST_CASE_FIXTURE(StackScenario, "a failure stops only what needs the app, which is rolled back if asked") {
  const auto apps = [&](const std::string& image, const std::string& data) {
    return app("db", job_with(image) + config_map("db", data)) + app("web", config_map("web", data), ", needs: [db]") +
           app("other", config_map("other", data));
  };
  write_stack(apps("app:1", "a: first"));
  REQUIRE(exited(stack("deploy -y")));
  write_stack(apps("failing", "a: second"));
  const Ran ran = stack("deploy -y -o json --rollback-on-failure");
  CHECK(refused(ran, {"db was rolled back to revision 1"}));
  CHECK(results_of(ran) == "db:failed web:not-started other:done");
  CHECK(kubectl("get configmaps db web other -o jsonpath={..data.a}") == "first first second");
}

TEST_CASE_FIXTURE(
    StackScenario,
    "an app starts when its own needs are ready; a second run is kept out, and one that is interrupted goes on") {
  write_stack(app("slow", job_with("endless")) + app("after", config_map("after"), ", needs: [slow]") +
              app("a", config_map("a")) + app("b", config_map("b"), ", needs: [a]"));
  const auto first = cluster.start_davit("deploy" + stack_flag(), Process::Input::screen);
  REQUIRE(first->prints("Continue?"));
  first->type("y\n");
  REQUIRE(first->prints("2 of 4 apps ended"));
  CHECK(first->prints("slow  0/1  Job/job-endless"));
  CHECK(refused(stack("deploy -y"), {"the stack platform is locked"}));
  first->signal(SIGINT);
  CHECK(exited(first->wait(), 130));
  CHECK_FALSE(exists("configmap/after"));
  REQUIRE(eventually([&] { return !names("pods").empty(); }));
  kubectl("annotate pods --all stand-in/finish=now");
  CHECK(says(stack("deploy -y --parallel 1").err, "[after] done"));
}

TEST_CASE_FIXTURE(StackScenario, "a plan is saved, shown as Markdown and looked at for drift as a whole") {
  folder.write("make", "#!/bin/sh\ncat template.yaml; echo \"data: {app: $DAVIT_APP $1}\"\n");
  folder.write("template.yaml", object("v1", "ConfigMap", "made"));
  const std::string made = "- {name: made, command: [./make, 'a;b']}\n";
  write_stack(made + app("gone", config_map("gone")));
  REQUIRE(exited(stack("deploy -y")));
  CHECK(value("configmap/made", "data.app") == "made a;b");
  patch("configmap/made", "data: {app: edited}");
  write_stack(made + app("new", config_map("new")));
  CHECK(says(stack("diff --drift -a made").out, "data.app: edited -> made a;b"));
  const std::string file = folder.path("saved.plan");
  CHECK(says(stack("diff -o markdown --out " + file).out, "| `-` | gone |"));
  write_stack(made);
  CHECK(at(json_of(cluster.davit("diff -o json --plan " + file)), "stale") == false);
  REQUIRE(exited(cluster.davit("deploy --plan " + file)));
  CHECK(names("configmaps", "-l davit/app") == "made new");
  CHECK(refused(cluster.davit("deploy --plan " + file), {"since the plan was saved"}));
  CHECK(says(cluster.davit("diff -c --plan " + file).out, "+ create   ConfigMap/new"));
}

TEST_CASE_FIXTURE(StackScenario, "an app whose plan has grown by its turn does not go on") {
  write_stack(app("first", job_with("endless")) + app("second", config_map("second"), ", needs: [first]"));
  const auto running = cluster.start_davit("deploy -y" + stack_flag());
  REQUIRE(eventually([&] { return !names("pods").empty(); }));
  apply(config_map("second", "a: theirs"));
  kubectl("annotate pods --all stand-in/finish=now");
  CHECK(refused(running->wait(), {"its plan has more than the one that was shown: adopt ConfigMap/second"}));
  CHECK(value("configmap/second", "data.a") == "theirs");
}

TEST_CASE_FIXTURE(StackScenario, "the account from rbac -s deploys and deletes the whole stack") {
  write_stack(app("web", workload("web", {.pod = "serviceAccountName: web"})) + app("account", identity(ns, "web")) +
              app("other", config_map("other"), ", namespace: " + ns + "-new"));
  const Ran rbac = stack("rbac --service-account installer");
  REQUIRE(exited(rbac));
  cluster.apply(rbac.out);
  const std::string user = "system:serviceaccount:" + ns + ":installer";
  cluster.await_rights(user, "create deployment/web -n " + ns);
  REQUIRE(exited(stack("deploy -y --as " + user)));
  CHECK(exited(stack("diff --exit-code --as " + user), 0));
  CHECK(exited(stack("delete -y --as " + user)));
  CHECK(names("configmaps,deployments") == "kube-root-ca.crt");
}

TEST_CASE_FIXTURE(StackScenario,
                  "a stored stack opens whole: its members, a chart's revision with hooks, and a saved plan") {
  const std::string fixture = "tests/fixtures/stack-1/";
  ns = "stacked";
  cluster.kubectl("create namespace stacked");
  kubectl("apply --server-side --field-manager davit -f " + fixture + "stored.json");
  CHECK(exited(davit("diff -a web --exit-code"), 0));
  CHECK(refused(davit("delete -y -a base"), {"is needed by web"}));
  CHECK(says(davit("history -a web").out, "web-1.0.0"));
  CHECK(says(davit("history -a web --values 1").out, "greeting: hello"));
  CHECK(says(davit("delete -a web --diff-run").out, "pre-delete hook"));

  // Only the UIDs differ on this cluster.
  const auto for_this_cluster = [&](const std::string& name) {
    const std::string saved = source::read_file(fixture + name);
    const std::string old_uid = text_at(parse_json(saved).value_or(Json()), "apps.base.cluster.uid");
    return folder.write(name, replace_all(saved, old_uid, value("namespace/kube-system", "metadata.uid")));
  };
  const Ran shown = cluster.davit("diff -o json --plan " + for_this_cluster("plan-format-2.json"));
  CHECK(at(json_of(shown), "stale") == false);
  CHECK(says(shown.out, "added"));
  REQUIRE(exited(cluster.davit("deploy --plan " + for_this_cluster("plan.json"))));
  CHECK(exists("configmap/added"));
}

TEST_CASE_FIXTURE(StackScenario, "app-group checks all its apps first, and deletes in reverse") {
  folder.write("apps/a/all.yaml", definition("Crate"));
  folder.write("apps/b/all.yaml", custom("Crate", "one"));
  folder.write("apps/c/all.yaml", workload("web", {.container = "imge: x"}));
  const std::string deploy_all = "app-group deploy -g group -y -d " + folder.path("apps");
  CHECK(refused(davit(deploy_all), {"imge"}));
  CHECK(cluster.audit().writes().empty());
  folder.write("apps/c/all.yaml", config_map("c"));
  CHECK(says(davit(deploy_all + " --diff-run").out, "Crate/one"));
  REQUIRE(exited(davit(deploy_all)));
  CHECK(names("configmaps", "-l davit/record") == "davit.group-a davit.group-b davit.group-c");
  REQUIRE(exited(davit("app-group delete -g group -y")));
  CHECK(cluster.audit().in_order("davit delete configmaps " + in("c"), "davit delete crates " + in("one")));
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
