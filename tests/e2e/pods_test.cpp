// Whether pods will start, with the real controllers as the oracle. DAVIT_POD_SEEDS says in how many namespaces.
#include <random>

#include <fmt/core.h>

#include "base/environment.hpp"
#include "health/readiness.hpp"
#include "support/documents.hpp"
#include "support/stacks.hpp"

namespace davit::test {
namespace {

const std::string hardened =
    "securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, "
    "seccompProfile: {type: RuntimeDefault}}";

std::string enforcing(const std::string& name, const std::string& level) {
  return name_space(name + ", labels: {pod-security.kubernetes.io/enforce: " + level + "}");
}
std::string resource_quota(const std::string& name, const std::string& hard) {
  return object("v1", "ResourceQuota", name, "spec: {hard: {" + hard + "}}");
}
std::string limit_range(const std::string& name, const std::string& limits) {
  return object("v1", "LimitRange", name, "spec: {limits: [{" + limits + "}]}");
}

// The labels of the findings about pods.
FindingLabels pod_findings(const Ran& ran) {
  return filtered(findings_of(ran), [](const std::string& label) {
    return is_among(words(label).at(1), {"pods-refused", "quota", "unschedulable"});
  });
}

// One namespace with its rules and workloads, all drawn from a seed.
class Tenant {
 public:
  explicit Tenant(int seed) : ns("tenant-" + std::to_string(seed)), random_(static_cast<unsigned>(seed)) {
    const std::string level = pick({"privileged", "privileged", "baseline", "restricted"});
    rules = enforcing(ns, level);
    if (one_in(3)) {
      rules += limit_range(ns + "/range",
                           pick({"type: Container, max: {cpu: 200m}", "type: Container, min: {cpu: 200m}",
                                 "type: Container, default: {cpu: 200m}, defaultRequest: {cpu: 100m}",
                                 "type: Container, maxLimitRequestRatio: {cpu: 2}", "type: Pod, max: {cpu: 300m}"}));
    }
    if (!one_in(5)) {
      rules += resource_quota(ns + "/quota", one_in(2) ? "pods: " + pick({"2", "3", "4", "5"})
                                                       : pick({"cpu: ", "requests.cpu: ", "limits.cpu: "}) +
                                                             pick({"400m", "600m", "900m"}));
    }
    // The rules are there already, or come with the plan; then the Namespace is new, or has others.
    before =
        pick({rules, rules, "", enforcing(ns, "restricted") + resource_quota(ns + "/quota", "pods: 0, memory: 1")});
    if (before != rules && !before.empty() && !contains(rules, "ResourceQuota")) before = enforcing(ns, "restricted");
    const std::string kind = pick({"Deployment", "Deployment", "Deployment", "StatefulSet", "DaemonSet", "Job"});
    workloads["a"] = draw(kind, level);
    if (kind != "Job" && one_in(3)) workloads["b"] = draw("Deployment", level);
  }

  void change() {
    Workload& first = workloads.at("a");
    if (first.kind == "Job") return;
    if (first.kind != "DaemonSet" && one_in(4)) {
      first.spec = "replicas: 5";
      return;
    }
    first.image = "app:2";
    if (one_in(4)) first.container = resources() + hardened;
  }

  [[nodiscard]] std::string manifests() const {
    std::string text;
    for (const auto& [name, each] : workloads) text += workload(ns + "/" + name, each);
    return text;
  }

  std::string ns;
  std::string rules;
  std::string before;
  std::map<std::string, Workload> workloads;
  std::set<std::string> refused;  // As the plan says.
  bool lacks_room = false;
  bool lacks_only_surge = false;

