// Each cause that the doctor knows, on objects that davit never deployed. All its advice is followed.
#include "support/doctor.hpp"

#include "support/documents.hpp"

namespace davit::test {
namespace {

std::string dead_service(const std::string& ns) { return "{service: {namespace: " + ns + ", name: backend}}"; }

}  // namespace

TEST_SUITE_BEGIN("doctor");

TEST_CASE_FIXTURE(DoctorScenario, "the doctor only reads, is silent about health, and says what it may not see") {
  apply(identity(ns, "installer") + bundle() + workload("web"));
  await_ready("bundle/site");
  cluster.audit();
  for (const Ran& ran : {davit("doctor"), cluster.davit("doctor -A"), davit("doctor deploy/web")}) {
    CHECK(exited(ran));
    CHECK(ran.all().empty());
  }
  CHECK(cluster.audit().writes().empty());
  const Ran limited =
      davit("doctor" + user_with("{apiGroups: ['', example.com], resources: [configmaps, bundles], verbs: [list]}"));
  CHECK(exited(limited));
  CHECK(limited.out.empty());
  CHECK(says(limited.err, "you may not read them in " + ns + ": controllerrevisions"));
  CHECK(refused(davit("doctor --as nobody"), {"you may not read"}));
  CHECK(refused(davit("doctor bundle/site --as nobody --fix -y"), {"cannot read Bundle/site"}));
  CHECK(refused(davit("doctor bundle/other"), {"there is no Bundle/other"}));
  CHECK(refused(davit("doctor bundel/site"), {"serves no kind"}));
  CHECK(refused(davit("doctor bundle/site -y --dangerous-remove-finalizers"), {"is not stuck"}));
  CHECK(refused(cluster.davit("doctor -A -y --dangerous-remove-finalizers"), {"only on one object"}));
}

TEST_CASE_FIXTURE(DoctorScenario, "an account, a binding or a role that is gone is named at once") {
  const std::map<std::string, std::pair<std::string, std::string>> cases = {
      {"serviceaccount", {"account-gone", "it cleans up as ServiceAccount/installer, which is gone"}},
      {"rolebinding", {"binding-gone", "which has no binding"}},
      {"role", {"role-gone", "RoleBinding/installer refers to Role/installer, which is gone"}}};
  for (const auto& [kind, expected] : cases) {
    apply(identity(ns, "installer") + bundle());
    strand(kind + "/installer");
    CHECK(findings_of(davit("doctor -o json")) == FindingLabels{"error " + expected.first + " Bundle/site"});
    const Ran ran = davit("doctor");
    CHECK(exited(ran, 3));
    CHECK(says(ran.out, expected.second));
    CHECK(says(ran.out, "its controller says DeleteFailed: "));
    cure(finding(expected.first), "bundle/site");
    CHECK_FALSE(exists("configmap/site-content"));
    CHECK(omits(names("roles,rolebindings"), "clean-up"));
  }
}

TEST_CASE_FIXTURE(DoctorScenario, "a live resource without its account or bindings is trouble to come") {
  apply(identity(ns, "installer") + bundle());
  await_ready("bundle/site");
  kubectl("delete rolebinding/installer");
  CHECK(text_at(finding("binding-gone", "namespace/" + ns), "severity") == "warning");
  kubectl("delete serviceaccount/installer");
  REQUIRE(exited(follow(finding("account-gone").at("advice").at(0))));
  CHECK(omits(text_at(finding("binding-gone"), "hint"), "kubectl"));
  apply(identity(ns, "installer"));
  CHECK(exited(davit("doctor")));
  kubectl("delete --timeout 60s bundle/site");
}

TEST_CASE_FIXTURE(DoctorScenario,
                  "in a Terminating Namespace, a binding elsewhere serves a controller that impersonates") {
  apply(identity(ns, "installer") + bundle(", impersonates: true"));
  strand("rolebinding/installer");
  strand_namespace();
  const Json found = finding("account-gone", "namespace/" + ns);
  CHECK(says(chain_of(found),
             "\n  waits for Bundle/site, held by example.com/clean-up\n    it cleans up as ServiceAccount/installer, "
             "which is gone\n"));
  CHECK(omits(text_at(found, "hint"), "create serviceaccount"));
  CHECK(says(text_at(found, "hint"), "This grants delete on configmaps in every namespace."));
  cluster.kubectl("create clusterrolebinding " + ns + " --clusterrole=view --user=" + ns);
  CHECK(eventually([&] {
    return contains(davit("doctor --stuck-after 1s namespace/" + ns + " --as " + ns).out, "example.com/clean-up in 1");
  }));
  CHECK(refused(cluster.try_kubectl("create serviceaccount installer -n " + ns), {"is being terminated"}));
  const std::string file = folder.write("identity.yaml", identity(ns, "installer"));
  CHECK(says(davit("doctor namespace/" + ns + " --fix -f " + file).out, "--fix --beyond-namespace -f " + file));
  // Whoever has only the name of an app that was there sees the same.
  CHECK(says(remove().err, "waits for Bundle/site, held by"));
  CHECK(refused(deploy(config_map("again")), {"is being deleted", "which is gone", "davit doctor namespace/" + ns}));
  cure(found, "bundle/site");
  CHECK(omits(names("clusterroles,clusterrolebindings"), "clean-up"));
}

TEST_CASE_FIXTURE(DoctorScenario, "no binding is advised for a controller that looks for the account") {
  apply(identity(ns, "installer") + bundle());
  strand("serviceaccount/installer rolebinding/installer");
  strand_namespace();
  const Json found = finding("account-gone", "namespace/" + ns);
  CHECK(omits(text_at(found, "hint"), "binding"));
  const Ran ran = follow(found.at("advice").at(0));
  CHECK(says(ran.out, "Nothing remains."));
  CHECK(omits(ran, "The last resort"));
}

TEST_CASE_FIXTURE(DoctorScenario, "a controller that does not run is a likelihood, with the Events of the resource") {
  cluster.apply(definition("Volume"));
  apply(account("operator") +
        role("Role", "operator", "{apiGroups: [example.com], resources: [volumes], verbs: [patch]}") +
        binding("RoleBinding", "operator", "Role/operator", subject(ns, "operator")) +
        workload("operator", {.spec = "replicas: 0", .pod = "serviceAccountName: operator"}) +
        custom("Volume", "data, finalizers: [example.com/detach]"));
  apply(object("v1", "Event", "data.1",
               "type: Warning\nreason: Detach\nmessage: \"no \\e[31m answer\"\ninvolvedObject: {namespace: " + ns +
                   ", uid: " + value("volume/data", "metadata.uid") + "}"));
  kubectl("delete --wait=false volume/data");
  const Json found = finding("no-controller");
  CHECK(found.at("causes").at(0).at("certain") == false);
  CHECK(says(chain_of(found), "unless it runs outside the cluster\n    Deployment/operator in " + ns +
                                  " is scaled to 0\n  event Detach: no "));
  CHECK(omits(davit("doctor"), "\x1b", 3));
  REQUIRE(exited(follow(found.at("advice").at(0))));
  CHECK(eventually([&] { return davit("doctor").code == 0; }));
  CHECK(findings_of(ended(davit("doctor volume/data -o json"))) == FindingLabels{"note stuck Volume/data"});

  // Nothing really runs in that pod, so only the last resort is left.
  const Json unknown = finding("stuck", "--stuck-after 1s");
  CHECK(says(chain_of(unknown), "its controller may be Deployment/operator"));
  const Json last_resort = unknown.at("advice").at(0);
  CHECK(says(follow(last_resort).out, "It does not tell what that is"));
  CHECK_FALSE(exists("volume/data"));
}

TEST_CASE_FIXTURE(DoctorScenario, "a pod holds a claim, which blocks the foreground delete of its owner") {
  apply(config_map("owner"));
  const std::string owned =
      ", ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, blockOwnerDeletion: true, uid: " +
      value("configmap/owner", "metadata.uid") + "}]";
  apply(object("v1", "PersistentVolumeClaim", "data" + owned,
               "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}") +
        workload("reader", {.kind = "Pod",
                            .pod = "nodeName: stand-in, terminationGracePeriodSeconds: 0, volumes: [{name: data, "
                                   "persistentVolumeClaim: {claimName: data}}]"}));
  await_ready("pod/reader");
  kubectl("delete --wait=false --cascade=foreground configmap/owner");
  const Json found = finding("claim-in-use");
  CHECK(text_at(found, "name") == "owner");
  CHECK(text_at(found.at("causes").at(0), "code") == "blocking-dependents");
  CHECK(says(chain_of(found),
             "after 1 dependent\n    waits for PersistentVolumeClaim/data, held by kubernetes.io/pvc-protection"));
  CHECK(refused(davit("doctor pvc/data -y --dangerous-remove-finalizers"), {"Kubernetes' own are never removed"}));
  cure(found, "configmap/owner");
}

TEST_CASE_FIXTURE(DoctorScenario, "a fail-closed webhook without a backend keeps a finalizer on") {
  apply(identity(ns, "installer") + bundle());
  await_ready("bundle/site");
  cluster.apply(object(
      "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", ns,
      "webhooks: [{name: check.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: " +
          dead_service(ns) + ", namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: " + ns +
          "}}, rules: [{apiGroups: [example.com], apiVersions: ['*'], resources: [bundles], operations: [UPDATE]}]}]"));
  REQUIRE(eventually([&] { return cluster.try_kubectl("label bundle/site a=b --dry-run=server -n " + ns).code != 0; }));
  kubectl("delete --wait=false bundle/site");
  CHECK(says(chain_of(finding("no-backend")),
             "fails closed, and has no backend\n    Service/backend in " + ns + " is gone"));
  apply(service("backend"));
  const Json found = finding("no-backend");
  CHECK(says(chain_of(found), "has no ready pod"));
  cure(found, "bundle/site");
  CHECK(says(to_json(get("validatingwebhookconfiguration/" + ns)), R"("failurePolicy":"Fail")"));
}

TEST_CASE_FIXTURE(DoctorScenario, "a conversion webhook and an APIService without backends hold a Namespace") {
  cluster.apply(versioned_definition("Relic", {{"v2", "x-kubernetes-preserve-unknown-fields: true"},
                                               {"v1", "x-kubernetes-preserve-unknown-fields: true"}}));
  apply(custom("Relic", "old"));
  patch("crd/relics.example.com",
        "spec: {conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: " +
            dead_service("default") + "}}}");
  REQUIRE(eventually([&] { return cluster.try_kubectl("get relics.v2.example.com -n " + ns).code != 0; }));
  cluster.apply(object("apiregistration.k8s.io/v1", "APIService", "v1.dead.example.com",
                       "spec: {group: dead.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, "
                       "service: {namespace: default, name: api}}"));
  REQUIRE(eventually([&] { return contains(to_json(get("apiservice/v1.dead.example.com")), "ServiceNotFound"); }));
  kubectl("delete --wait=false namespace/" + ns);
  const Json found = finding("no-backend");
  CHECK(says(chain_of(found), "the conversion webhook of CustomResourceDefinition/relics.example.com has no backend"));
  CHECK(says(chain_of(found), "APIService/v1.dead.example.com has no backend\n    Service/api in default is gone"));
  for (const Json& advice : found.at("advice")) CHECK(exited(follow(advice)));
  CHECK(goes("namespace/" + ns));
}

TEST_SUITE_END();

}  // namespace davit::test
