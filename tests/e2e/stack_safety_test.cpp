// What a stack must never lose or misreport: in narrowed runs, in races with its question, and when it is cut short.
#include <csignal>

#include <fmt/core.h>

#include "source/files.hpp"
#include "support/documents.hpp"
#include "support/stacks.hpp"

namespace davit::test {
namespace {

const std::string claim_spec = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";

std::string data_claim(const std::string& more = "") {
  return object("v1", "PersistentVolumeClaim", "data" + more, claim_spec);
}

struct GuardedStack : StackScenario {
  [[nodiscard]] std::unique_ptr<Process> asking(const std::string& arguments) const {
    std::unique_ptr<Process> running = cluster.start_davit(arguments, Process::Input::terminal);
    REQUIRE(running->prints("Continue?"));
    return running;
  }

  // Runs the rest of the line from `start` on in a shell, which has only `variables` and davit on its path.
  [[nodiscard]] Ran paste(const std::string& text, const std::string& start, const std::string& more = "") const {
    REQUIRE(says(text, start));
    const std::string line = split(text.substr(text.find(start)), '\n').front();
    return run({"sh", "-c", fmt::format("davit() {{ '{}' \"$@\"; }}; {} {}", davit_program(), line, more)});
  }

  [[nodiscard]] bool has_namespace() const { return !cluster.get("namespace/" + ns).is_null(); }
};

TEST_SUITE_BEGIN("stack_safety");

TEST_CASE_FIXTURE(GuardedStack, "-n and --context are refused where the file overrules them, and count elsewhere") {
  const std::string web = app("web", config_map("web"));
  const std::string context(trim(cluster.kubectl("config current-context")));
  write_stack(web, "[{name: one, context: " + context + "}]");
  REQUIRE(exited(stack("deploy -y -n " + ns + " --context " + context)));
  cluster.audit();
  for (const std::string command : {"deploy -y", "delete -y", "diff", "inspect", "test"}) {
    CHECK(refused(stack(command + " -n pr-12"), {"--namespace"}));
    CHECK(refused(stack(command + " --context other"), {"--context"}));
  }
  CHECK(cluster.audit().writes().empty());

  folder.write("stack.yaml", "apiVersion: davit/v1\nkind: Stack\nname: platform\napps:\n" + web);
  CHECK(refused(stack("delete -y --context other"), {"other"}));
  REQUIRE(exited(stack("delete -y -n pr-12")));
  // The app is the live stack's, although this run is for another.
  folder.write("stack.yaml", "apiVersion: davit/v1\nkind: Stack\nname: platform\napps:\n" +
                                 app("web", config_map("web"), ", namespace: " + ns));
  CHECK(fails_with(stack("delete -y -o json -n pr-12"), "other-owner"));
  CHECK(exists("configmap/web"));
}

TEST_CASE_FIXTURE(GuardedStack, "a claim that moves outlives a run that leaves its taker out") {
  const std::string targets = "[{name: one}, {name: two}]";
  std::string of_taker;
  SUBCASE("on another target") { of_taker = ", targets: [two]"; }
  SUBCASE("on the same target") { of_taker = ", targets: [one]"; }
  write_stack(
      app("giver", config_map("g") + data_claim(), ", targets: [one]") + app("taker", config_map("t"), of_taker),
      targets);
  REQUIRE(exited(stack("deploy -y")));
  const std::string uid = value("pvc/data", "metadata.uid");
  for (const std::string& manifests : {std::string("a: [unreadable"), config_map("t") + data_claim()}) {
    write_stack(app("giver", config_map("g"), ", targets: [one]") + app("taker", manifests, of_taker), targets);
    for (const std::string selection : {"--target one", "-a giver"}) {
      const Ran ran = stack("deploy -y -o json " + selection);
      const bool must_refuse = contains(manifests, "unreadable") || contains(of_taker, "two");
      CHECK(exited(ran, must_refuse ? 1 : 0));
    }
  }
  REQUIRE(exited(stack("deploy -y")));
  CHECK(cluster.audit().matching("davit delete persistentvolumeclaims").empty());
  CHECK(value("pvc/data", "metadata.uid") == uid);
  CHECK(exited(stack("diff --exit-code"), 0));
}

TEST_CASE_FIXTURE(GuardedStack, "a claim is not pruned for a target that reaches its cluster by another address") {
  Json config = yaml(source::read_file(cluster.path("kubeconfig")));
  Json by_name = config["clusters"][0];
  by_name["name"] = "by-name";
  by_name["cluster"]["server"] = replace_all(cluster.server(), "127.0.0.1", "localhost");
  config["clusters"].push_back(by_name);
  config["contexts"].push_back(
      {{"name", "by-name"}, {"context", {{"cluster", "by-name"}, {"user", config["users"][0]["name"]}}}});
  const std::string deploy = "deploy -y --kubeconfig " + folder.write("kubeconfig", to_json(config));
  const auto write = [&](const std::string& of_giver, const std::string& of_taker) {
    write_stack(app("giver", config_map("g") + of_giver, ", targets: [one]") +
                    app("taker", config_map("t") + of_taker, ", targets: [two]"),
                "[{name: one}, {name: two, context: by-name}]");
  };
  write(data_claim(), "");
  REQUIRE(exited(stack(deploy)));
  write("", data_claim());
  CHECK(refused(stack(deploy + " --target one"), {"has moved to"}));
  CHECK(exited(stack(deploy)));
  CHECK(cluster.audit().matching("davit delete persistentvolumeclaims").empty());
}

TEST_CASE_FIXTURE(GuardedStack, "nothing is pruned while another app fails, although neither needs the other") {
  const std::string crd = app("crd", definition("Store"));
  write_stack(crd + app("db", config_map("db") + data_claim() + custom("Store", "store")) +
              app("web", config_map("web")));
  REQUIRE(exited(stack("deploy -y --wait=false")));
  const auto deploy_with = [&](const std::string& image) {
    write_stack(crd + app("db", config_map("db", "a: " + image)) +
                app("web", workload(image, {.kind = "Job", .image = image, .spec = "backoffLimit: 0"})));
    return stack("deploy -y");
  };
  cluster.audit();
  CHECK(refused(deploy_with("failing"), {"Job/failing"}));
  CHECK(value("configmap/db", "data.a") == "failing");
  CHECK(cluster.audit().matching("davit delete").empty());
  REQUIRE(exited(deploy_with("sound")));
  CHECK(cluster.audit().in_order("davit delete stores " + in("store"),
                                 "davit delete persistentvolumeclaims " + in("data")));
  CHECK(list_at(json_of(davit("history -a db -o json")), "revisions").size() == 3);
  CHECK(exited(stack("delete -y")));
}

TEST_CASE_FIXTURE(GuardedStack,
                  "a prune that waits for other apps has its hooks, and its post hooks come before them") {
  const std::string hooks = hook_job("backup", "pre-upgrade") + hook_job("migrate", "post-upgrade");
  const auto write = [&](const std::string& of_db, const std::string& word) {
    write_stack(app("db", config_map("db") + hooks + of_db) +
                app("web", config_map("web", "a: " + word), ", needs: [db]"));
  };
  write(data_claim(), "first");
  REQUIRE(exited(stack("deploy -y --wait=false")));
  write("", "second");
  cluster.audit();
  REQUIRE(exited(stack("deploy -y")));
  const Audit audit = cluster.audit();
  CHECK(audit.in_order("davit patch jobs " + in("backup"), "davit patch jobs " + in("migrate")));
  CHECK(audit.in_order("davit patch jobs " + in("migrate"), "davit patch configmaps " + in("web")));
  CHECK(audit.in_order("davit patch configmaps " + in("web"), "davit delete persistentvolumeclaims " + in("data")));
  CHECK(says(text_at(list_at(json_of(davit("history -a db -o json")), "revisions").back(), "summary"), "1 deleted"));
}

TEST_CASE_FIXTURE(GuardedStack, "a prune that waits for other apps keeps what the plan keeps, and fails its revision") {
  const std::string crd = app("crd", definition("Rack"));
  const std::string kept = custom("Rack", "kept" + kapp({{"delete-strategy", "orphan"}}), "serviceAccountName: robot");
  const auto write = [&](const std::string& of_db, const std::string& word) {
    write_stack(crd + app("db", config_map("db", "a: " + word) + of_db) + app("web", config_map("web", "a: " + word)));
  };
  const std::string stuck = custom("Rack", "stuck, finalizers: [example.com/never]");
  write(kept + account("robot") + stuck + secret("login"), "first");
  REQUIRE(exited(stack("deploy -y --wait=false")));
  write(stuck, "second");
  REQUIRE(exited(stack("deploy -y --wait=false")));
  CHECK(exists("serviceaccount/robot"));
  CHECK_FALSE(exists("secret/login"));
  write("", "third");
  CHECK(refused(stack("deploy -y --wait=false --wait-timeout 1s"), {"Rack/stuck: not gone"}));
  CHECK(text_at(list_at(json_of(davit("history -a db -o json")), "revisions").back(), "outcome") == "failed");
  patch("rack/stuck", "metadata: {finalizers: null}");
}

TEST_CASE_FIXTURE(GuardedStack, "a resource goes before its rights do, also if its app has a post hook") {
  const std::string lasting = account("robot") + binding("RoleBinding", "robot", "Role/robot", subject(ns, "robot")) +
                              hook_job("after", "post-upgrade");
  cluster.apply(definition("Bundle"));
  write_stack(app("web", config_map("web")) +
              app("db", lasting + role("Role", "robot", "{apiGroups: ['*'], resources: ['*'], verbs: ['*']}") +
                            custom("Bundle", "db", "serviceAccountName: robot") + secret("login")));
  REQUIRE(exited(stack("deploy -y")));
  await_ready("bundle/db");
  write_stack(app("web", config_map("web", "a: new")) +
              app("db", lasting + role("Role", "robot", "{apiGroups: [''], resources: [pods], verbs: [get]}")));
  cluster.audit();
  REQUIRE(exited(stack("deploy -y --wait-timeout 30s")));
  const Audit audit = cluster.audit();
  CHECK(audit.in_order("davit delete bundles " + in("db"), "davit patch roles " + in("robot")));
  CHECK(audit.in_order("davit patch jobs " + in("after"), "davit delete secrets " + in("login")));
}

TEST_CASE_FIXTURE(GuardedStack, "an account is not pruned while a resource of another app acts as it") {
  cluster.apply(definition("Bundle"));
  const std::string bundle = custom("Bundle", "web", "serviceAccountName: robot");
  write_stack(app("account", identity(ns, "robot") + config_map("a")) + app("web", bundle + config_map("b")));
  REQUIRE(exited(stack("deploy -y")));
  write_stack(app("account", config_map("a")) + app("web", bundle + config_map("b")));
  CHECK(fails_with(stack("deploy -y -o json"), "account-in-use Bundle/web"));
  write_stack(app("account", identity(ns, "renamed") + config_map("a")) +
              app("web", custom("Bundle", "web", "serviceAccountName: renamed") + config_map("b")));
  CHECK(fails_with(stack("deploy -y -o json -a account"), "account-in-use Bundle/web"));
  REQUIRE(exited(stack("deploy -y")));
  write_stack(app("account", config_map("a")) + app("web", config_map("b")));
  CHECK(fails_with(stack("deploy -y -o json -a account"), "account-in-use Bundle/web"));
  REQUIRE(exited(stack("deploy -y")));
  CHECK(names("bundles,roles").empty());
}

TEST_CASE_FIXTURE(GuardedStack,
                  "a post hook that fails keeps a claim from being pruned, although no other app changes") {
  write_stack(app("db", config_map("db") + data_claim()));
  REQUIRE(exited(stack("deploy -y")));
  const std::string uid = value("pvc/data", "metadata.uid");
  write_stack(app("db", config_map("db") +
                            hook_job("migrate", "post-upgrade", "", {.image = "failing", .spec = "backoffLimit: 0"})));
  CHECK(refused(stack("deploy -y --rollback-on-failure"), {"rolled back to revision 1"}));
  CHECK(value("pvc/data", "metadata.uid") == uid);
}

TEST_CASE_FIXTURE(GuardedStack, "a run that is interrupted while a prune waits leaves the object, and no lock") {
  write_stack(app("db", config_map("db") + secret("login")) + app("web", config_map("web")));
  REQUIRE(exited(stack("deploy -y")));
  write_stack(app("db", config_map("db")) +
              app("web", workload("slow", {.kind = "Job", .image = "endless"}), ", needs: [db]"));
  const auto running = cluster.start_davit("deploy -y" + stack_flag());
  REQUIRE(eventually([&] { return !names("pods").empty(); }));
  running->signal(SIGINT);
  CHECK(exited(running->wait(), 130));
  CHECK(exists("secret/login"));
  CHECK(omits(stack("deploy -y --wait=false"), "waiting for the lock"));
  CHECK_FALSE(exists("secret/login"));
}

TEST_CASE_FIXTURE(GuardedStack, "wait goes by the run that is under way, and by the file's timeout") {
  const std::string slow = app("slow", workload("slow", {.kind = "Job", .image = "endless"}));
  const std::string after = workload("after", {.image = "recovering"});
  write_stack(slow + app("after", after, ", needs: [slow], wait: false, waitTimeout: 1s"));
  CHECK(refused(stack("wait -a after"), {"has not been deployed"}));
  const auto deploying = cluster.start_davit("deploy -y" + stack_flag());
  REQUIRE(eventually([&] { return !names("pods").empty(); }));
  const auto waiting = cluster.start_davit("wait -a after" + stack_flag());
  REQUIRE(waiting->prints("waiting for the run of"));
  kubectl("annotate pods --all stand-in/finish=now");
  CHECK(exited(deploying->wait()));
  CHECK(refused(waiting->wait(), {"Deployment/after: not ready after 1s"}));
}

TEST_CASE_FIXTURE(GuardedStack, "a stale plan is held to the thresholds, and shown in every format") {
  write_stack(app("db", config_map("db") + secret("old")) + app("same", config_map("same")));
  REQUIRE(exited(stack("deploy -y")));
  write_stack(app("db", config_map("db", "a: new")) + app("same", config_map("same")));
  const std::string show = "diff --plan " + folder.path("saved.plan");
  const Json fresh = json_of(ended(stack("diff -o json --out " + folder.path("saved.plan"))));
  patch("configmap/db", "data: {a: edited}");
  const Json stale = json_of(ended(cluster.davit(show + " -o json")));
  CHECK(at(stale, "stale") == true);
  CHECK(at(stale, "summary.update") == at(fresh, "summary.update"));
  CHECK(at(stale, "summary.delete") == 1);
  CHECK(list_at(stale, "apps").size() == 2);
  CHECK(text_at(list_at(stale, "findings").at(0), "code") == "raced");
  CHECK(refused(cluster.davit(show + " --max-deletes 0"), {"Secret/old"}));
  const std::string comment = ended(cluster.davit(show + " -o markdown")).out;
  CHECK(says(comment, "Secret/old"));
  CHECK(says(comment, "can no longer be applied"));
}

TEST_CASE_FIXTURE(GuardedStack, "the namespace of intoNs is made, and goes with the stack") {
  write_stack(app("web", config_map("web"), ", intoNs: " + ns + "-into"));
  REQUIRE(exited(stack("deploy -y")));
  CHECK_FALSE(cluster.get("configmap/web -n " + ns + "-into").is_null());
  CHECK(exited(stack("diff --exit-code"), 0));
  REQUIRE(exited(stack("delete -y --wait=false")));
  CHECK(eventually([&] { return stack("delete -y").code == 0 && cluster.get("namespace/" + ns + "-into").is_null(); }));
}

TEST_CASE_FIXTURE(GuardedStack, "an object of an app outside the stack is taken as it is for one app") {
  REQUIRE(exited(deploy(config_map("moving") + config_map("staying"))));
  write_stack(app("web", config_map("moving")));
  CHECK(fails_with(stack("deploy -y -o json"), "other-owner ConfigMap/moving"));
  REQUIRE(exited(stack("deploy -y --dangerous-override-ownership-of-existing-resources")));
  CHECK(Object(get("configmap/moving")).annotation("davit/owner") == in("web"));
}

TEST_CASE_FIXTURE(GuardedStack, "a delete hook that fails is followed by the hint that one app gets") {
  write_stack(app(
      "db", config_map("db") + hook_job("backup", "pre-delete", "", {.image = "failing", .spec = "backoffLimit: 0"})));
  REQUIRE(exited(stack("deploy -y")));
  CHECK(refused(stack("delete -y"), {"db: --no-hooks deletes"}));
  CHECK(exited(stack("delete -y --no-hooks")));
}

TEST_CASE_FIXTURE(GuardedStack, "an app that leaves runs its pre-delete hook, although one of its objects moves") {
  write_stack(app("db", data_claim() + config_map("shared") + hook_job("backup", "pre-delete")) +
              app("web", config_map("web")));
  REQUIRE(exited(stack("deploy -y")));
  const std::string uid = value("configmap/shared", "metadata.uid");
  write_stack(app("web", config_map("web") + config_map("shared")));
  REQUIRE(exited(stack("deploy -y")));
  CHECK(cluster.audit().in_order("davit patch jobs " + in("backup"),
                                 "davit delete persistentvolumeclaims " + in("data")));
  CHECK(value("configmap/shared", "metadata.uid") == uid);
}

TEST_CASE_FIXTURE(GuardedStack, "an edit while the question is open is not overwritten unseen") {
  std::string command = "deploy";
  SUBCASE("of a stack") { command += stack_flag(); }
  SUBCASE("of one app") { command += " -a web -n " + ns + " -f " + folder.path("web.yaml"); }
  write_stack(app("web", config_map("web", "a: first, b: same")));
  REQUIRE(exited(cluster.davit(command + " -y")));
  write_stack(app("web", config_map("web", "a: second, b: same")));
  auto running = asking(command);
  patch("configmap/web", "data: {b: hotfix}");
  running->type("y\n");
  CHECK(refused(running->wait(), {"while you were deciding", "ConfigMap/web"}));
  CHECK(at(get("configmap/web"), "data") == yaml("{a: first, b: hotfix}"));

  // What the plan leaves alone may change.
  running = asking(command);
  kubectl("label configmap/web by=hand");
  running->type("y\n");
  CHECK(exited(running->wait()));
  CHECK(at(get("configmap/web"), "data") == yaml("{a: second, b: same}"));
}

TEST_CASE_FIXTURE(GuardedStack, "a giver that is deleted while the question is open leaves no lock behind") {
  write_stack(app("giver", config_map("g") + config_map("moved")) + app("taker", config_map("t")));
  REQUIRE(exited(stack("deploy -y")));
  write_stack(app("giver", config_map("g")) + app("taker", config_map("t") + config_map("moved")));
  const auto running = asking("deploy" + stack_flag());
  REQUIRE(exited(davit("delete -y -a giver")));
  running->type("y\n");
  CHECK(refused(running->wait(), {"while you were deciding"}));
  CHECK_FALSE(has(get("configmap/davit.stack.platform"), "data.lock"));
  REQUIRE(exited(stack("deploy -y")));
  CHECK(names("configmaps", "-l davit/app") == "g moved t");
}

TEST_CASE_FIXTURE(GuardedStack, "a key that is added by hand is drift, for a stack as for one app") {
  write_stack(app("web", config_map("web")));
  REQUIRE(exited(stack("deploy -y")));
  kubectl("label configmap/web by=hand");
  CHECK(exited(stack("diff --drift --exit-code"), 0));
  patch("configmap/web", "data: {added: theirs}");
  const Json of_stack = json_of(ended(stack("diff --drift --exit-code -o json"), 3));
  const Json of_app = json_of(ended(davit("diff -a web --exit-code -o json"), 3));
  CHECK(list_at(of_app, "changes").size() == 1);
  CHECK(of_stack.at("apps").at(0).at("changes") == of_app.at("changes"));
  CHECK(says(stack("diff --drift").out, "only with --revert-edits"));
  CHECK(exited(stack("diff --drift --exit-code --revert-edits=false"), 0));
  REQUIRE(exited(stack("deploy -y --revert-edits")));
  CHECK(exited(stack("diff --drift --exit-code"), 0));
}

TEST_CASE_FIXTURE(GuardedStack, "an app that was deleted with its Namespace is drift") {
  write_stack(app("web", config_map("web")) + app("far", config_map("far"), ", namespace: " + ns + "-far"));
  REQUIRE(exited(stack("deploy -y")));
  cluster.kubectl("delete namespace " + ns + "-far");
  const Ran ran = stack("diff --drift --exit-code -o json");
  CHECK(exited(ran, 3));
  CHECK(finds(ran, "warning missing-record", {"far"}));
  REQUIRE(exited(stack("deploy -y")));
  CHECK(exited(stack("diff --drift --exit-code"), 0));
}

TEST_CASE_FIXTURE(GuardedStack, "--target deletes the apps that have left that target, and no others") {
  const std::string targets = "[{name: one}, {name: two}]";
  const std::string staying = app("stays", config_map("stays"), ", targets: [one]");
  write_stack(staying + app("a", config_map("a"), ", targets: [one]") + app("b", config_map("b"), ", targets: [two]"),
              targets);
  REQUIRE(exited(stack("deploy -y")));
  write_stack(staying, targets);
  REQUIRE(exited(stack("deploy -y --target one -a stays")));
  CHECK(names("configmaps", "-l davit/app") == "a b stays");
  REQUIRE(exited(stack("deploy -y --target one")));
  CHECK(names("configmaps", "-l davit/app") == "b stays");
  REQUIRE(exited(stack("deploy -y --target two")));
  CHECK(names("configmaps", "-l davit/record") == "davit.stack.platform davit.stays");
}

TEST_CASE_FIXTURE(GuardedStack, "a delete that is interrupted before its Namespace goes does not exit with 0") {
  ns += "-new";
  write_stack(app("web", config_map("web")));
  REQUIRE(exited(stack("deploy -y")));
  const Ran ran = run(words(fmt::format(
      "python3 tests/helpers/faults.py --calm --interrupt --after DELETE/api/v1/namespaces/{}/configmaps/davit.web {} "
      "{} 1 1 {} delete -y{}",
      ns, cluster.path("pki"), split(cluster.server(), ':').back(), davit_program(), stack_flag())));
  CHECK(exited(ran, 130));
  CHECK(says(ran.err, "Interrupted"));
  REQUIRE(exited(stack("delete -y")));
  CHECK_FALSE(has_namespace());
}

TEST_CASE_FIXTURE(GuardedStack, "a delete that may not delete the stack's record writes nothing, or says what it did") {
  write_stack(app("web", secret("web")));
  REQUIRE(exited(stack("deploy -y")));
  const std::string usual =
      "{apiGroups: [''], resources: [configmaps], verbs: [get, list, watch, create, patch, update]}, "
      "{apiGroups: [''], resources: [secrets], verbs: ['*']}, "
      "{apiGroups: [''], resources: [configmaps], verbs: [delete], resourceNames: [davit.web]}";
  const std::string user = user_with(usual);
  cluster.audit();
  CHECK(fails_with(stack("delete -y -o json" + user), "missing-rights"));
  CHECK(cluster.audit().writes().empty());

  // The right goes while the first app is at its hook.
  kubectl("create rolebinding more --clusterrole cluster-admin --user user-of-" + ns);
  cluster.await_rights("user-of-" + ns, "delete configmaps/davit.stack.platform -n " + ns);
  write_stack(app("web", secret("web, finalizers: [example.com/hold]")));
  REQUIRE(exited(stack("deploy -y")));
  const auto running = cluster.start_davit("delete -y" + user + stack_flag());
  REQUIRE(eventually([&] { return has(get("secret/web"), "metadata.deletionTimestamp"); }));
  kubectl("delete rolebinding more");
  REQUIRE(eventually([&] { return cluster.try_kubectl("auth can-i delete pods -n " + ns + user).code != 0; }));
  patch("secret/web", "metadata: {finalizers: null}");
  const Ran ran = running->wait();
  CHECK(refused(ran, {"1 app done"}));
  CHECK(omits(ran, "nothing was changed", 1));
}

TEST_CASE_FIXTURE(GuardedStack, "a saved plan that changes an app's namespace is applied, by the line that it prints") {
  write_stack(app("web", config_map("web")));
  REQUIRE(exited(stack("deploy -y")));
  write_stack(app("web", config_map("web"), ", namespace: " + ns + "-new"));
  const Ran saved = ended(run({davit_program(), "diff", "-s", folder.path("stack.yaml"), "--out",
                               folder.path("my plan's $HOME.json"), "--kubeconfig", cluster.path("kubeconfig")}));
  REQUIRE(exited(paste(saved.err, "davit deploy")));
  CHECK_FALSE(exists("configmap/web"));
  CHECK(!cluster.get("configmap/web -n " + ns + "-new").is_null());
}

TEST_CASE_FIXTURE(GuardedStack, "the commands in hints can be pasted, and reach the cluster of the run") {
  const std::string connection = " --kubeconfig " + cluster.path("kubeconfig");
  const std::string far = app("far", config_map("far"), ", targets: [two]");
  write_stack(app("old", config_map("x"), ", targets: [one]") + far, "[{name: one}, {name: two}]");
  REQUIRE(exited(stack("deploy -y")));
  write_stack(app("new", config_map("x")), "[{name: one}]");
  const std::string shown = ended(stack("diff" + connection)).out;
  CHECK(exited(paste(shown, "davit rename", "-y")));
  CHECK(exited(paste(shown, "davit delete", "-y")));
  CHECK(names("configmaps", "-l davit/record") == "davit.new davit.stack.platform");
  CHECK(exited(paste(davit("rollback -y -a new --to 9").err, "davit history", connection)));

  const std::string reader = workload("web", {.container = "envFrom: [{configMapRef: {name: x}}]"});
  write_stack(app("new", config_map("x") + reader), "[{name: one}]");
  REQUIRE(exited(stack("deploy -y")));
  write_stack(app("new", config_map("x", "a: new") + reader), "[{name: one}]");
  const Json plan = json_of(ended(stack("diff -o json" + connection)));
  const std::string hint = text_at(list_at(plan, "findings").at(0), "hint");
  REQUIRE(says(hint, "kubectl"));
  CHECK(exited(run({"sh", "-c", cluster.path(hint.substr(hint.find("kubectl")))})));
  CHECK(says(value("deployment/web", "spec.template"), "restartedAt"));
}

TEST_CASE_FIXTURE(GuardedStack, "a review shows the other apps too when one cannot be rendered, or is refused") {
  for (const std::string& broken : {std::string("a: [unreadable"), workload("bad", {.container = "imge: x"})}) {
    write_stack(app("bad", broken) + app("good", config_map("good")));
    const Ran ran = ended(stack("diff -o markdown --out " + folder.path("plan")), 1);
    CHECK(says(ran.out, "ConfigMap/good"));
    CHECK(says(ran.out, "bad.yaml"));
    CHECK_FALSE(std::filesystem::exists(folder.path("plan")));
  }
}

TEST_CASE_FIXTURE(GuardedStack, "the record of an app that left without being awaited goes with a later run") {
  const std::string web = app("web", config_map("web"));
  std::string manifests = data_claim(", finalizers: [example.com/hold]");
  std::string flags;
  SUBCASE("by a flag") { flags = " --wait=false"; }
  SUBCASE("by a mark") { manifests = data_claim(", finalizers: [example.com/hold]" + kapp({{"disable-wait", ""}})); }
  write_stack(web + app("db", manifests + secret("login")));
  REQUIRE(exited(stack("deploy -y")));
  write_stack(web);
  REQUIRE(exited(stack("deploy -y" + flags)));
  patch("pvc/data", "metadata: {finalizers: null}");
  REQUIRE(eventually([&] { return !exists("pvc/data"); }));
  REQUIRE(exited(stack("deploy -y")));
  CHECK(names("configmaps", "-l davit/record") == "davit.stack.platform davit.web");
  CHECK(omits(names("secrets"), "davit.db"));
}

TEST_CASE_FIXTURE(GuardedStack, "a delete that does not wait says that the Namespace stays, and the next one ends it") {
  ns += "-new";
  write_stack(app("web", config_map("web, finalizers: [example.com/hold]")));
  REQUIRE(exited(stack("deploy -y")));
  const Ran ran = ended(stack("delete -y --wait=false"));
  CHECK(says(ran.err, "Run this again to finish"));
  CHECK(says(ran.err, "Namespace/" + ns));
  patch("configmap/web", "metadata: {finalizers: null}");
  REQUIRE(exited(stack("delete -y")));
  CHECK_FALSE(has_namespace());
}

TEST_CASE_FIXTURE(GuardedStack, "a delete says that a StatefulSet's claims keep the Namespace, and how to finish") {
  ns += "-new";
  write_stack(
      app("db", workload("db", {.kind = "StatefulSet",
                                .spec = "volumeClaimTemplates: [{metadata: {name: data}, " + claim_spec + "}]"})));
  REQUIRE(exited(stack("deploy -y")));
  const Ran ran = ended(stack("delete -y"));
  CHECK(exists("pvc/data-db-0"));
  CHECK(says(ran.all(), "data-db-0"));
  CHECK(says(ran.all(), "kubectl delete namespace " + ns));
}

TEST_CASE_FIXTURE(GuardedStack,
                  "the lock of a run that was killed goes with the next, although nothing is left to do") {
  const QuickTakeover quick;
  const std::string job = workload("job", {.kind = "Job", .image = "endless"});
  write_stack(app("job", job));
  const auto running = cluster.start_davit("deploy -y" + stack_flag());
  REQUIRE(eventually([&] { return !names("pods").empty(); }));
  running->signal(SIGKILL);
  kubectl("annotate pods --all stand-in/finish=now");
  REQUIRE(exited(deploy(job, "-a job")));
  REQUIRE(has(get("configmap/davit.stack.platform"), "data.lock"));
  REQUIRE(exited(stack("deploy -y")));
  CHECK_FALSE(has(get("configmap/davit.stack.platform"), "data.lock"));
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