 private:
  bool one_in(unsigned count) { return random_() % count == 0; }
  std::string pick(const Words& options) { return options[random_() % options.size()]; }
  std::string resources() {
    return pick({"", "resources: {requests: {cpu: 100m}}, ", "resources: {limits: {cpu: 200m}}, ",
                 "resources: {limits: {cpu: 200m}}, ", "resources: {requests: {cpu: 300m}}, ",
                 "resources: {requests: {cpu: 100m}, limits: {cpu: 300m}}, "});
  }
  Workload draw(const std::string& kind, const std::string& level) {
    Workload drawn{.kind = kind};
    if (kind == "Deployment" || kind == "StatefulSet") drawn.spec = "replicas: " + pick({"0", "1", "2", "2", "3", "4"});
    if (kind == "Deployment" && one_in(4))
      drawn.spec += pick({", strategy: {type: Recreate}", ", strategy: {rollingUpdate: {maxUnavailable: 1}}"});
    drawn.container = resources();
    drawn.container +=
        level == "restricted" && !one_in(3)
            ? hardened
            : pick({"securityContext: {}", hardened, replace_all(hardened, "drop: [ALL]", "drop: [ALL], add: [CHOWN]"),
                    replace_all(hardened, "true", "false"), "securityContext: {capabilities: {add: [NET_ADMIN]}}"});
    if (one_in(6))
      drawn.pod = pick({"hostPID: true", "volumes: [{name: v, hostPath: {path: /a}}]",
                        "volumes: [{name: v, nfs: {server: s, path: /a}}]"});
    return drawn;
  }

  std::mt19937 random_;
};

// What the controllers have done so far, by "namespace/name" of the workload.
struct Observed {
  explicit Observed(const Cluster& cluster) {
    const Json all = cluster.get("deployments,statefulsets,daemonsets,jobs,events -A");
    for (const Json& item : list_at(all, "items")) {
      const std::string& ns = text_at(item, "metadata.namespace");
      const std::string& message = text_at(item, "message");
      if (text_at(item, "kind") != "Event") {
        if (health::readiness(Object(item)).ready()) ready.insert(ns + "/" + text_at(item, "metadata.name"));
      } else if (contains(message, "exceeded quota")) {
        full.insert(ns);
      } else if (text_at(item, "reason") == "FailedCreate" && !contains(message, "serviceaccount") &&
                 !contains(message, "cannot be fulfilled")) {
        refused.insert(ns + "/" + text_at(item, "involvedObject.name").substr(0, 1));
      }
    }
  }

  // Empty if it is as the plan has said.
  [[nodiscard]] std::string disagreement_with(const Tenant& tenant) const {
    bool are_all_ready = true;
    for (const auto& [name, each] : tenant.workloads) {
      const std::string id = tenant.ns + "/" + name;
      are_all_ready = are_all_ready && ready.contains(id);
      if (refused.contains(id) != tenant.refused.contains(name))
        return name + (refused.contains(id) ? " is refused" : " is not refused");
    }
    if (!tenant.refused.empty()) return "";
    if (tenant.lacks_only_surge) return full.contains(tenant.ns) ? "" : "there is room for the surge";
    if (tenant.lacks_room) return full.contains(tenant.ns) && !are_all_ready ? "" : "there is room";
    return are_all_ready ? "" : "it does not come up";
  }

