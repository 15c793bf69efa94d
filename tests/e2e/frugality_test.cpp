// What davit asks of the server: how many requests, how large, and how fast. Counts are tested, never times.
#include <fmt/core.h>

#include "support/scenario.hpp"

namespace davit::test {
namespace {

std::string numbered(int count, const std::function<std::string(const std::string&)>& make) {
  std::string all;
  for (int i = 0; i < count; ++i) all += make(std::to_string(i));
  return all;
}

// Each of twelve namespaces holds the same objects, under the same names.
struct SpreadApp : Scenario {
  [[nodiscard]] std::string each(const std::function<std::string(const std::string&)>& make) const {
    return numbered(12, [&](const std::string& i) { return make(ns + "-" + i); });
  }
  [[nodiscard]] std::string services() const {
    return each([](const std::string& place) {
      return role("Role", place + "/web", "") + secret(place + "/web") + workload(place + "/web");
    });
  }
};

std::size_t reads_of(const Audit& audit, const std::string& resource) {
  return audit.matching("davit list " + resource + " ").size() + audit.matching("davit get " + resource + " ").size();
}

TEST_SUITE_BEGIN("frugality");

TEST_CASE_FIXTURE(SpreadApp, "a kind in many namespaces is read and watched once, but Secrets never cluster-wide") {
  const std::string manifests = each(name_space) + services();
  REQUIRE(exited(deploy(manifests)));
  Audit audit = cluster.audit();
  CHECK(audit.matching("davit watch deployments " + ns).empty());
  CHECK(audit.matching("davit list deployments " + ns).empty());
  CHECK(words(cluster.kubectl("get deployments -A -o jsonpath={..readyReplicas}")) == Words(12, "1"));

  CHECK(says(deploy(manifests).out, "48 unchanged"));
  audit = cluster.audit();
  CHECK(reads_of(audit, "roles") == 2);
  CHECK(reads_of(audit, "deployments") == 2);
  CHECK(audit.matching("davit list secrets").empty());

  cluster.kubectl("delete role web -n " + ns + "-7");
  CHECK(says(deploy(manifests).out, "1 to create, 47 unchanged"));

  cluster.apply(config_map(ns + "-3/theirs"));
  cluster.audit();
  const Ran removed = remove();
  CHECK(says(removed.out, "47 deleted, 1 released"));
  CHECK(says(removed.err, "Namespace/" + ns + "-3: it holds ConfigMap/theirs"));
  CHECK(occurrences(removed.err, ": it holds") == 1);
  audit = cluster.audit();
  CHECK(audit.matching("davit watch pods").size() == 1);
  CHECK(audit.matching("davit list statefulsets").size() < 6);
  CHECK(audit.matching("davit watch pods " + ns).empty());
  CHECK(audit.matching("davit list secrets").size() == audit.matching("davit list secrets " + ns).size());
  CHECK(cluster.kubectl("get pods -A -o name").empty());
}

TEST_CASE_FIXTURE(SpreadApp, "one watch tells namesakes in different namespaces apart") {
  const std::string broken = ns + "-5";
  const std::string manifests = each(name_space) + each([&](const std::string& place) {
                                  return workload(place + "/web", {.image = place == broken ? "crashing" : "app:1"});
                                });
  const Ran ran = deploy(manifests, "-o json");
  CHECK(refused(ran, {"its pods cannot start"}));
  CHECK(list_at(json_of(ran), "errors").size() == 1);
  CHECK(says(ran.err, "Deployment/web in " + broken + ": its pods cannot start"));
  CHECK(exited(remove()));
}

TEST_CASE_FIXTURE(SpreadApp, "custom resources in many namespaces are awaited with one watch") {
  cluster.apply(each(name_space) + definition("Gadget"));
  REQUIRE(exited(deploy(
      each([](const std::string& place) { return custom("Gadget", place + "/g, finalizers: [example.com/hold]"); }))));
  cluster.audit();
  const auto running = start("delete -a app -y");
  REQUIRE(running->prints("waiting"));
  for (int i = 0; i < 12; ++i) {
    CHECK(running->running());
    cluster.kubectl(
        fmt::format(R"(patch gadget g -n {}-{} --type merge -p {{"metadata":{{"finalizers":null}}}})", ns, i));
  }
  CHECK(exited(running->wait()));
  CHECK(cluster.audit().matching("davit watch gadgets").size() == 1);
}

TEST_CASE_FIXTURE(SpreadApp, "who may not list or watch the whole cluster does so in each namespace") {
  const std::string user = "{kind: User, name: tenant}";
  const auto grant = [&](const std::string& place) {
    return binding("RoleBinding", place + "/tenant", "ClusterRole/cluster-admin", user);
  };
  cluster.apply(each(name_space) + each(grant) + grant(ns));
  cluster.await_rights("tenant", "get pods -n " + ns);
  REQUIRE(exited(deploy(services(), "--as tenant")));
  CHECK(says(deploy(services(), "--as tenant").out, "36 unchanged"));

  cluster.apply(role("ClusterRole", "lister", "{apiGroups: ['*'], resources: ['*'], verbs: [list]}") +
                binding("ClusterRoleBinding", "lister", "ClusterRole/lister", user));
  cluster.await_rights("tenant", "list pods -A");
  cluster.audit();
  CHECK(exited(remove("--as tenant")));
  const Audit audit = cluster.audit();
  CHECK_FALSE(audit.matching("davit watch pods").empty());
  CHECK(audit.matching("davit watch pods") == audit.matching("davit watch pods " + ns));
  CHECK(cluster.kubectl("get pods -A -o name").empty());
}

TEST_CASE_FIXTURE(SpreadApp, "a crowded cluster is counted, and not listed") {
  cluster.apply(each(name_space) + numbered(140, [&](const std::string& i) { return account(in("theirs-" + i)); }));
  const std::string manifests = each([](const std::string& place) { return account(place + "/web"); });
  REQUIRE(exited(deploy(manifests)));
  cluster.audit();
  CHECK(says(deploy(manifests).out, "12 unchanged"));
  const Audit audit = cluster.audit();
  CHECK(audit.matching("davit list serviceaccounts").size() == 1);
  CHECK(audit.matching("davit get serviceaccounts").size() == 12);
}

TEST_CASE_FIXTURE(Scenario, "a large app is read with one list a kind") {
  const std::string manifests = run(words("python3 -B tests/bench/workloads.py")).out;
  REQUIRE(exited(deploy(manifests)));
  cluster.audit();
  CHECK(says(deploy(manifests).out, "1000 unchanged"));
  const Audit audit = cluster.audit();
  CHECK(audit.matching("davit list").size() == 8);
  CHECK(audit.matching("davit").size() < 15);
}

TEST_CASE_FIXTURE(Scenario,
                  "in a crowded namespace, one list finds what the app has deployed, and misses what is gone") {
  apply(numbered(80, [](const std::string& i) { return config_map("a" + i); }));
  const std::string manifests = numbered(5, [](const std::string& i) { return config_map("z" + i); });
  REQUIRE(exited(deploy(manifests)));
  cluster.audit();
  CHECK(says(deploy(manifests).out, "5 unchanged"));
  CHECK(cluster.audit().matching("davit list").size() == 1);
  kubectl("delete configmap/z1 configmap/z2 configmap/z3");
  CHECK(says(deploy(manifests).out, "3 created, 2 unchanged"));
}

TEST_CASE_FIXTURE(Scenario, "more waits than fit on one connection are all watched, and none is polled") {
  // Each of these has a watch of its own.
  const std::string awaited =
      numbered(130, [](const std::string& i) { return config_map("c" + i + kapp({{"exists", ""}})); });
  const auto running = start("deploy -a app -y", awaited);
  std::size_t watches = 0;
  CHECK(eventually([&] { return (watches += cluster.audit().matching("davit watch configmaps").size()) >= 130; }));
  apply(numbered(130, [](const std::string& i) { return config_map("c" + i); }));
  CHECK(exited(running->wait()));
  CHECK(cluster.audit().matching("davit list").empty());
}

TEST_CASE_FIXTURE(Scenario, "an unchanged deploy does not download a CRD's body") {
  const std::string filler(200'000, 'x');
  const std::string manifests =
      definition("Ledger", "Namespaced", fmt::format("phase: {{type: string, description: {}}}", filler));
  REQUIRE(exited(deploy(manifests)));
  REQUIRE(contains(to_json(cluster.get("crd ledgers.example.com")), filler));
  const Ran ran = deploy(manifests, "--debug");
  CHECK(says(ran.out, "1 unchanged"));
  std::int64_t bytes = 0;
  for (const std::string& line : split(ran.err, '\n')) {
    if (contains(line, "/customresourcedefinitions")) bytes += parse_integer(words(line).rbegin()[1]).value_or(0);
  }
  CHECK(bytes > 0);
  CHECK(bytes < 10'000);
}

TEST_CASE_FIXTURE(Scenario, "a server that turns requests away gets fewer at a time") {
  const std::string flow = "flowcontrol.apiserver.k8s.io/v1";
  const std::string as_user = user_with("{apiGroups: [''], resources: [configmaps, secrets], verbs: ['*']}");
  cluster.apply(object(flow, "PriorityLevelConfiguration", "narrow",
                       "spec: {type: Limited, limited: {nominalConcurrencyShares: 1, borrowingLimitPercent: 0, "
                       "limitResponse: {type: Reject}}}") +
                object(flow, "FlowSchema", "narrow",
                       "spec: {priorityLevelConfiguration: {name: narrow}, matchingPrecedence: 2, rules: [{subjects: "
                       "[{kind: User, user: {name: " +
                           words(as_user).back() +
                           "}}], resourceRules: [{verbs: ['*'], "
                           "apiGroups: ['*'], resources: ['*'], namespaces: ['*']}]}]}"));
  const std::string schema = text_at(cluster.get("flowschema narrow"), "metadata.uid");
  REQUIRE(
      eventually([&] { return contains(cluster.try_kubectl("get configmaps -v8 -n " + ns + as_user).err, schema); }));

  const Ran ran = deploy(numbered(300, [](const std::string& i) { return config_map("c" + i); }), "--debug" + as_user);
  CHECK(exited(ran));
  CHECK(words(names("configmaps", "-l davit/app")).size() == 300);
  // The first burst is turned away, and after it only the odd try at a wider window.
  CHECK(occurrences(ran.err, " 429 in ") > 0);
  CHECK(occurrences(ran.err, " 429 in ") < 130);
}

}  // namespace
}  // namespace davit::test
