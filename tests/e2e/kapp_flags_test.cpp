// kapp's commands, flags, variables and JSON, as its scripts use them.
#include <filesystem>

#include "source/files.hpp"
#include "support/scenario.hpp"

namespace davit::test {
namespace {

// One column of the first table, joined by spaces.
std::string column_of(const Ran& ran, const char* key) {
  Words cells;
  const Json document = json_of(ran);
  for (const Json& row : document.at("Tables").at(0).at("Rows")) cells.push_back(text_at(row, key));
  return join(cells, " ");
}

}  // namespace

TEST_SUITE_BEGIN("kapp_flags");

TEST_CASE_FIXTURE(Scenario, "--json has kapp's tables, notes and lines") {
  const Ran created = davit("d -a app -f - -y --json", config_map("a") + account("b") + role("ClusterRole", ns, ""));
  const Json table = json_of(created)["Tables"][0];
  CHECK(table["Rows"][0] == yaml("{namespace: (cluster), name: " + ns +
                                 ", kind: ClusterRole, age: '', op: create, op_strategy: '', wait_to: reconcile, "
                                 "reconcile_state: '', reconcile_info: ''}"));
  CHECK(table["Notes"] ==
        yaml("['Op:      3 create, 0 delete, 0 update, 0 noop, 0 exists', 'Wait to: 3 reconcile, 0 delete, 0 noop']"));
  CHECK(text_of(json_of(created)["Lines"].front()).starts_with("Target cluster 'https://127.0.0.1:"));
  CHECK(json_of(created)["Lines"].back() == "Succeeded");
  CHECK(json_of(created)["Blocks"].is_null());

  const Ran changed =
      deploy(config_map("a" + kapp({{"update-strategy", "fallback-on-replace"}})) + workload("web"), "--json -c");
  CHECK(column_of(changed, "op") == "delete update delete create");
  CHECK(says(column_of(changed, "op_strategy"), "fallback on replace"));
  CHECK(says(text_of(json_of(changed)["Blocks"][0]), "Deployment/web"));
  CHECK(column_of(davit("i -a app --json"), "owner") == "kapp kapp cluster cluster");
  CHECK(column_of(davit("insp -a app --json --column kind,version --filter-kind Deployment"), "version") == "apps/v1");
  CHECK(column_of(davit("ls --json"), "namespaces") == ns);
  CHECK(column_of(davit("l --json -A"), "last_change_successful").starts_with("true"));
  CHECK(davit("list --tty=false --column name,lcs").out == "app\ttrue\n");
  CHECK(refused(davit("list --column nope"), {"there is no column nope"}));
  CHECK(text_of(json_of(davit("inspect -a none --json"))["Lines"].back())
            .starts_with("kapp: Error: there is no app none"));
  CHECK(json_of(davit("deploy --nope --json"))["Tables"].is_null());
}

TEST_CASE_FIXTURE(Scenario, "app-change lists the changes newest first, and collects old ones") {
  for (const char* name : {"a", "b", "c"}) REQUIRE(exited(deploy(config_map(name))));
  const Ran listed = davit("app-change ls -a app --json");
  CHECK(column_of(listed, "name") == "app-change-3 app-change-2 app-change-1");
  CHECK(column_of(listed, "description")
            .starts_with(
                "update: Op: 1 create, 1 delete, 0 update, 0 noop, 0 exists / Wait to: 1 reconcile, 1 delete, 0 noop"));
  CHECK(column_of(ended(davit("ac list -a app --json --before 2001-01-01")), "name").empty());
  CHECK(column_of(davit("ac list -a app --json --after 2001-01-01T00:00:00Z"), "successful") == "true true true");
  CHECK(says(davit("ac gc -a app --max 1 -y").out, "Deleted 2 revisions"));
  CHECK(words(names("secrets")).size() == 1);
}

TEST_CASE_FIXTURE(Scenario, "kapp's variables choose the namespace, the kubeconfig and the context") {
  REQUIRE(exited(deploy(config_map("a"))));
  const auto label = [&](const std::string& flags, Variables variables) {
    variables.try_emplace("KAPP_NAMESPACE", ns);
    return run(words(davit_program() + " label -a app " + flags), "", variables);
  };
  const std::string file = cluster.path("kubeconfig");
  CHECK(names("configmaps", "-l " + label("", {{"KAPP_KUBECONFIG", file}}).out) == "a");
  CHECK(refused(label("-n default", {{"KAPP_KUBECONFIG", file}}), {"no app app in the namespace default"}));
  CHECK(
      refused(label("", {{"KAPP_KUBECONFIG", file}, {"KAPP_KUBECONFIG_CONTEXT", "other"}}), {"no context \"other\""}));
  const Words address = split(cluster.server().substr(8), ':');
  const std::string text =
      replace_all(source::read_file(file), cluster.server().substr(8), "${KAPP_KUBERNETES_SERVICE_HOST_PORT}");
  CHECK(exited(label("--kubeconfig=/dev/null", {{"KAPP_KUBECONFIG_YAML", text},
                                                {"KUBERNETES_SERVICE_HOST", address[0]},
                                                {"KUBERNETES_SERVICE_PORT", address[1]}})));
  CHECK(exited(run({davit_program(), "label", "-a", "app", "-n", ns, "--kubeconfig-yaml", source::read_file(file)})));
  CHECK(says(run(words(davit_program() + " graph -f examples/shop --color"), "", {{"FORCE_COLOR", "1"}}).out, "\x1b["));
}

TEST_CASE_FIXTURE(Scenario,
                  "filters narrow the input and the pruning, and a delete that skipped something keeps the record") {
  const std::string all = config_map("web-a, labels: {tier: web}") + config_map("db-a") + account("web-a");
  const auto steps = [&](const std::string& flags) {
    return column_of(deploy(all, "--diff-run --json " + flags), "name");
  };
  CHECK(steps("--filter-kind ConfigMap") == "db-a web-a");
  CHECK(steps("--filter-kind Config% --filter-name *b-a --filter-name none") == "db-a web-a");
  CHECK(steps("--filter-name web*,none --filter-ns test-*") == "web-a web-a");
  CHECK(steps("--filter-kind-name ServiceAccount/web-a") == "web-a");
  CHECK(steps("--filter-kind-ns ServiceAccount/" + ns) == "web-a");
  CHECK(steps("--filter-kind-ns-name ConfigMap/" + in("db-a")) == "db-a");
  CHECK(steps("--filter-labels tier!=web") == "db-a web-a");
  CHECK(
      steps(
          R"(--filter-kind Secret --filter {"and":[{"resource":{"kinds":["ConfigMap"]}},{"not":{"resource":{"labels":["tier"]}}}]})") ==
      "db-a");
  CHECK(refused(deploy(all, R"(--filter {"resource":{"kind":["Secret"]}})"), {"no list kind"}));
  CHECK(refused(deploy(all, "--filter-age 5m"), {"not an age"}));

  REQUIRE(exited(deploy(all)));
  REQUIRE(exited(deploy(config_map("new") + account("ignored"), "--filter-kind ConfigMap")));
  CHECK(names("configmaps,serviceaccounts", "-l davit/app") == "new web-a");
  CHECK(exited(remove("--filter-age 1h+")));
  CHECK(exists("configmap/new"));
  CHECK(says(remove("--filter-age 1h- --filter-kind ConfigMap").err, "record stays"));
  CHECK(names("configmaps,serviceaccounts", "-l davit/app") == "web-a");
  REQUIRE(exited(remove()));
  CHECK(names("configmaps,serviceaccounts", "-l davit/app").empty());
}

TEST_CASE_FIXTURE(Scenario, "--diff-filter makes only the changes that match, and --patch prunes nothing") {
  REQUIRE(exited(deploy(config_map("changed") + config_map("going"))));
  const std::string next = config_map("changed", "a: c") + config_map("new");
  const auto ops = [&](const std::string& filter) {
    return column_of(deploy(next, "--diff-run --json --diff-filter " + filter), "op");
  };
  CHECK(ops(R"({"not":{"ops":["delete"]}})") == "update create");
  CHECK(ops(R"({"or":[{"newResource":{"names":["new"]}},{"existingResource":{"names":["going"]}}]})") ==
        "delete create");
  REQUIRE(exited(deploy(next, R"(--diff-filter {"ops":["add"]})")));
  CHECK(value("configmap/changed", "data.a") == "b");
  REQUIRE(exited(deploy(config_map("more"), "-p")));
  CHECK(names("configmaps", "-l davit/app") == "changed going more new");
  CHECK(refused(deploy(""), {"holds no objects"}));
  CHECK(refused(deploy(kapp_config("")), {"holds no objects"}));
  REQUIRE(exited(deploy("", "--dangerous-allow-empty-list-of-resources")));
  CHECK(names("configmaps", "-l davit/app").empty());
}

TEST_CASE_FIXTURE(Scenario, "the allow-lists refuse what they do not name") {
  const std::string manifests = config_map("a") + role("ClusterRole", ns, "");
  CHECK(refused(diff(manifests, "--allow-check"), {"forbids the namespace " + ns, "forbids cluster-scoped"}));
  CHECK(exited(diff(manifests, "--allow-check --allow-cluster --allow-ns x," + ns), 3));
  CHECK(exited(diff(manifests, "--allow-check --allow-cluster --allow-all-ns"), 3));
  CHECK(says(diff(manifests, "--allow-ns x").err, "no effect without --allow-check"));
}

TEST_CASE_FIXTURE(Scenario,
                  "an object is taken from another app only with the override, and that app then leaves it alone") {
  REQUIRE(exited(deploy(config_map("shared") + account("own"), "-a first")));
  CHECK(refused(deploy(config_map("shared")), {"belongs to the app"}));
  CHECK(says(deploy(config_map("shared"), "--dangerous-override-ownership-of-existing-resources").out,
             "from the app " + in("first")));
  REQUIRE(exited(remove("-a first")));
  CHECK(exists("configmap/shared"));
  REQUIRE(exited(remove()));
  CHECK_FALSE(exists("configmap/shared"));
}

TEST_CASE_FIXTURE(Scenario, "--labels go on the record and cannot change, and list filters by them") {
  REQUIRE(exited(deploy(config_map("a"), "--labels team=red")));
  REQUIRE(exited(deploy(config_map("a"), "--labels env=test --app-metadata-file-output " + folder.path("metadata"))));
  REQUIRE(exited(deploy(config_map("b"), "-a other")));
  CHECK(names("configmaps", "-l team=red,env=test") == "davit.app");
  CHECK(refused(deploy(config_map("a"), "--labels team=blue"), {"team=red, which cannot change"}));
  CHECK(column_of(davit("list --json --filter-labels team=red"), "name") == "app");
  CHECK(column_of(ended(davit("list --json --filter-age 1h+")), "name").empty());
  const Json metadata = yaml(source::read_file(folder.path("metadata")));
  CHECK(text_at(metadata, "labelKey") + "=" + text_at(metadata, "labelValue") == davit("label -a app").out);
  CHECK(at(metadata, "usedGKs") == yaml("[{Group: '', Kind: ConfigMap}]"));
  CHECK(texts_at(metadata, "lastChange.namespaces") == Words{ns});
}

TEST_CASE_FIXTURE(Scenario, "--prev-app renames on deploy, and stands in on delete") {
  REQUIRE(exited(deploy(config_map("a") + config_map("b"), "-a old")));
  CHECK(says(diff(config_map("a"), "--prev-app old").out, "This renames the app old to app"));
  CHECK(names("configmaps", "-l davit/record") == "davit.old");
  REQUIRE(exited(deploy(config_map("a"), "--prev-app old")));
  CHECK(names("configmaps", "-l davit/record") == "davit.app");
  CHECK(names("configmaps", "-l davit/app") == "a");
  REQUIRE(exited(remove("-a newer --prev-app app")));
  CHECK(names("configmaps") == "kube-root-ca.crt");
}

TEST_CASE_FIXTURE(Scenario, "an app that is only a label has no record, and still prunes and deletes only its own") {
  const std::string app = "-a label:stack=" + ns;
  apply(config_map("bystander, labels: {stack: " + ns + "}"));
  REQUIRE(exited(deploy(config_map("a") + workload("web"), app)));
  CHECK(names("configmaps", "-l davit/record").empty());
  CHECK(words(names("pods", "-l stack=" + ns)).size() == 1);
  CHECK(exited(diff(config_map("a") + workload("web"), app), 0));
  REQUIRE(exited(deploy(workload("web"), app)));
  CHECK(column_of(davit("inspect --json " + app), "kind") == "Deployment ReplicaSet Pod");
  CHECK(refused(deploy(workload("web"), "-a label:a=b,c=d"), {"only one label"}));
  REQUIRE(exited(remove(app)));
  CHECK(names("configmaps,deployments", "-l stack") == "bystander");
}

TEST_CASE_FIXTURE(Scenario, "app-group deploys each folder as an app, and deletes those whose folder has gone") {
  folder.write("apps/one/a.yaml", config_map("one"));
  folder.write("apps/two/a.yaml", config_map("two, finalizers: [example.com/hold]"));
  REQUIRE(exited(deploy(config_map("other"), "-a group-three")));
  const std::string deploy_all = "ag deploy -g group -y -d " + folder.path("apps");
  CHECK(exited(davit(deploy_all + " --apply-exit-status"), 3));
  CHECK(column_of(davit("list --json"), "name") == "group-one group-three group-two");
  std::filesystem::remove_all(folder.path("apps/two"));
  CHECK(refused(davit(deploy_all + " --delete-wait-timeout 1s"), {"ConfigMap/two", "not gone after 1s"}));
  CHECK(exited(davit(deploy_all + " --delete-wait=false")));
  CHECK(exists("configmap/two"));
  CHECK(says(davit(deploy_all + " --delete-wait=false --delete-wait-concurrency 1").err,
             "--delete-wait-concurrency has no effect"));
  patch("configmap/two", "metadata: {finalizers: null}");
  REQUIRE(exited(davit(deploy_all)));
  CHECK(refused(davit("ag d -g group -y -d " + folder.path("apps/one")), {"holds no folder"}));
  REQUIRE(exited(davit("app-group delete -g group -y")));
  CHECK(column_of(davit("list --json"), "name") == "group-three");
}

TEST_CASE_FIXTURE(Scenario, "the diff flags shape the plan") {
  const auto text = [](const char* middle) {
    return config_map("a", std::string(R"(k: "1\n2\n3\n4\n)") + middle + R"(\n5\n")") + secret("s");
  };
  REQUIRE(exited(deploy(text("old"))));
  const auto plan = [&](const std::string& flags) { return ended(deploy(text("new"), "--diff-run " + flags)).out; };
  CHECK(omits(plan("-c --diff-context 0"), "  4\n"));
  CHECK(says(plan("-c --diff-context=-1"), "  1\n"));
  CHECK(omits(plan("--diff-summary=false"), "ConfigMap/a"));
  CHECK(says(plan("--diff-changes-yaml"), "kind: ConfigMap"));
  CHECK(exited(deploy(text("new"), "--diff-run --diff-exit-status"), 3));
  CHECK(exited(deploy(text("old"), "--diff-run --diff-exit-status"), 2));
  CHECK(exited(davit("deploy -a app -y --apply-exit-status -f " + folder.write("a.yaml", text("old")) + "," +
                     folder.write("b.yaml", account("b"))),
               3));
}

TEST_CASE_FIXTURE(Scenario, "the time-outs bound each wait, and --exit-early stops at the first failure") {
  const std::string slow = service("slow, annotations: {stand-in/ignore: ''}", "type: LoadBalancer");
  CHECK(refused(deploy(slow, "--wait-resource-timeout 1s"), {"not ready after 1s"}));
  const std::string failing = workload("job", {.kind = "Job", .image = "failing", .spec = "backoffLimit: 0"});
  CHECK(refused(deploy(slow + failing, "--exit-early-on-wait-error"), {"Job/job", "1 failed"}));
  const std::string invalid = config_map("bad", "'no spaces': x") + config_map("good");
  CHECK(refused(deploy(invalid, "-a b --check=false --apply-concurrency 1 --exit-early-on-apply-error"),
                {"1 not started"}));
  CHECK(refused(deploy(invalid, "-a b --check=false --apply-concurrency 1"), {"1 created"}));
}

TEST_CASE_FIXTURE(Scenario,
                  "a flag without meaning here says so, and one that would change the result is refused by name") {
  for (const std::string& flag :
       words("--kube-api-qps=5 --kube-api-burst=5 --profile=cpu --profile-output=x --diff-line-numbers=false "
             "--diff-anchored --diff-mask=false "
             "--diff-against-last-applied=false --apply-check-interval=1s --wait-check-interval=1s "
             "--wait-concurrency=1 --wait-ignored --sort=false "
             "--dangerous-scope-to-fallback-allowed-namespaces --existing-non-labeled-resources-check=false "
             "--existing-non-labeled-resources-check-concurrency=1")) {
    const Ran ran = deploy(secret("a"), "--diff-run -c " + flag);
    CHECK(exited(ran));
    CHECK(says(ran.err, flag.substr(0, flag.find('=')) + " has no effect: "));
    CHECK(omits(ran.out, "aHVudGVy"));
  }
  CHECK(says(remove("--apply-default-update-strategy skip").err, "has no effect: a delete"));
  CHECK(refused(deploy(secret("a"), "--apply-ignored"), {"--apply-ignored is not supported"}));
  CHECK(refused(deploy(secret("a"), "--diff-ui-alpha"), {"--diff-ui-alpha is not supported"}));
  CHECK(exited(deploy(secret("a"), "--apply-ignored=false --preflight PermissionValidation,CRDUpgradeSafety")));
  CHECK(refused(deploy(secret("a"), "--preflight Nope"), {"no preflight check"}));
  CHECK(refused(davit("tools inspect -f x"), {"davit has no command tools"}));
  const std::string deprecated = object("v1", "Endpoints", "old") +
                                 workload("p", {.kind = "Pod", .pod = "nodeSelector: {beta.kubernetes.io/os: linux}"});
  CHECK(says(diff(deprecated).err, "the server says"));
  CHECK(omits(diff(deprecated, "--warnings=false"), "the server says", 3));
}

// A dead API holds up the whole cluster, so this comes last.
TEST_CASE_FIXTURE(Scenario, "--dangerous-ignore-failing-api-services does not wait for one") {
  const std::string dead = object("apiregistration.k8s.io/v1", "APIService", "v1.dead.example.com",
                                  "spec: {group: dead.example.com, version: v1, groupPriorityMinimum: 1, "
                                  "versionPriority: 1, insecureSkipTLSVerify: true, service: {namespace: " +
                                      ns + ", name: none}}");
  CHECK(refused(deploy(dead, "--wait-timeout 1s"), {"not ready after 1s"}));
  CHECK(exited(deploy(dead, "--dangerous-ignore-failing-api-services")));
}

TEST_CASE_FIXTURE(Scenario, "in kapp's place, standard error has only errors") {
  std::filesystem::create_symlink(davit_program(), folder.path("kapp"));
  const auto as_kapp = [&](const std::string& arguments, const std::string& input) {
    Words command = words(arguments + " --app app --yes -n " + ns);
    command.insert(command.begin(), folder.path("kapp"));
    return run(command, input, {{"KUBECONFIG", cluster.path("kubeconfig")}, {"HOME", folder.path()}});
  };
  const Ran good = ended(as_kapp("deploy -f - --kube-api-qps=30", workload("web")));
  CHECK(says(good.out, "created  Deployment/web"));
  CHECK(good.err.empty());
  CHECK(says(ended(as_kapp("deploy -f -", config_map("one", "'bad key': b")), 1).err, "bad key"));
  CHECK(ended(as_kapp("delete", "")).err.empty());
}

TEST_SUITE_END();

}  // namespace davit::test
