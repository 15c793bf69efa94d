// kapp's annotations and Config.
#include "support/scenario.hpp"

namespace davit::test {
namespace {

std::string versioned(const std::string& name, const std::string& value, std::map<std::string, std::string> more = {}) {
  more["versioned"] = "";
  return config_map(name + kapp(more), "k: " + value);
}

std::string for_kind(const std::string& kind) {
  return "resourceMatchers: [{apiGroupKindMatcher: {apiGroup: " + std::string(kind == "Widget" ? "example.com" : "''") +
         ", kind: " + kind + "}}]";
}

void set_conditions(const Scenario& scenario, const std::string& name, const std::string& status) {
  REQUIRE(eventually([&] { return scenario.exists("widget/" + name); }));
  scenario.patch("widget/" + name + " --subresource status", "status: " + status);
}

}  // namespace

TEST_SUITE_BEGIN("kapp_annotations");

TEST_CASE_FIXTURE(Scenario, "a versioned object gets a new name with each change, and what names it follows") {
  const std::string user =
      workload("web", {.pod = "volumes: [{name: v, secret: {secretName: login}}]",
                       .container = "envFrom: [{configMapRef: {name: settings}}]"}) +
      secret("login" + kapp({{"versioned", ""}, {"versioned-keep-original", ""}})) +
      account("bearer" + kapp({{"versioned-explicit-ref.a", "{apiVersion: v1, kind: ConfigMap, name: settings}"}}));
  for (const char* colour : {"red", "green", "blue", "black"}) {
    const std::string manifests = versioned("settings", colour, {{"num-versions", "2"}}) + user;
    REQUIRE(exited(deploy(manifests)));
    CHECK(exited(diff(manifests), 0));
  }
  CHECK(names("configmaps", "-l davit/app") == "settings-ver-2 settings-ver-3 settings-ver-4");
  CHECK(names("secrets", "-l davit/app") == "login login-ver-1");
  CHECK(says(value("deployment/web", "spec.template.spec"), "settings-ver-4"));
  CHECK(says(value("deployment/web", "spec.template.spec"), "login-ver-1"));
  CHECK(says(value("serviceaccount/bearer", "metadata.annotations"), "settings-ver-4"));
  CHECK(refused(diff(versioned("settings", "x", {{"num-versions", "0"}})), {"num-versions"}));
  REQUIRE(exited(deploy(account("alone"))));
  CHECK(names("configmaps,secrets", "-l davit/app").empty());
}

TEST_CASE_FIXTURE(Scenario, "accounts and kapp-controller's kinds follow a versioned Secret") {
  const auto of_group = [](const std::string& text, const char* group) {
    return replace_all(text, "example.com", group);
  };
  const char* apps = "kappctrl.k14s.io";
  const char* packages = "packaging.carvel.dev";
  const std::string reference = "secretRef: {name: login}";
  const std::string cluster_field = "cluster: {kubeconfigSecretRef: {name: login}}";
  cluster.apply(of_group(definition("App"), apps) + of_group(definition("PackageInstall"), packages));
  const std::string manifests =
      secret("login" + kapp({{"versioned", ""}})) +
      object("v1", "ServiceAccount", "puller", "secrets: [{name: login}]\nimagePullSecrets: [{name: login}]") +
      of_group(custom("App", "a",
                      cluster_field + ", fetch: [{git: {" + reference + "}}], template: [{ytt: {valuesFrom: [{" +
                          reference + "}]}}]"),
               apps) +
      of_group(custom("PackageInstall", "p", cluster_field + ", values: [{" + reference + "}]"), packages);
  REQUIRE(exited(deploy(manifests, "--wait=false")));
  CHECK(occurrences(to_json(get("serviceaccount/puller")), R"("name":"login-ver-1")") == 2);
  CHECK(occurrences(value("app/a", "spec"), "login-ver-1") == 3);
  CHECK(occurrences(value("packageinstall/p", "spec"), "login-ver-1") == 2);
}

TEST_CASE_FIXTURE(Scenario, "the update strategies replace, or write nothing") {
  const auto with = [](const std::string& strategy, const std::string& data) {
    return config_map(strategy + kapp({{"update-strategy", strategy}}), data);
  };
  REQUIRE(exited(deploy(with("always-replace", "a: b") + with("skip", "a: b") + config_map("plain"))));
  const std::string uid = value("configmap/always-replace", "metadata.uid");
  const std::string changed = with("always-replace", "a: c") + with("skip", "a: c") + config_map("plain");
  CHECK(refused(deploy(with("always-replace", "'in valid': c")), {"nothing was changed"}));
  const Ran ran = deploy(changed);
  CHECK(says(ran.out, "! replace  ConfigMap/always-replace"));
  CHECK(says(ran.out, "= skip     ConfigMap/skip"));
  CHECK(value("configmap/always-replace", "metadata.uid") != uid);
  CHECK(value("configmap/skip", "data.a") == "b");
  CHECK(exited(diff(changed), 0));
  CHECK(says(diff(config_map("plain", "a: c"), "--apply-default-update-strategy always-replace").out,
             "! replace  ConfigMap/plain"));
  CHECK(says(diff(config_map("plain", "a: c"), "--apply-default-update-strategy skip").out,
             "= skip     ConfigMap/plain"));
  for (const char* key : {"create-strategy", "update-strategy", "delete-strategy"}) {
    CHECK(refused(diff(config_map("x" + kapp({{key, "nope"}}))), {key, "no strategy"}));
  }
  REQUIRE(exited(remove()));
  CHECK_FALSE(exists("configmap/skip"));
}

TEST_CASE_FIXTURE(
    Scenario, "exists waits for someone else's object, noop leaves one alone, and a create falls back on an update") {
  const std::string after =
      ", annotations: {kapp.k14s.io/create-strategy: fallback-on-update, kapp.k14s.io/disable-original: '', "
      "config.kubernetes.io/depends-on: /namespaces/" +
      ns + "/Secret/theirs}";
  const std::string manifests = object("v1", "Secret", "theirs" + kapp({{"exists", ""}})) +
                                config_map("after" + after) +
                                config_map("too" + replace_all(after, "on-update", "on-update-or-noop")) +
                                config_map("idle" + kapp({{"noop", ""}}));
  CHECK(refused(deploy(manifests, "--apply-timeout 1s"), {"? await    Secret/theirs", "not there after 1s"}));
  const auto running = start("deploy -a app -y", manifests);
  REQUIRE(running->prints("nobody has made it yet"));
  apply(config_map("after", "a: raced") + config_map("too", "a: raced"));
  REQUIRE(exited(deploy(secret("theirs"), "-a other")));
  CHECK(exited(running->wait()));
  CHECK(value("configmap/after", "data.a") == "b");
  CHECK(value("configmap/too", "data.a") == "b");
  CHECK(omits(value("configmap/after", "metadata.annotations"), "kapp.k14s.io/original"));
  CHECK_FALSE(exists("configmap/idle"));
  CHECK(exited(diff(manifests), 0));
  REQUIRE(exited(remove()));
  REQUIRE(exited(davit("delete -y -f -", manifests)));
  CHECK(exists("secret/theirs"));

  REQUIRE(exited(deploy(config_map("idle"))));
  REQUIRE(exited(deploy(config_map("idle" + kapp({{"noop", ""}}), "a: c"))));
  CHECK(value("configmap/idle", "data.a") == "b");
}

TEST_CASE_FIXTURE(Scenario, "nonce updates every time, and renew-duration once its time has passed") {
  const std::string renewed =
      config_map("soon" + kapp({{"renew-duration", "1s"}})) + config_map("late" + kapp({{"renew-duration", "1h"}}));
  REQUIRE(exited(deploy(config_map("always" + kapp({{"nonce", ""}})))));
  CHECK(exited(diff(config_map("always" + kapp({{"nonce", ""}}))), 3));
  CHECK(refused(diff(config_map("always" + kapp({{"nonce", "1"}}))), {"must be empty"}));
  REQUIRE(exited(deploy(renewed)));
  CHECK(eventually([&] { return contains(deploy(renewed).out, "1 to update, 1 unchanged"); }));
  CHECK(says(value("configmap/soon", "metadata.annotations"), "last-renewed-time"));
}

TEST_CASE_FIXTURE(Scenario, "delete also removes the claims that are owned for deletion, but pruning does not") {
  const auto store = [](const std::string& name) {
    return workload(name,
                    {.kind = "StatefulSet",
                     .spec = "volumeClaimTemplates: [{metadata: {name: data" + kapp({{"owned-for-deletion", ""}}) +
                             "}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"});
  };
  REQUIRE(exited(deploy(store("pruned") + store("deleted"))));
  REQUIRE(exited(deploy(store("deleted"))));
  CHECK(says(remove().out, "- delete   PersistentVolumeClaim/data-deleted-0"));
  CHECK(names("pvc") == "data-pruned-0");
}

TEST_CASE_FIXTURE(Scenario, "the wait annotations skip a wait, or settle for fewer replicas") {
  const std::string unawaited = workload("a" + kapp({{"disable-wait", ""}}), {.image = "missing"}) +
                                config_map("held, finalizers: [example.com/hold]" + kapp({{"disable-wait", ""}}));
  CHECK(exited(deploy(unawaited)));
  CHECK(exited(remove()));
  apply(object("v1", "ResourceQuota", "few", "spec: {hard: {pods: '2'}}"));
  const auto wanting = [](const char* minimum) {
    return workload("b" + kapp({{"apps-v1-deployment-wait-minimum-replicas-available", minimum}}),
                    {.spec = "replicas: 4"});
  };
  CHECK(exited(deploy(wanting("50%"), "-a b")));
  CHECK(refused(deploy(wanting("3"), "-a b --wait-timeout 2s"), {"2 of the 3 required available"}));
  CHECK(refused(deploy(wanting("half"), "-a b"), {"a number or a percentage"}));
}

TEST_CASE_FIXTURE(Scenario, "wait rules decide success and failure, and can unblock what follows") {
  cluster.apply(definition("Widget"));
  const std::string config = kapp_config(
      "waitRules: [{supportsObservedGeneration: true, " + for_kind("Widget") +
      ", conditionMatchers: [{type: Done, status: 'True', success: true, supportsObservedGeneration: true}, {type: "
      "Broken, status: 'True', failure: true}, {type: Half, status: 'True', unblockChanges: true}]}]");
  const std::string follower = config_map("after" + kapp({{"change-rule", "upsert after upserting widgets"}}));
  const auto running =
      start("deploy -a app -y", config + custom("Widget", "w" + kapp({{"change-group", "widgets"}})) + follower);
  set_conditions(*this, "w", "{conditions: [{type: Done, status: 'True', observedGeneration: 1}]}");
  REQUIRE(running->prints("has not seen this version"));
  CHECK_FALSE(exists("configmap/after"));
  set_conditions(*this, "w",
                 "{observedGeneration: 1, conditions: [{type: Half, status: 'True'}, {type: Done, status: 'True', "
                 "observedGeneration: 0}]}");
  CHECK(running->prints("created  ConfigMap/after"));
  CHECK(running->running());
  set_conditions(*this, "w", "{conditions: [{type: Done, status: 'True', observedGeneration: 1}]}");
  CHECK(exited(running->wait()));
  set_conditions(*this, "w",
                 "{conditions: [{type: Done, status: 'True', observedGeneration: 1}, {type: Broken, status: 'True', "
                 "message: out of stock}]}");
  CHECK(refused(deploy(config + custom("Widget", "w")), {"out of stock"}));
}

TEST_CASE_FIXTURE(Scenario, "rebase rules keep live values, by every form of path") {
  cluster.apply(definition("Widget"));
  const std::string config = kapp_config(
      "rebaseRules:\n- {type: copy, sources: [existing, new], paths: [[spec, size], [spec, items, {allIndexes: true}, "
      "token], [spec, map, {regex: '^x\\d$'}]], " +
      for_kind("Widget") + "}\n- {type: copy, sources: [new, existing], path: [spec, left], " + for_kind("Widget") +
      "}\n- {TYPE: remove, Path: [spec, list, {index: 0}], " + for_kind("Widget") + "}");
  const auto widget = [](const std::string& value, const std::string& more) {
    return custom(
        "Widget", "w",
        replace_all("size: V, items: [{token: V, own: V}], map: {x1: V, z: V}, list: [first, V]", "V", value) + more);
  };
  REQUIRE(exited(deploy(config + widget("a", ", left: kept"))));
  patch("widget/w", "spec: {size: theirs}");
  REQUIRE(exited(deploy(config + widget("b", ""))));
  CHECK(at(get("widget/w"), "spec") ==
        yaml("{size: theirs, items: [{token: a, own: b}], map: {x1: a, z: b}, list: [b], left: kept}"));
  CHECK(exited(diff(config + widget("b", "")), 0));
}

TEST_CASE_FIXTURE(Scenario, "secretgen's data stays in a placeholder pull Secret, unless that is turned off") {
  const auto placeholder = [](const std::string& more) {
    return object("v1", "Secret", "pull, annotations: {secretgen.carvel.dev/image-pull-secret: ''" + more + "}",
                  "type: kubernetes.io/dockerconfigjson\ndata: {.dockerconfigjson: e30K}");
  };
  REQUIRE(exited(deploy(placeholder(""))));
  patch("secret/pull", "data: {.dockerconfigjson: eyJhdXRocyI6e319}");
  CHECK(exited(diff(placeholder("")), 0));
  CHECK(says(diff(placeholder(", kapp.k14s.io/disable-default-secretgen-rebase-rules: ''")).out, "dockerconfigjson"));
}

TEST_CASE_FIXTURE(Scenario, "mask and exclusion rules shape the diff, also from a Config in a ConfigMap") {
  const std::string rules = kapp_config(
      "diffMaskRules: [{path: [data], resourceMatchers: [{kindNamespaceNameMatcher: {kind: ConfigMap, namespace: " +
      ns +
      ", name: private}}]}]\n"
      "diffAgainstExistingFieldExclusionRules: [{path: [data, ignored], " +
      for_kind("ConfigMap") + "}]\ndiffAgainstLastAppliedFieldExclusionRules: [{path: [data, drifts], " +
      for_kind("ConfigMap") + "}]");
  const std::string config = config_map("config, labels: {kapp.k14s.io/config: ''}", "config.yml: " + to_json(rules));
  const Ran created =
      deploy(config + config_map("private", "k: swordfish") + config_map("a", "ignored: a, drifts: a"), "-c");
  CHECK(omits(created, "swordfish"));
  CHECK(exists("configmap/config"));
  const std::string same = config + config_map("private", "k: swordfish");
  CHECK(says(diff(config + config_map("private", "k: tuna")).out, "data.k: (hidden) -> (hidden, changed)"));
  CHECK(exited(diff(same + config_map("a", "ignored: b, drifts: a")), 0));
  patch("configmap/a", "data: {drifts: theirs}");
  CHECK(exited(diff(same + config_map("a", "ignored: a, drifts: a")), 0));
  CHECK(exited(diff(same + config_map("a", "ignored: a, drifts: b")), 3));
}

TEST_CASE_FIXTURE(Scenario, "label and template rules reach into custom resources") {
  cluster.apply(definition("Widget"));
  const std::string config = kapp_config(
      "additionalLabels: {Team: red}\nownershipLabelRules: [{path: [spec, podLabels], " + for_kind("Widget") +
      "}]\nlabelScopingRules: [{path: [spec, selector], " + for_kind("Widget") + "}]\ntemplateRules: [{" +
      for_kind("ConfigMap") + ", affectedResources: {objectReferences: [{path: [spec, from], nameKey: map, " +
      for_kind("Widget") + "}]}}]");
  const std::string manifests = config + versioned("settings", "a") +
                                custom("Widget", "w", "from: {map: settings}, selector: {a: b}") + workload("web") +
                                workload("bare" + kapp({{"disable-default-ownership-label-rules", ""}}));
  CHECK(says(deploy(manifests).err, "labelScopingRules have no effect"));
  CHECK(exited(diff(manifests), 0));
  const Json spec = at(get("widget/w"), "spec");
  CHECK(text_at(spec, "from.map") == "settings-ver-1");
  CHECK(at(spec, "podLabels").size() == 2);
  CHECK(at(spec, "selector") == yaml("{a: b}"));
  CHECK(names("deployments", "-l Team=red") == "bare web");
  CHECK(names("pods", "-l Team=red").starts_with("web-"));
}

TEST_CASE_FIXTURE(Scenario, "the Config's order holds on deploy, and on delete without any file") {
  const std::string config = kapp_config(
      "changeGroupBindings: [{name: 'last/{kind}', " + for_kind("ServiceAccount") +
      "}]\nchangeRuleBindings:\n- {rules: [upsert before upserting last/ServiceAccount, delete before deleting "
      "last/ServiceAccount], " +
      for_kind("ConfigMap") + "}\n- {rules: [upsert after upserting last/ServiceAccount], ignoreIfCyclical: true, " +
      for_kind("ConfigMap") + "}");
  // The pod would otherwise follow its account.
  const std::string early = workload("early" + kapp({{"change-rule", "upsert before upserting last/ServiceAccount"},
                                                     {"disable-default-change-group-and-rules", ""}}),
                                     {.spec = "replicas: 0", .pod = "serviceAccountName: robot"});
  REQUIRE(exited(deploy(config + account("robot") + config_map("a") + early)));
  CHECK(says(davit("graph -a app --delete --why ServiceAccount/robot").out,
             "ConfigMap/a is gone  delete before deleting"));
  REQUIRE(exited(remove("--apply-concurrency 1")));
  const Audit audit = cluster.audit();
  CHECK(audit.in_order("davit patch configmaps " + in("a"), "davit patch serviceaccounts " + in("robot")));
  CHECK(audit.in_order("davit patch deployments " + in("early"), "davit patch serviceaccounts " + in("robot")));
  CHECK(audit.in_order("davit delete configmaps " + in("a"), "davit delete serviceaccounts " + in("robot")));
}

TEST_CASE_FIXTURE(Scenario, "a Config that davit cannot follow is refused by name, before any write") {
  const auto with = [&](const std::string& rules) { return deploy(kapp_config(rules) + config_map("a")); };
  CHECK(refused(with("rebaseRules: [{ytt: {overlayContractV1: {overlay.yml: x}}}]"),
                {"(stdin):2", "rebaseRules[0]", "ytt", "type: copy", "nothing was changed"}));
  CHECK(refused(with("waitRules: [{ytt: {funcContractV1: {resource.star: x}}}]"),
                {"waitRules[0]", "Starlark", "conditionMatchers"}));
  CHECK(refused(with("minimumRequiredVersion: 9.0.0"), {"asks for kapp 9.0.0"}));
  CHECK(refused(with("preflightRules: [{name: Nope}]"), {"no preflight check"}));
  CHECK(refused(with("diffMaskRules: [{path: [{regex: a}]}, {path: [a], resourceMatchers: [{nopeMatcher: {}}]}]"),
                {"diffMaskRules[0]", "no matcher nopematcher"}));
  CHECK(exited(with("minimumRequiredVersion: 0.23.0\npreflightRules: [{name: CRDUpgradeSafety}]\nunknownKey: 1")));
}

TEST_SUITE_END();

}  // namespace davit::test
