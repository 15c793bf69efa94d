// Faults in manifests are found before the first write, all together, also where the Namespace or CRD is new.
#include "support/documents.hpp"

namespace davit::test {
namespace {

const std::string mistyped_deployment = R"(---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: two
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: main
        imge: web:1
        imagePullPolicy: Alwys
        resources: {limits: {cpu: 1}}
        ports: [{containerPort: 99999}]
      restartPolicey: Always
)";

TEST_SUITE_BEGIN("validation");

TEST_CASE_FIXTURE(Scenario,
                  "every unknown field and bad value is reported with its line, in a new Namespace as in an old") {
  for (const std::string& target : {ns, ns + "-new"}) {
    cluster.audit();
    const Ran ran = deploy(mistyped_deployment + name_space(ns + "-new"), "-o json --into-ns " + target);
    CHECK(refused(
        ran, {"(stdin):6: Deployment/web: spec.replicas: expected an integer, but found a string",
              "(stdin):13: Deployment/web: spec.template.spec.containers[0].imge: unknown field\n  Did you mean image?",
              "(stdin):14: Deployment/web: spec.template.spec.containers[0].imagePullPolicy: Unsupported value",
              "(stdin):16: Deployment/web: spec.template.spec.containers[0].ports[0].containerPort: Invalid value",
              "(stdin):17: Deployment/web: spec.template.spec.restartPolicey: unknown field"}));
    CHECK(list_at(json_of(ran), "errors").size() == 5);
    CHECK(text_at(json_of(ran).at("findings").back(), "code") == "rejected");
    CHECK(cluster.audit().writes().empty());
  }
}

TEST_CASE_FIXTURE(Scenario, "a bad quantity is named, and an unquoted value hides no other fault") {
  const std::string faulty =
      replace_all(mistyped_deployment, "cpu: 1}}", "memory: 1GB}}\n        env: [{name: A, value: 1}]");
  const std::string large = "resources: {limits: {memory: 1GB}}";
  REQUIRE(exited(deploy(workload("old"))));
  for (const std::string& target : {ns, ns + "-new"}) {
    CHECK(refused(deploy(faulty + name_space(ns + "-new"), "--into-ns " + target),
                  {"(stdin):15: Deployment/web", "limits.memory: expected a quantity", "Did you mean image?",
                   "(stdin):16: Deployment/web", "the value of A in container main must be a string"}));
    for (const char* name : {"old", "other"}) {
      CHECK(fails_with(
          deploy(workload(name, {.container = large}) + name_space(ns + "-new"), "-o json --into-ns " + target),
          std::string("rejected Deployment/") + name, {"limits.memory: expected a quantity"}));
    }
  }
}

TEST_CASE_FIXTURE(Scenario, "the quota, Pod Security level, webhooks and objects of another namespace make no error") {
  const Webhook webhook(cluster);
  const std::string limits =
      object("v1", "ResourceQuota", "default/none", "spec: {hard: {services: '0', pods: '0'}}") +
      object("v1", "LimitRange", "default/small", "spec: {limits: [{type: Container, default: {cpu: 1m}}]}") +
      workload("default/web", {.spec = "replicas: 0"});
  cluster.apply(limits);
  cluster.kubectl(
      "label namespace default pod-security.kubernetes.io/enforce=restricted "
      "pod-security.kubernetes.io/warn=restricted");
  const std::string fresh = ns + "-new";
  const auto manifests = [&](const std::string& more) {
    const std::string large = "resources: {requests: {cpu: 2}}" + more;
    return name_space(fresh) + account(fresh + "/web") + service(fresh + "/web") +
           config_map(fresh + "/c, labels: {verdict: deny}") +
           replace_all(workload(fresh + "/web", {.container = large}), "app: web", "app: other") +
           workload(fresh + "/one", {.kind = "Pod", .pod = "serviceAccountName: web", .container = large});
  };
  const Ran clean = diff(manifests(""), "-c=false");
  CHECK(exited(clean, 3));
  CHECK(clean.err.empty());
  CHECK(occurrences(clean.out, "Not checked: ") == 1);
  const Ran faulty = diff(manifests(", imagePullPolicy: Alwys"), "-o json");
  CHECK(fails_with(faulty, "rejected Pod/one", {"spec.containers[0].imagePullPolicy"}));
  CHECK(fails_with(faulty, "rejected Deployment/web", {"spec.template.spec.containers[0].imagePullPolicy"}));
  cluster.kubectl("delete -f -", limits);
  cluster.kubectl("label namespace default pod-security.kubernetes.io/enforce- pod-security.kubernetes.io/warn-");
}

TEST_CASE_FIXTURE(Scenario, "a resource is held to the schema that its CRD will have") {
  const auto dial = [](const std::string& properties, const std::string& spec) {
    return versioned_definition("Dial", {{"v1", "properties: {" + properties + "}"}}) + custom("Dial", "d", spec);
  };
  const std::string first = "size: {type: integer, maximum: 9}, note: {type: string}";
  CHECK(refused(deploy(dial(first, "size: 10, nots: a")),
                {"spec.size: must be at most 9", "Did you mean note?", "nothing was changed"}));
  CHECK(refused(deploy(dial(first, "size: 1") + custom("Dial", "my_dial, labels: {v: 1.0+b}, annotations: {a b: c}")),
                {"metadata.name: is not a valid name", "metadata.labels.v: is not a valid value",
                 "metadata.annotations.a b: is not a valid key", "nothing was changed"}));
  REQUIRE(exited(deploy(dial(first, "size: 1"))));
  // The server publishes a schema a little after it has begun to enforce it.
  REQUIRE(eventually(
      [&] { return contains(cluster.try_kubectl("get --raw /openapi/v3/apis/example.com/v1").out, "Dial"); }));
  CHECK(refused(deploy(dial(first, "size: 10, nots: a")), {"less than or equal to 9", "Did you mean note?"}));

  const std::string second = "size: {type: integer, maximum: 5}, colour: {type: string}";
  CHECK(fails_with(deploy(dial(second, "size: 7"), "-o json"), "schema Dial/d", {"spec.size: must be at most 5"}));
  CHECK(refused(deploy(dial(second, "size: 1, color: red")), {"Did you mean colour?"}));
  CHECK(exited(deploy(dial(second, "size: 1, colour: red"))));
  CHECK(exited(remove()));
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
