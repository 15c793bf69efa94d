// Each finding of a plan's impact, and the case that nearly raises it.
#include "unit/plan/hand_made.hpp"

namespace davit::test {
namespace {

using plan::Code;

struct Upgrade : HandMade {
  // The messages of that code, a line each.
  [[nodiscard]] std::string impact(Code code, const std::string& manifests) const {
    const Planned planned = plan_for(manifests);
    REQUIRE(planned.is_sound());
    std::string lines;
    for (const plan::Finding& each : planned.findings.all) {
      if (each.is_impact && each.code == code) lines += (lines.empty() ? "" : "\n") + each.text.message;
    }
    return lines;
  }

  void absent(KindName kind, const std::string& name, const std::string& in = "ns") {
    cluster.sought.insert(make_id(kind, in, name));
  }
  void listed(const std::string& manifests) { append(cluster.related_objects, objects(manifests)); }
};

std::string claim_of(const std::string& name, const std::string& more = "") {
  return object("v1", "PersistentVolumeClaim", name, "spec: {resources: {requests: {storage: 50Gi}}" + more + "}");
}

std::string volume_of(const std::string& name, const std::string& policy) {
  return object("v1", "PersistentVolume", name,
                "spec: {capacity: {storage: 50Gi}, persistentVolumeReclaimPolicy: " + policy + "}");
}

std::string web_may(const std::string& rules) {
  return account("web") + role("Role", "web", rules) + binding("RoleBinding", "web", "Role/web", subject("ns", "web"));
}

std::string rule_for(const std::string& verbs, const std::string& resources, const std::string& group = "''") {
  return "{apiGroups: [" + group + "], resources: [" + resources + "], verbs: [" + verbs + "]}";
}

TEST_SUITE_BEGIN("impact");

TEST_CASE("every code has a name, by which it is found") {
  CHECK(plan::code_names().size() == static_cast<std::size_t>(Code::volume_claims) + 1);
  CHECK(plan::code_named("data-loss") == Code::data_loss);
  CHECK(plan::code_named("missing-reference") == Code::missing_reference);
  CHECK(plan::code_named("stale-config") == Code::stale_config);
  CHECK_FALSE(plan::code_named("data_loss"));
}

TEST_CASE_FIXTURE(Upgrade, "restart: a changed template replaces the pods that there are") {
  deployed(workload("web", {.spec = "replicas: 3"}));
  CHECK(impact(Code::restart, workload("web", {.image = "app:2", .spec = "replicas: 3"})) ==
        "Deployment/web: 3 pods will be replaced, for the image app:2");
  CHECK(impact(Code::restart, workload("web", {.spec = "replicas: 3", .pod_metadata = "annotations: {sum: b}"})) ==
        "Deployment/web: 3 pods will be replaced, for a change of annotations.sum");
  CHECK(impact(Code::restart, workload("web, labels: {v: b}", {.spec = "replicas: 5"})).empty());
  CHECK(impact(Code::restart, workload("web", {.image = "app:2", .spec = "replicas: 3, paused: true"})).empty());
  CHECK(plan_for(workload("web", {.spec = "replicas: 3"})).findings.all.empty());
}

TEST_CASE_FIXTURE(Upgrade, "restart: the end of a pause replaces the pods that are out of date") {
  deployed(workload("web", {.spec = "replicas: 2, paused: true"}));
  const std::string resumed = workload("web", {.spec = "replicas: 2, paused: false"});
  edit("Deployment/web", "status: {replicas: 2, updatedReplicas: 2}");
  CHECK(impact(Code::restart, resumed).empty());
  edit("Deployment/web", "status: {updatedReplicas: 0}");
  CHECK(impact(Code::restart, resumed) == "Deployment/web: 2 pods will be replaced, for a change that was held back");
}

TEST_CASE_FIXTURE(Upgrade, "downtime: Recreate, and scaling to zero") {
  const std::string recreate = "strategy: {type: Recreate}";
  deployed(workload("web", {.spec = "replicas: 1, " + recreate}) +
           workload("idle", {.spec = "replicas: 0, " + recreate}));
  CHECK(impact(Code::downtime, workload("web", {.image = "app:2", .spec = recreate})) ==
        "Deployment/web: its strategy is Recreate, which stops its 1 pod");
  CHECK(impact(Code::downtime, workload("web", {.spec = "replicas: 0"})) ==
        "Deployment/web: it is scaled to zero, which stops its 1 pod");
  CHECK(impact(Code::downtime, workload("web", {.spec = "replicas: 2, " + recreate}) +
                                   workload("idle", {.image = "app:2", .spec = "replicas: 0, " + recreate}))
            .empty());
}

TEST_CASE_FIXTURE(Upgrade, "downtime: a Service whose selector will match no pods") {
  const std::string moved = replace_all(service("web"), "app: web", "app: next");
  deployed(service("web") + service("idle") + workload("web"));
  CHECK(impact(Code::downtime, moved + service("idle") + workload("web")) ==
        "Service/web: its selector will match no pods");
  CHECK(impact(Code::downtime, service("web")) == "Service/web: its selector will match no pods");
  CHECK(impact(Code::downtime, moved + workload("next")).empty());
  listed(workload("ns/theirs, labels: {app: next}", {.kind = "Pod"}));
  CHECK(impact(Code::downtime, moved + workload("web")).empty());
}

TEST_CASE_FIXTURE(Upgrade, "stale-config: what is read at start changes, and the pods stay") {
  const std::string volume = "volumes: [{name: v, configMap: {name: conf}}]";
  const std::string readers =
      workload("all", {.container = "envFrom: [{configMapRef: {name: conf}}]"}) +
      workload("key", {.container = "env: [{name: A, valueFrom: {configMapKeyRef: {name: conf, key: a}}}]"}) +
      workload("file", {.pod = volume, .container = "volumeMounts: [{name: v, mountPath: /b, subPath: b}]"}) +
      workload("folder", {.pod = volume, .container = "volumeMounts: [{name: v, mountPath: /etc}]"}) +
      workload("reloaded, annotations: {reloader.stakater.com/auto: 'true'}",
               {.container = "envFrom: [{configMapRef: {name: conf}}]"});
  const std::string reads = " reads ConfigMap/conf at start, and nothing restarts it";
  deployed(config_map("conf", "a: x, b: x") + readers);
  CHECK(impact(Code::stale_config, config_map("conf", "a: z, b: x") + readers) ==
        "Deployment/all" + reads + "\nDeployment/key" + reads);
  CHECK(impact(Code::stale_config, config_map("conf", "a: x, b: z") + readers) ==
        "Deployment/all" + reads + "\nDeployment/file" + reads);
  CHECK(impact(Code::stale_config, config_map("conf, labels: {v: b}", "a: x, b: x") + readers).empty());
  CHECK(impact(Code::stale_config, config_map("conf", "a: z, b: z") + replace_all(readers, "app:1", "app:2")).empty());
}

TEST_CASE_FIXTURE(Upgrade, "data-loss: a claim, with its size and what becomes of its volume") {
  exists(volume_of("gone", "Delete") + volume_of("kept", "Retain"));
  const std::string others = claim_of("b", ", volumeName: kept");
  deployed(claim_of("a", ", volumeName: gone") + others + config_map("c"));
  CHECK(impact(Code::data_loss, others) == "PersistentVolumeClaim/a: 50Gi, and its volume is deleted with it");
  CHECK(impact(Code::data_loss, claim_of("a", ", volumeName: gone")) ==
        "PersistentVolumeClaim/b: 50Gi, but its volume kept is kept (Retain)");
  // It is released instead.
  CHECK(impact(Code::data_loss,
               others + workload("web", {.pod = "volumes: [{name: v, persistentVolumeClaim: {claimName: a}}]"}))
            .empty());
}

TEST_CASE_FIXTURE(Upgrade, "data-loss: scaling down a StatefulSet whose policy deletes claims") {
  const auto set = [](int replicas, const std::string& policy) {
    return workload("db", {.kind = "StatefulSet",
                           .spec = "replicas: " + std::to_string(replicas) +
                                   ", volumeClaimTemplates: [{metadata: {name: data}}], "
                                   "persistentVolumeClaimRetentionPolicy: {" +
                                   policy + "}"});
  };
  deployed(set(3, "whenScaled: Delete, whenDeleted: Retain"));
  exists(volume_of("v", "Delete") + claim_of("ns/data-db-1", ", volumeName: v") +
         claim_of("ns/data-db-2", ", volumeName: v"));
  CHECK(impact(Code::data_loss, set(1, "whenScaled: Delete")) ==
        "StatefulSet/db: scaling down deletes data-db-1, data-db-2 (each 50Gi, and its volume is deleted with it)");
  CHECK(impact(Code::data_loss, set(1, "whenScaled: Retain")).empty());
  CHECK(impact(Code::data_loss, set(4, "whenScaled: Delete")).empty());
  CHECK(impact(Code::data_loss, config_map("instead")).empty());
}

TEST_CASE_FIXTURE(Upgrade, "data-loss: a CRD that takes others' resources with it") {
  deployed(definition("Widget") + config_map("a"));
  options.delete_foreign = true;
  plan::Contents& contents = cluster.contents[id("CustomResourceDefinition/widgets.example.com")];
  CHECK(impact(Code::data_loss, config_map("a")).empty());
  contents.objects = objects(custom("Widget", "team/theirs, uid: u"));
  CHECK(impact(Code::data_loss, config_map("a")) ==
        "CustomResourceDefinition/widgets.example.com: it takes with it Widget/theirs in team");
}

TEST_CASE_FIXTURE(Upgrade, "rights: what a subject may do is compared, however the rules are arranged") {
  deployed(web_may(rule_for("get, list", "pods, services")));
  const std::string rearranged = web_may(rule_for("list, get", "services") + ", " + rule_for("get, list", "pods"));
  CHECK(impact(Code::rights_gained, rearranged).empty());
  CHECK(impact(Code::rights_lost, rearranged).empty());

  const std::string changed = web_may(rule_for("list", "secrets, pods, services"));
  CHECK(impact(Code::rights_gained, changed) == "ServiceAccount/web gains list on secrets in ns");
  CHECK(impact(Code::rights_lost, changed) == "ServiceAccount/web loses get on pods, services in ns");
  CHECK(impact(Code::rights_lost, web_may(rule_for("'*'", "'*'"))).empty());
  // The account goes too.
  CHECK(impact(Code::rights_lost, config_map("a")).empty());

  listed(role("ClusterRole", "reader", rule_for("'*'", "secrets, pods")) +
         binding("ClusterRoleBinding", "all", "ClusterRole/reader", "{kind: Group, name: 'system:serviceaccounts'}"));
  CHECK(impact(Code::rights_gained, changed).empty());
  CHECK(impact(Code::rights_lost, changed) == "ServiceAccount/web loses get on services in ns");
}

TEST_CASE_FIXTURE(Upgrade, "rights: they reach others' subjects, also by aggregation, and an unread role is named") {
  const auto part = [](const std::string& verbs) {
    return role("ClusterRole", "part, labels: {aggregate: a}", rule_for(verbs, "pods"));
  };
  deployed(part("get"));
  listed(object("rbac.authorization.k8s.io/v1", "ClusterRole", "whole",
                "aggregationRule: {clusterRoleSelectors: [{matchLabels: {aggregate: a}}]}") +
         binding("RoleBinding", "team/devs", "ClusterRole/whole", "{kind: Group, name: devs}"));
  CHECK(impact(Code::rights_gained, part("get, delete")) == "Group/devs gains delete on pods in team");
  CHECK(impact(Code::rights_gained,
               part("get") + binding("ClusterRoleBinding", "b", "ClusterRole/ops", "{kind: User, name: ci}")) ==
        "User/ci gains the rights of ClusterRole/ops cluster-wide");
}

TEST_CASE_FIXTURE(Upgrade, "exposure: only what is new") {
  const auto ingress = [](const std::string& rules) {
    return object("networking.k8s.io/v1", "Ingress", "web", "spec: {rules: [" + rules + "]}");
  };
  deployed(service("inner") + service("outer", "type: LoadBalancer") + ingress("{host: a.test}") +
           workload("agent", {.pod = "hostNetwork: true"}));
  CHECK(impact(Code::exposure, service("inner", "type: NodePort") + service("outer", "type: NodePort")) ==
        "Service/inner gets a NodePort");
  CHECK(impact(Code::exposure, ingress("{host: b.test}, {host: a.test}")) == "Ingress/web gets the host b.test");
  CHECK(impact(Code::exposure, workload("agent", {.pod = "hostNetwork: true, volumes: [{name: v, hostPath: {path: /}}]",
                                                  .container = "securityContext: {privileged: true}"})) ==
        "Deployment/agent gets a privileged container, hostPath /");
  CHECK(impact(Code::exposure, workload("agent", {.image = "app:2", .pod = "hostNetwork: true"})).empty());
}

TEST_CASE_FIXTURE(Upgrade, "exposure: a NetworkPolicy goes, and its pods stay") {
  const auto policy = [](const std::string& name) {
    return object("networking.k8s.io/v1", "NetworkPolicy", name, "spec: {podSelector: {matchLabels: {app: web}}}");
  };
  deployed(policy("deny") + workload("web"));
  CHECK(impact(Code::exposure, workload("web")) == "NetworkPolicy/deny is removed, and no longer applies to its pods");
  CHECK(impact(Code::exposure, workload("web") + policy("renamed")).empty());
  CHECK(impact(Code::exposure, workload("other")).empty());
}

TEST_CASE_FIXTURE(Upgrade, "missing-reference: not if it is optional, unknown, or made by something in the plan") {
  const std::string web = workload("web", {.container = "envFrom: [{secretRef: {name: login}}]"});
  exists(secret("other/login"));
  CHECK(impact(Code::missing_reference, web).empty());
  absent(kinds::secret, "login");
  CHECK(impact(Code::missing_reference, web) ==
        "Deployment/web names Secret/login, which is in neither the manifests nor the cluster");
  CHECK(impact(Code::missing_reference, replace_all(web, "login}", "login, optional: true}")).empty());
  CHECK(impact(Code::missing_reference, web + secret("login")).empty());
  CHECK(impact(Code::missing_reference, web + custom("Certificate", "tls", "secretName: login")).empty());
  const std::string job = workload("make", {.kind = "Job", .pod = "serviceAccountName: web"});
  CHECK(impact(Code::missing_reference, web + job + web_may(rule_for("create", "secrets"))).empty());
  CHECK_FALSE(impact(Code::missing_reference, web + job + web_may(rule_for("get", "secrets"))).empty());
}

TEST_CASE_FIXTURE(Upgrade, "missing-reference: a key, also one that leaves a ConfigMap") {
  const std::string web =
      workload("web", {.container = "env: [{name: A, valueFrom: {configMapKeyRef: {name: conf, key: url}}}]"});
  const std::string lacks = "Deployment/web names the key url, which ConfigMap/conf lacks";
  CHECK(impact(Code::missing_reference, web + config_map("conf", "uri: x")) == lacks);
  deployed(web + config_map("conf", "url: x"));
  CHECK(impact(Code::missing_reference, web + config_map("conf", "url: z")).empty());
  accepts("ConfigMap/conf", "data: {url: null, uri: x}");
  CHECK(impact(Code::missing_reference, web + config_map("conf", "uri: x")) == lacks);
}

TEST_CASE_FIXTURE(Upgrade, "missing-reference: a hook names what is made after it") {
  const auto hook = [](const std::string& when) {
    return workload("migrate, annotations: {helm.sh/hook: " + when + "}",
                    {.kind = "Job", .container = "envFrom: [{secretRef: {name: login}}]"});
  };
  CHECK(impact(Code::missing_reference, hook("pre-install") + secret("login")) ==
        "Job/migrate is a hook, and names Secret/login, which is made only after it");
  CHECK(impact(Code::missing_reference, hook("post-install") + secret("login")).empty());
  CHECK(
      impact(Code::missing_reference,
             hook("pre-install") + secret("login, annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: '-1'}"))
          .empty());
}

TEST_CASE_FIXTURE(Upgrade, "orphaned-finalizers: a controller, or its rights, go before its resources") {
  const std::string rights = web_may(rule_for("update", "widgets, widgets/status", "example.com"));
  const std::string controller = workload("operator", {.pod = "serviceAccountName: web"});
  exists(custom("Widget", "ns/plain"));
  deployed(rights + controller);
  plan::Contents& widgets = cluster.contents[make_id(kinds::crd, "", "widgets.example.com")];
  widgets.objects = objects(custom("Widget", "ns/plain, uid: a"));
  CHECK(impact(Code::orphaned_finalizers, rights).empty());
  append(widgets.objects, objects(custom("Widget", "ns/held, uid: b, finalizers: [example.com/clean]")));
  CHECK(impact(Code::orphaned_finalizers, rights) ==
        "Deployment/operator goes, while what it finalizes stays: Widget/held");
  CHECK(impact(Code::orphaned_finalizers, controller + web_may(rule_for("get", "widgets", "example.com"))) ==
        "Deployment/operator loses its rights, while what it finalizes stays: Widget/held");
  CHECK(impact(Code::orphaned_finalizers, rights + workload("renamed", {.pod = "serviceAccountName: web"})).empty());
  listed(role("ClusterRole", "second", rule_for("'*'", "'*'", "example.com")) +
         binding("ClusterRoleBinding", "second", "ClusterRole/second", subject("other", "second")));
  CHECK(impact(Code::orphaned_finalizers, rights).empty());
}

TEST_CASE_FIXTURE(Upgrade, "data-loss: an autoscaler's lower maximum scales a StatefulSet down, whoever's that is") {
  const std::string set = workload("ns/db", {.kind = "StatefulSet",
                                             .spec = "replicas: 2, volumeClaimTemplates: [{metadata: {name: data}}], "
                                                     "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}"});
  const std::string target = "scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}";
  const auto scaler = [&](const std::string& most) {
    return object("autoscaling/v2", "HorizontalPodAutoscaler", "db",
                  "spec: {maxReplicas: " + most + ", " + target + "}");
  };
  std::string own;
  SUBCASE("the app's") { own = set; }
  SUBCASE("another's") { exists(set); }
  deployed(own + scaler("3"));
  exists(volume_of("v", "Delete") + claim_of("ns/data-db-1", ", volumeName: v"));
  const std::string loss = "StatefulSet/db: scaling down deletes data-db-1 (50Gi, and its volume is deleted with it)";
  CHECK(impact(Code::data_loss, own + scaler("2")).empty());
  CHECK(impact(Code::data_loss, own + scaler("1")) == loss);
  CHECK(impact(Code::data_loss, own + object("keda.sh/v1alpha1", "ScaledObject", "db",
                                             "spec: {maxReplicaCount: 1, " + target + "}")) == loss);
}

TEST_CASE_FIXTURE(Upgrade, "downtime: a rolling update that may have every pod down") {
  struct Row {
    const char *kind, *spec;
    bool stops;
  };
  for (const auto& [kind, spec, stops] : std::initializer_list<Row>{
           {"StatefulSet", "replicas: 1", true},
           {"StatefulSet", "replicas: 2", false},
           {"StatefulSet", "replicas: 1, updateStrategy: {rollingUpdate: {partition: 1}}", false},
           {"Deployment", "replicas: 1", false},
           {"Deployment", "replicas: 1, strategy: {rollingUpdate: {maxSurge: 0}}", true},
           {"Deployment", "replicas: 2, strategy: {rollingUpdate: {maxUnavailable: 1}}", false},
           {"Deployment", "replicas: 3, strategy: {rollingUpdate: {maxUnavailable: 100%}}", true},
           {"DaemonSet", "", false},
           {"DaemonSet", "updateStrategy: {rollingUpdate: {maxUnavailable: 100%}}", true},
           {"DaemonSet", "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}", false},
       }) {
    CAPTURE(std::string(kind) + " " + spec);
    cluster = {.app_id = "id"};
    deployed(workload("db", {.kind = kind, .spec = spec}));
    edit(kind + std::string("/db"), "status: {desiredNumberScheduled: 2}");
    CHECK(impact(Code::downtime, workload("db", {.kind = kind, .image = "app:2", .spec = spec})).empty() != stops);
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
