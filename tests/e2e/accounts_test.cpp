// Accounts in use, links to cloud IAM, and the service-account commands.
#include "source/files.hpp"
#include "support/documents.hpp"

namespace davit::test {
namespace {

const std::string role_arn = "eks.amazonaws.com/role-arn";

struct Accounts : Scenario {
  [[nodiscard]] std::string annotation(const std::string& name, const std::string& key) const {
    return text_of(member(at(get("serviceaccount/" + name), "metadata.annotations"), key));
  }

  // kapp-controller's kind, which davit knows. Nothing controls it here.
  void install_apps() const {
    cluster.apply(
        replace_all(replace_all(definition("App"), "example.com", "kappctrl.k14s.io"), "name: v1", "name: v1alpha1"));
  }
  static std::string app(const std::string& name) {
    return object("kappctrl.k14s.io/v1alpha1", "App", name, "spec: {serviceAccountName: installer}");
  }

  std::string uploads = source::read_file("examples/iam/uploads.yaml");
};

TEST_SUITE_BEGIN("accounts");

TEST_CASE_FIXTURE(Accounts, "an account or its RBAC is not deleted while a resource outside the plan acts as it") {
  install_apps();
  const std::string cluster_role = role("ClusterRole", ns, "{apiGroups: [''], resources: [pods], verbs: [get]}");
  REQUIRE(exited(deploy(identity(ns, "installer") + cluster_role + account("unused"))));
  apply(app("theirs") + binding("RoleBinding", "theirs", "ClusterRole/" + ns, subject(ns, "installer")));
  cluster.audit();
  CHECK(fails_with(remove("-o json"), "account-in-use App/theirs",
                   {"acts as ServiceAccount/installer", "--dangerous-delete-foreign"}));
  CHECK(fails_with(deploy(account("installer") + cluster_role, "-o json"), "account-in-use App/theirs",
                   {"without Role/installer, RoleBinding/installer"}));
  CHECK(fails_with(deploy(identity(ns, "installer"), "-o json"), "account-in-use App/theirs",
                   {"without ClusterRole/" + ns}));
  CHECK(fails_with(davit("delete -y -f - -o json", account("installer")), "account-in-use App/theirs"));
  CHECK(cluster.audit().writes().empty());
  CHECK(exited(deploy(identity(ns, "installer") + cluster_role)));
  CHECK(exited(remove("--dangerous-delete-foreign")));
  CHECK_FALSE(exists("serviceaccount/installer"));
}

TEST_CASE_FIXTURE(Accounts, "a run that has ended no longer holds its account") {
  cluster.apply(replace_all(definition("TaskRun"), "example.com", "tekton.dev"));
  REQUIRE(exited(deploy(account("runner"))));
  apply(object("tekton.dev/v1", "TaskRun", "build", "spec: {serviceAccountName: runner}"));
  CHECK(fails_with(remove("-o json"), "account-in-use TaskRun/build"));
  patch("taskrun/build --subresource status", "status: {completionTime: '2024-01-01T00:00:00Z'}");
  CHECK(exited(remove()));
}

TEST_CASE_FIXTURE(Accounts, "the account of a released resource is released with it") {
  install_apps();
  apply(app("older"));
  REQUIRE(exited(deploy(identity(ns, "installer") + app("older") + account("unused"), "--wait=false")));
  const Ran ran = remove();
  CHECK(says(ran.out, "which stays, acts through it"));
  CHECK(says(ran.out, "1 deleted, 4 released"));
}

TEST_CASE_FIXTURE(Accounts, "others' running pods give a warning, and the app's own do not") {
  REQUIRE(exited(deploy(account("shared") + workload("own", {.pod = "serviceAccountName: shared"}))));
  apply(workload("theirs", {.kind = "Pod", .pod = "serviceAccountName: shared"}));
  const Ran ran = remove("-o json");
  CHECK(exited(ran));
  CHECK(finds(ran, "warning account-in-use ServiceAccount/shared", {": Pod/theirs\n"}));
}

TEST_CASE_FIXTURE(Accounts, "a known kind is awaited by its own conditions, a failed delete included") {
  install_apps();
  const auto report = [&](const std::string& type) {
    patch("app/ours --subresource status",
          "status: {observedGeneration: 1, usefulErrorMessage: no such image, conditions: [{type: " + type +
              ", status: 'True'}]}");
  };
  const std::string manifests = identity(ns, "installer") + app("ours");
  CHECK(refused(deploy(manifests, "--wait-timeout 1s"), {"no status from its controller yet"}));
  report("ReconcileFailed");
  CHECK(refused(deploy(manifests), {"App/ours: no such image"}));
  report("ReconcileSucceeded");
  CHECK(exited(deploy(manifests)));
  patch("app/ours", "metadata: {finalizers: [finalizers.kapp-ctrl.k14s.io/delete]}");
  report("DeleteFailed");
  CHECK(refused(remove(), {"its controller cannot clean up", "no such image"}));
  CHECK(exists("rolebinding/installer"));
}

TEST_CASE_FIXTURE(Accounts, "naming an account that is nowhere gives a warning") {
  apply(account("present"));
  const Ran ran = diff(workload("one", {.pod = "serviceAccountName: absent"}) +
                           workload("two", {.pod = "serviceAccountName: present"}) + workload("three"),
                       "-o json");
  CHECK(finds(ran, "warning missing-reference Deployment/one", {"ServiceAccount/absent", "in neither"}));
  CHECK(json_of(ran).at("warnings").size() == 1);
}

TEST_CASE_FIXTURE(Accounts,
                  "the iam example's link is remembered until it is removed, and a change names what to restart") {
  const Ran first = deploy(uploads, "--sa-annotation uploads:" + role_arn + "=arn:aws:iam::1:role/a,b=c");
  CHECK(omits(ended(first).err, "restart"));
  CHECK(exited(diff(uploads), 0));
  REQUIRE(exited(deploy(uploads + config_map("more"))));
  CHECK(annotation("uploads", role_arn) == "arn:aws:iam::1:role/a,b=c");

  CHECK(finds(deploy(uploads, "-o json --sa-annotation " + in("uploads") + ":" + role_arn + "=other"),
              "warning iam-link ServiceAccount/uploads", {"Deployment/uploader"}));
  CHECK(finds(deploy(uploads, "-o json --sa-annotation uploads:" + role_arn + "-"),
              "warning iam-link ServiceAccount/uploads", {"Deployment/uploader"}));
  CHECK(annotation("uploads", role_arn).empty());
  CHECK(exited(diff(uploads), 0));
}

TEST_CASE_FIXTURE(Accounts, "an account that leaves the manifests is pruned although its annotation is remembered") {
  REQUIRE(exited(deploy(account("one"), "--sa-annotation one:key=value")));
  CHECK(action_of(deploy(config_map("other"), "-o json"), "ServiceAccount/one") == "delete");
  REQUIRE(exited(deploy(account("one"))));
  CHECK(annotation("one", "key") == "value");
}

TEST_CASE_FIXTURE(Accounts, "an account outside the set is adopted for the annotation alone") {
  const std::string flag = "--sa-annotation made:" + role_arn;
  CHECK(refused(deploy(config_map("one"), flag + "=a"),
                {"ServiceAccount/made", "in neither the manifests nor the cluster"}));
  apply(account("made") + "automountServiceAccountToken: false\n" +
        workload("theirs", {.pod = "serviceAccountName: made"}));
  kubectl("rollout status deployment/theirs");
  const Ran ran = deploy(config_map("one"), flag + "=a");
  CHECK(says(ran.out, "= adopt    ServiceAccount/made"));
  CHECK(says(ran.err, "only after a restart: Deployment/theirs"));
  CHECK(exited(diff(config_map("one")), 0));

  REQUIRE(exited(deploy(config_map("one"), flag + "-")));
  CHECK_FALSE(has(get("serviceaccount/made"), "metadata.annotations"));
  REQUIRE(exited(deploy(config_map("one"), flag + "=b")));
  REQUIRE(exited(remove()));
  CHECK(annotation("made", role_arn) == "b");
  CHECK(at(get("serviceaccount/made"), "automountServiceAccountToken") == false);
}

TEST_CASE_FIXTURE(Accounts, "annotations that others added survive deploys, adoption and release") {
  kubectl("create serviceaccount uploads");
  kubectl("annotate serviceaccount/uploads " + role_arn + "=theirs");
  CHECK(says(deploy(uploads + account("own")).out, "keeps " + role_arn));
  kubectl("annotate serviceaccount/own " + role_arn + "=later");
  REQUIRE(exited(deploy(uploads + account("own, labels: {changed: 'yes'}"))));
  CHECK(annotation("own", role_arn) == "later");
  REQUIRE(exited(remove()));
  CHECK(annotation("uploads", role_arn) == "theirs");
}

TEST_CASE_FIXTURE(Accounts, "service-account lists, exports and issues tokens") {
  REQUIRE(exited(deploy(
      source::read_file("examples/account/builder.yaml") + workload("build", {.pod = "serviceAccountName: builder"}),
      "--sa-annotation builder:" + role_arn + "=the-arn")));
  CHECK(says(join(words(davit("service-account list").out), " "),
             "builder the-arn builder-token ClusterRole/view in " + ns + " Deployment/build\n"));

  const std::string exported = davit("service-account export builder").out;
  CHECK(yaml(exported) == yaml(account(in("builder") + ", annotations: {" + role_arn + ": the-arn}") +
                               "automountServiceAccountToken: false\nimagePullSecrets: [{name: registry}]\nsecrets: "
                               "[{name: builder-token}]"));

  const std::string review = object("authentication.k8s.io/v1", "TokenReview", "r",
                                    "spec: {token: " + davit("sa token builder --duration 10m").out + "}");
  CHECK(says(kubectl("create -o json -f -", replace_all(review, "metadata: {name: r}", "")),
             "system:serviceaccount:" + ns + ":builder"));
  CHECK(refused(davit("sa token builder --duration 1m"), {"10m"}));
  CHECK(refused(davit("sa export nobody"), {"not found"}));
}

}  // namespace
}  // namespace davit::test