  std::set<std::string> ready;
  std::set<std::string> refused;
  std::set<std::string> full;  // Namespaces.
};

void take_verdicts(const Ran& ran, std::vector<Tenant>& tenants) {
  const Json document = json_of(ran);
  for (const Json& finding : list_at(document, "findings")) {
    const auto tenant = std::ranges::find(tenants, text_at(finding, "namespace"), &Tenant::ns);
    const std::string label = text_at(finding, "severity") + " " + text_at(finding, "code");
    REQUIRE_MESSAGE((label == "error pods-refused" || !label.starts_with("error")), to_json(finding));
    if (label == "error pods-refused") tenant->refused.insert(text_at(finding, "name"));
    if (label != "warning quota") continue;
    tenant->lacks_room = true;
    tenant->lacks_only_surge = contains(text_at(finding, "message"), "surge");
  }
}

// A rollout that lacks room is taken to be stuck if it has not ended by the time that all the others have.
void compare_with_controllers(const Cluster& cluster, const std::vector<Tenant>& tenants) {
  std::string disagreements;
  const bool agree = eventually([&] {
    const Observed observed(cluster);
    disagreements.clear();
    for (const Tenant& each : tenants) {
      if (const std::string text = observed.disagreement_with(each); !text.empty())
        disagreements += fmt::format("{}: {}\n{}{}\n", each.ns, text, each.rules, each.manifests());
    }
    return disagreements.empty();
  });
  REQUIRE_MESSAGE(agree, disagreements);
}

TEST_SUITE_BEGIN("pods");

TEST_CASE_FIXTURE(Scenario, "the plan's verdict on pods is what the controllers then do, at first and after a change") {
  const auto count = static_cast<int>(parse_integer(environment("DAVIT_POD_SEEDS")).value_or(32));
  const auto first = static_cast<int>(parse_integer(environment("DAVIT_POD_FIRST_SEED")).value_or(1));
  std::vector<Tenant> tenants;
  for (int seed = first; seed < first + count; ++seed) tenants.emplace_back(seed);
  const auto all = [&](const auto& part) { return join(mapped(tenants, part), ""); };
  cluster.apply(all(&Tenant::before));
  REQUIRE(eventually([&] {
    return occurrences(cluster.kubectl("get serviceaccounts -A"), "tenant-") ==
           occurrences(all(&Tenant::before), "kind: Namespace");
  }));
  take_verdicts(diff(all(&Tenant::rules) + all(&Tenant::manifests), "-o json --take-over"), tenants);
  // A new quota takes a moment to come into force.
  cluster.apply(all(&Tenant::rules));
  REQUIRE(exited(deploy(all(&Tenant::manifests), "--check=false --wait=false")));
  compare_with_controllers(cluster, tenants);
  const auto tally = [&] {
    const auto refused = std::ranges::count_if(tenants, [](const Tenant& each) { return !each.refused.empty(); });
    const auto full =
        std::ranges::count_if(tenants, [](const Tenant& each) { return each.refused.empty() && each.lacks_room; });
    MESSAGE(tenants.size(), " namespaces: ", refused, " with refusals, ", full, " without room");
    return std::pair(refused, full);
  };
  const auto [refused, full] = tally();
  CHECK(refused * full > 0);

  const auto is_stuck = [](const Tenant& each) { return each.lacks_room || !each.refused.empty(); };
  const std::vector<Tenant> stuck = filtered(tenants, is_stuck);
  std::erase_if(tenants, is_stuck);
  std::ranges::for_each(tenants, &Tenant::change);
  take_verdicts(diff(all(&Tenant::manifests), "-o json --patch"), tenants);
  REQUIRE(exited(deploy(all(&Tenant::manifests), "--check=false --wait=false --patch")));
  compare_with_controllers(cluster, tenants);
  CHECK(tally().second > 0);
  compare_with_controllers(cluster, stuck);
  cluster.kubectl("delete namespaces --wait=false -l pod-security.kubernetes.io/enforce");
}

TEST_CASE_FIXTURE(Scenario,
                  "refused pods stop a deploy before the first write, but neither a rollback nor --check=false") {
  const auto app = [](const Workload& web) {
    return account("robot") + object("scheduling.k8s.io/v1", "PriorityClass", "urgent", "value: 1") +
           workload("web", web);
  };
  const Workload plain{.pod = "serviceAccountName: robot, priorityClassName: urgent"};
  Workload safe = plain;
  safe.container = hardened;
  cluster.apply(enforcing(ns, "restricted"));
  cluster.audit();
  const Ran ran =
      deploy(app(plain) + hook_job("migrate", "pre-install") + workload("idle", {.spec = "replicas: 0"}), "-o json");
  CHECK(fails_with(ran, "pods-refused Deployment/web", {"violates PodSecurity", "runAsNonRoot"}));
  CHECK(pod_findings(ran) == FindingLabels{"error pods-refused Deployment/web", "error pods-refused Job/migrate"});
  CHECK(cluster.audit().writes().empty());

  CHECK(pod_findings(diff(app(plain), "-o json --check=false")).empty());
  REQUIRE(exited(deploy(app(plain), "--check=false --wait=false")));
  REQUIRE(exited(deploy(app(safe))));
  CHECK(finds(ended(davit("rollback -a app -y --to 1 --wait=false -o json")), "warning pods-refused Deployment/web"));
}

TEST_CASE_FIXTURE(Scenario,
                  "the check takes one request for each distinct template, none if nothing changes, and no rights") {
  const auto job = [](const std::string& name) {
    return replace_all(workload(name, {.kind = "Job"}), "app: " + name, "app: job");
  };
  const std::string app = job("one") + job("two") + workload("web");
  REQUIRE(exited(deploy(app)));
  CHECK(cluster.audit().matching("davit dry-run pods").size() == 2);
  REQUIRE(exited(deploy(app)));
  const Audit unchanged = cluster.audit();
  for (const char* read : {"davit dry-run", "davit list nodes", "davit list resourcequotas", "davit list pods"})
    CHECK(unchanged.matching(read).empty());

  const std::string user =
      user_with("{apiGroups: ['*'], resources: [deployments, jobs, configmaps, secrets], verbs: ['*']}");
  const Ran ran =
      deploy(job("one") + job("two") + workload("web", {.image = "app:2"}) + workload("api"), "-o json" + user);
  CHECK(finds(ended(ran), "note not-checked", {"create pods", "list nodes"}));
  CHECK(json_of(ran).at("notes").size() == 1);
}

TEST_CASE_FIXTURE(Scenario, "a webhook's refusal of a pod is only a warning") {
  const Webhook webhook(cluster);
  const std::string app =
      replace_all(workload("web"), "{metadata: {labels: {app: web", "{metadata: {labels: {verdict: deny, app: web");
  CHECK(pod_findings(diff(app, "-o json")) == FindingLabels{"warning pods-refused Deployment/web"});
  CHECK(exited(diff(app, "--fail-on pods-refused"), 1));
}

TEST_CASE_FIXTURE(Scenario, "a Namespace's new label may bring a mutating webhook, so the refusal is not certain") {
  const std::string own = ns + "-own";
  const std::string restricted = "restricted, inject: ";
  cluster.apply(object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", own, R"(webhooks:
- name: harden.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  clientConfig: {service: {name: none, namespace: none}}
  namespaceSelector: {matchLabels: {inject: enabled}}
  rules: [{apiGroups: [''], apiVersions: [v1], resources: [pods], operations: [CREATE]}])"));
  REQUIRE(exited(deploy(enforcing(own, restricted + "disabled"))));
  const auto verdict = [&](const std::string& label) {
    return diff(enforcing(own, restricted + label) + workload(own + "/web"), "-o json");
  };
  CHECK(fails_with(verdict("disabled"), "pods-refused Deployment/web"));
  CHECK(finds(verdict("enabled"), "warning pods-refused Deployment/web"));
  cluster.kubectl("delete mutatingwebhookconfiguration " + own);
}

TEST_CASE_FIXTURE(StackScenario,
                  "a quota counts the pods and claims of a stack's apps, and the rules that another app brings") {
  const std::string claims =
      "replicas: 2, volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], "
      "resources: {requests: {storage: 1Gi}}}}]";
  const std::string apps = app("db", workload("db", {.kind = "StatefulSet", .spec = claims})) +
                           app("web", workload("web", {.spec = "replicas: 2"}));
  write_stack(apps + app("rules", resource_quota("q", "pods: 3, requests.storage: 1536Mi")));
  const std::string said = ended(stack("diff")).all();
  CHECK(says(said, "ResourceQuota/q lacks 1 of pods (4 needed, 3 allowed)"));
  CHECK(says(said, "512Mi of requests.storage (2Gi needed, 1536Mi allowed)"));

  apply(resource_quota("q", "requests.cpu: 1"));
  write_stack(apps);
  CHECK(refused(stack("diff"), {"must specify requests.cpu"}));
  write_stack(apps + app("rules", limit_range("defaults", "type: Container, defaultRequest: {cpu: 100m}")));
  CHECK(exited(stack("deploy -y --fail-on pods-refused,quota")));
}

TEST_CASE_FIXTURE(Scenario, "a pod that no node could take is named, with the reason") {
  const Ran ran = diff(workload("arm", {.pod = "nodeSelector: {kubernetes.io/arch: arm64}"}) +
                           workload("big", {.container = "resources: {limits: {memory: 1Ti}}"}) +
                           workload("fits", {.pod = "nodeSelector: {kubernetes.io/os: linux}"}),
                       "-o json");
  CHECK(pod_findings(ran) ==
        FindingLabels{"warning unschedulable Deployment/arm", "warning unschedulable Deployment/big"});
  CHECK(finds(ran, "warning unschedulable Deployment/big", {"1Ti of memory"}));
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
