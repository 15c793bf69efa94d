// What davit prints for programs, for pull requests and for people who look into an app.
#include "support/scenario.hpp"

namespace davit::test {
namespace {

// A pod that the stand-in kubelet has logs for.
const std::string on_node = "nodeName: stand-in, terminationGracePeriodSeconds: 0";

std::string many_config_maps(int count, const std::string& data = "a: b") {
  std::string manifests;
  for (int i = 0; i < count; ++i) manifests += config_map("c" + std::to_string(i), data);
  return manifests;
}

std::string gadgets(const std::string& fields, const std::string& version = "v1",
                    const std::string& scope = "Namespaced") {
  const std::string open = "spec: {type: object, x-kubernetes-preserve-unknown-fields: true}";
  return replace_all(replace_all(definition("Gadget", scope), open, "spec: {type: object, " + fields + "}"), "name: v1",
                     "name: " + version);
}

}  // namespace

TEST_SUITE_BEGIN("output");

TEST_CASE_FIXTURE(Scenario, "-o json prints one document for each command, without secret values") {
  const Json created = json_of(deploy(config_map("a") + secret("s") + account("old"), "-o json"));
  CHECK(int_at(created, "version") == 1);
  CHECK(int_at(created, "summary.create") == 3);
  CHECK(at(created, "errors") == Json::array());
  CHECK(text_at(created["changes"][0], "result") == "done");
  CHECK(omits(to_json(created), "aHVudGVy"));

  const Ran preview = diff(config_map("a", "a: c") + secret("s", "password: swordfish"), "-o json");
  CHECK(exited(preview, 3));
  Json change = json_of(preview)["changes"][0];
  change.erase("note");
  CHECK(change == yaml("{action: update, apiVersion: v1, group: '', kind: ConfigMap, namespace: " + ns +
                       ", name: a, fields: [{path: data.a, before: b, after: c}]}"));
  CHECK(text_at(json_of(preview)["changes"][2], "action") == "delete");
  CHECK(omits(preview.all(), "c3dvcmRmaXNo"));

  CHECK(int_at(json_of(davit("list -o json"))["apps"][0], "objects") == 3);
  CHECK(text_at(json_of(davit("inspect -a app -o json"))["objects"][0], "state") == "ready");
  CHECK(omits(davit("inspect -a app -o json --raw"), "aHVudGVy"));
  CHECK(json_of(davit("graph -a app -o json"))["nodes"].size() == 3);
  CHECK(int_at(json_of(remove("-o json")), "summary.delete") == 3);
}

TEST_CASE_FIXTURE(Scenario, "-o json prints its document on failure too") {
  const Ran broken = deploy(object("v1", "ConfigMpa", "a"), "-o json");
  CHECK(exited(broken, 1));
  CHECK(int_at(json_of(broken)["errors"][0], "line") == 2);
  CHECK(says(text_at(json_of(broken)["errors"][0], "hint"), "Did you mean ConfigMap"));
  CHECK(at(json_of(broken), "changes") == Json::array());
  for (const char* line :
       {"deploy --wiat -o json", "history -a none -o=json", "inspect -a none --output json", "graph -ojson"}) {
    CHECK(json_of(davit(line))["errors"].size() == 1);
  }
  const Json failed = json_of(deploy(workload("web", {.image = "missing"}), "-o json --wait-timeout 1s"));
  CHECK(text_at(failed["changes"][0], "result") == "failed");
  CHECK(says(text_at(failed["errors"][0], "message"), "not ready after"));
}

TEST_CASE_FIXTURE(Scenario, "-o markdown prints a comment, also if there is no plan") {
  CHECK(says(diff(config_map("a"), "-o markdown").out, "| create | <code>ConfigMap/a</code> |"));
  CHECK(says(diff("kind: [", "-o markdown").out, "### davit could not make a plan"));
}

TEST_CASE_FIXTURE(Scenario, "a big plan folds into counts, but lists every delete") {
  const Ran created = deploy(many_config_maps(40) + account("robot"));
  CHECK(says(created.out, "+ create   40 ConfigMap, 1 ServiceAccount\n"));
  CHECK(occurrences(created.err, "created  ConfigMap/") == 40);
  CHECK(occurrences(deploy(many_config_maps(40, "a: c"), "--diff-run -c").out, "~ update") == 40);
  CHECK(occurrences(deploy(account("robot")).out, "- delete   ConfigMap/") == 40);
}

TEST_CASE_FIXTURE(Scenario, "a rollout that cannot succeed fails early, with its pod's reason, events and last lines") {
  const std::string manifests = workload(
      "web",
      {.image = "crashing", .pod = on_node, .pod_metadata = "annotations: {stand-in/log: 'panic: no database'}"});
  // Another wait holds the verdict back, since it may be what the pod lacks.
  const auto running =
      start("deploy -a app -y", manifests + service("front, annotations: {stand-in/ignore: ''}", "type: LoadBalancer"));
  REQUIRE(eventually([&] { return !names("pods").empty(); }));
  const std::string pod = names("pods");
  apply(object(
      "v1", "Event", "backoff",
      "type: Warning\nreason: BackOff\nmessage: restarting failed container\ninvolvedObject: {kind: Pod, namespace: " +
          ns + ", name: " + pod + ", uid: " + value("pod/" + pod, "metadata.uid") + "}"));
  REQUIRE(running->prints("still    0 of 2 done after"));
  kubectl("annotate service front stand-in/ignore-");
  CHECK(refused(running->wait(), {"Deployment/web: its pods cannot start", "CrashLoopBackOff",
                                  "event BackOff: restarting failed container", "panic: no database"}));
  // Pods from before the deploy may be what it repairs.
  CHECK(refused(deploy(manifests + config_map("fix"), "--wait-timeout 6s"), {"not ready after 6s"}));
  CHECK(refused(davit("wait -a app"), {"Deployment/web: its pods cannot start"}));
  for (const char* flag : {"--fail-early=false", ""}) {
    const std::string name = *flag == 0 ? "annotated" + kapp({{"disable-associated-resources-wait", ""}}) : "flagged";
    CHECK(refused(deploy(workload(name, {.image = "crashing"}), std::string("-a other --wait-timeout 6s ") + flag),
                  {"not ready after 6s"}));
  }
}

TEST_CASE_FIXTURE(Scenario, "logs merges the app's pods, filters them, follows new ones, and survives a cut") {
  const auto web = [&](int replicas) {
    return replace_all(workload("web", {.spec = "replicas: " + std::to_string(replicas),
                                        .pod = on_node,
                                        .pod_metadata = R"(annotations: {stand-in/log: "one\ntwo\e[2J"})"}),
                       "containers: [", "containers: [{name: proxy, image: p}, ");
  };
  const std::string lone = workload("lone", {.kind = "Pod", .pod = on_node});
  apply(workload("stranger", {.kind = "Pod", .pod = on_node}));
  REQUIRE(exited(deploy(web(1) + lone)));
  const Ran all = davit("logs -a app");
  CHECK(occurrences(all.out, " starts\n") == 3);
  CHECK(says(all.out, "lone > main | main starts\n"));
  CHECK(omits(all, "stranger"));
  CHECK(omits(all, "\x1b"));
  CHECK(davit("logs -a app -m web-% -c proxy --lines 1 --container-tag=false").out == "two\\x1b[2J\n");

  const auto following = start("logs -a app -f -c main");
  REQUIRE(following->prints("lone > main | main starts"));
  patch("pod/lone", R"(metadata: {annotations: {stand-in/log: "hang up\nafter the cut"}})");
  CHECK(following->prints("lone > main | after the cut"));
  REQUIRE(exited(deploy(web(2) + lone)));
  CHECK(eventually([&] { return occurrences(following->so_far().out, "main starts") == 3; }));
  CHECK(occurrences(following->so_far().out, "hang up") == 1);
  CHECK(
      refused(davit("logs -a app" + user_with("{apiGroups: [''], resources: [configmaps, pods], verbs: [get, list]}")),
              {"cannot read its log"}));
}

TEST_CASE_FIXTURE(Scenario, "a deploy shows the logs of the pods that ask for it") {
  const auto job = [&](const std::string& name, const std::string& annotations) {
    return replace_all(
        workload(name, {.kind = "Job", .pod = on_node, .pod_metadata = "annotations: {" + annotations + "}"}),
        "containers: [", "containers: [{name: side, image: s}, ");
  };
  const std::string first =
      job("loud", "kapp.k14s.io/deploy-logs: '', kapp.k14s.io/deploy-logs-container-names: main") + job("quiet", "") +
      job("later", "kapp.k14s.io/deploy-logs: for-existing");
  const Ran ran = deploy(first);
  CHECK(occurrences(ran.err, " starts\n") == 1);
  CHECK(says(ran.err, "logs     loud-"));
  const Ran again = deploy(first + config_map("a"));
  CHECK(occurrences(again.err, "logs     later-") == 2);
  CHECK(omits(again, "logs     loud-"));
  CHECK(omits(deploy(first + config_map("b"), "--logs=false"), " starts"));
  CHECK(occurrences(deploy(first + config_map("c"), "--logs-all").err, " starts\n") == 6);
  const std::string both = job("both", "kapp.k14s.io/deploy-logs: for-new-or-existing");
  for (const char* name : {"new", "existing"}) {
    CHECK(occurrences(deploy(both + config_map(name)).err, "logs     both-") == 2);
  }
}

TEST_CASE_FIXTURE(Scenario, "inspect reaches down to the pods, and prints objects without their secrets") {
  REQUIRE(exited(deploy(workload("web", {.image = "missing"}) + secret("login"), "--wait=false")));
  CHECK(eventually([&] { return contains(davit("inspect -a app --tree").out, "ImagePullBackOff"); }));
  const std::string tree = davit("inspect -a app -t").out;
  CHECK(says(tree, "  `- ReplicaSet/web-"));
  CHECK(says(tree, "     `- Pod/web-"));
  const Objects raw = objects(davit("inspect -a app --raw").out);
  REQUIRE(raw.size() == 2);
  CHECK(text_at(raw[1].body(), "data.password") == "(hidden)");
  CHECK_FALSE(has(raw[0].body(), "metadata.managedFields"));
  CHECK(says(davit("inspect -a app --raw --managed-fields").out, "managedFields"));
  const Json status = yaml(davit("inspect -a app --status --filter-kind Deployment").out);
  CHECK((has(status, "status.conditions") && !has(status, "spec")));
  CHECK(says(davit("inspect -a app --filter-kind Deploymnet").err, "Did you mean Deployment?"));
}

TEST_CASE_FIXTURE(Scenario, "graph of a live app gives the order that its files give") {
  cluster.apply(definition("Bundle"));
  const std::string manifests = identity(ns, "robot") + custom("Bundle", "site", "serviceAccountName: robot") +
                                config_map("web") +
                                workload("web", {.container = "envFrom: [{configMapRef: {name: web}}]"});
  REQUIRE(exited(deploy(manifests)));
  const auto edges = [](const Ran& ran) {
    Json list = json_of(ran)["edges"];
    std::sort(list.begin(), list.end());
    return to_json(list);
  };
  for (const std::string order : {"", " --delete"}) {
    CHECK(edges(davit("graph -o json -a app" + order)) == edges(davit("graph -o json -f -" + order, manifests)));
  }
  CHECK(says(davit("graph -a app --delete --why serviceaccount/robot").out,
             "Bundle/site is gone  spec.serviceAccountName"));
  CHECK(refused(davit("graph -a app --why ServiceAcount/robot"), {"Did you mean ServiceAccount/robot?"}));
}

TEST_CASE_FIXTURE(
    Scenario, "a CRD update that narrows its schema is flagged, and one that would lose stored resources is refused") {
  const std::string before =
      "properties: {size: {type: integer, maximum: 10}, colour: {type: string}, mode: {type: string, enum: [a, b]}}";
  REQUIRE(exited(deploy(gadgets(before))));
  const Ran narrowed = diff(
      gadgets("required: [size], properties: {size: {type: integer, maximum: 5}, mode: {type: string, enum: [a]}}"));
  CHECK(exited(narrowed, 3));
  for (const char* finding : {"spec.colour is removed", "spec.size gets the maximum 5", "spec.size becomes required",
                              "spec.mode gets the enum"}) {
    CHECK(says(narrowed.err, finding));
  }
  CHECK(ended(diff(gadgets(replace_all(before, "maximum: 10", "maximum: 20"))), 3).err.empty());
  CHECK(refused(deploy(gadgets(before, "v2"), "--preflight CRDUpgradeSafety"), {"it drops v1", "nothing was changed"}));
  CHECK(refused(deploy(gadgets(before, "v1", "Cluster")), {"scope changes from Namespaced to Cluster"}));
}

TEST_CASE_FIXTURE(Scenario, "--debug traces requests, without their content") {
  const Ran ran = deploy(secret("login"), "--debug");
  CHECK(
      says(ran.err, "debug: PATCH /api/v1/namespaces/" + ns + "/secrets/login?fieldManager=davit&force=true 201 in "));
  CHECK(omits(ran, "aHVudGVy"));
}

TEST_SUITE_END();

}  // namespace davit::test
