// What is left behind instead of deleted, and what stops a delete.
#include "unit/plan/hand_made.hpp"

namespace davit::test {
namespace {

using plan::Code;

TEST_CASE_FIXTURE(HandMade, "system Namespaces, and objects that ask for it, are left behind") {
  deployed(name_space("kube-system") + config_map("a, annotations: {helm.sh/resource-policy: keep}") +
           config_map("b, annotations: {kapp.k14s.io/delete-strategy: orphan}") + config_map("c"));
  const Planned plan = plan_for_delete();
  for (const char* name : {"Namespace/kube-system", "ConfigMap/a", "ConfigMap/b"})
    CHECK(plan.action(name) == "release");
  CHECK(plan.action("ConfigMap/c") == "delete");
}

TEST_CASE_FIXTURE(HandMade, "a Namespace or CRD stays with anything in it that stays") {
  const std::string kept = ", annotations: {helm.sh/resource-policy: keep}";
  deployed(name_space("a") + name_space("b") + config_map("a/x" + kept) + config_map("b/z") + definition("Widget") +
           custom("Widget", "w" + kept));
  const Planned plan = plan_for_delete();
  CHECK(plan.action("Namespace/a") == "release");
  CHECK(plan.action("CustomResourceDefinition/widgets.example.com") == "release");
  CHECK(plan.action("Namespace/b") == "delete");
}

TEST_CASE_FIXTURE(HandMade, "a deploy never prunes the Namespace of its record") {
  deployed(name_space("ns") + config_map("elsewhere/a"));
  CHECK(plan_for(config_map("elsewhere/a")).action("Namespace/ns") == "release");
}

TEST_CASE_FIXTURE(HandMade, "the identity of the caller, or of a resource that stays, stays") {
  deployed(identity("ns", "caller") + identity("ns", "robot") + identity("ns", "idle") +
           custom("Widget", "w, annotations: {helm.sh/resource-policy: keep}", "serviceAccountName: robot"));
  cluster.caller = rbac::principal_of(id("ServiceAccount/caller"));
  const Planned plan = plan_for_delete();
  for (const std::string kind : {"ServiceAccount", "Role", "RoleBinding"}) {
    CHECK(plan.action(kind + "/caller") == "release");
    CHECK(plan.action(kind + "/robot") == "release");
    CHECK(plan.action(kind + "/idle") == "delete");
  }
}

TEST_CASE_FIXTURE(HandMade, "of what a workload still names, a claim stays and the rest goes with a warning") {
  const std::string web =
      workload("web", {.pod = "volumes: [{persistentVolumeClaim: {claimName: x}}, {configMap: {name: x}}]"});
  deployed(web + object("v1", "PersistentVolumeClaim", "x") + config_map("x"));
  const Planned plan = plan_for(web);
  CHECK(plan.action("PersistentVolumeClaim/x") == "release");
  CHECK(plan.action("ConfigMap/x") == "delete");
  CHECK(plan.warns_of(Code::missing_reference));
}

TEST_CASE_FIXTURE(HandMade, "others' objects stop the delete of a CRD, and get a Namespace a second look") {
  deployed(name_space("a") + definition("Widget"));
  SUBCASE("CRD") {
    cluster.contents[id("CustomResourceDefinition/widgets.example.com")].objects =
        objects(custom("Widget", "b/theirs"));
    CHECK(plan_for_delete().fails_with(Code::foreign_objects));
  }
  SUBCASE("Namespace") {
    cluster.contents[id("Namespace/a")].objects = objects(config_map("a/theirs"));
    CHECK(plan_for_delete().warns_of(Code::foreign_objects));
    CHECK(plan_for_delete().is_sound());
  }
  SUBCASE("contents that cannot be listed") {
    cluster.contents[id("Namespace/a")].unseen = {"secrets"};
    CHECK(plan_for_delete().action("Namespace/a") == "release");
  }
  SUBCASE("contents whose API is down") {
    cluster.contents[id("Namespace/a")];
    cluster.discovery.add_unavailable("down.example.com");
    CHECK(plan_for_delete().action("Namespace/a") == "release");
  }
  SUBCASE("contents whose owner is never held against a Namespace") {
    cluster.discovery = kinds::with_assumed_kinds(
        cluster.discovery, objects(object("coordination.k8s.io/v1", "Lease", "a/l") + account("a/default")));
    const auto is_foreign = [&](const std::string& owner) {
      cluster.contents[id("Namespace/a")].objects = objects(config_map("a/theirs, ownerReferences: [{" + owner + "}]"));
      return plan_for_delete().warns_of(Code::foreign_objects);
    };
    CHECK(is_foreign("apiVersion: coordination.k8s.io/v1, kind: Lease, name: l"));
    CHECK(is_foreign("apiVersion: v1, kind: ServiceAccount, name: default"));
    CHECK_FALSE(is_foreign("apiVersion: v1, kind: ServiceAccount, name: gone"));
  }
}

TEST_CASE_FIXTURE(HandMade, "an account that another's resource acts as goes only by force") {
  deployed(identity("ns", "robot"));
  cluster.related_objects =
      objects(object("kappctrl.k14s.io/v1alpha1", "App", "ns/theirs", "spec: {serviceAccountName: robot}"));
  CHECK(plan_for_delete().fails_with(Code::account_in_use));
  options.delete_foreign = true;
  CHECK(plan_for_delete().warns_of(Code::account_in_use));
  CHECK(plan_for_delete().is_sound());
}

TEST_CASE_FIXTURE(HandMade, "Argo CD's marks tell pruning from deleting the app") {
  const std::string marked = ", annotations: {argocd.argoproj.io/sync-options: ";
  deployed(config_map("no-prune" + marked + "Prune=false}") +
           config_map("no-delete" + marked + "'Validate=false, Delete=false'}"));
  CHECK(plan_for(account("other")).action("ConfigMap/no-prune") == "release");
  CHECK(plan_for(account("other")).action("ConfigMap/no-delete") == "delete");
  CHECK(plan_for_delete().action("ConfigMap/no-prune") == "delete");
  CHECK(plan_for_delete().action("ConfigMap/no-delete") == "release");
}

TEST_CASE_FIXTURE(HandMade, "what asks for a confirmation is deleted only once it has one of its own") {
  const std::string marked = ", annotations: {argocd.argoproj.io/sync-options: ";
  deployed(config_map("pruned" + marked + "Prune=confirm}") + config_map("deleted" + marked + "Delete=confirm}"));
  CHECK(plan_for(account("other")).action("ConfigMap/pruned") == "release");
  CHECK(plan_for(account("other")).warns_of(Code::unconfirmed));
  CHECK(plan_for(account("other")).action("ConfigMap/deleted") == "delete");
  CHECK(plan_for_delete().action("ConfigMap/deleted") == "release");
  edit("ConfigMap/deleted", "metadata: {annotations: {argocd.argoproj.io/deletion-approved: 'true'}}");
  CHECK(plan_for_delete().action("ConfigMap/deleted") == "delete");
  CHECK_FALSE(plan_for_delete().warns_of(Code::unconfirmed));
}

TEST_CASE_FIXTURE(HandMade, "a sync option on deleting that davit does not follow is named") {
  const auto is_named = [&](const std::string& option) {
    return plan_for(config_map("a, annotations: {argocd.argoproj.io/sync-options: " + option + "}"))
        .warns_of(Code::no_effect);
  };
  CHECK(is_named("PrunePropagationPolicy=orphan"));
  CHECK(is_named("Prune=flase"));
  CHECK_FALSE(is_named("PruneLast=true"));
  CHECK_FALSE(is_named("ServerSideApply=true"));
}

}  // namespace
}  // namespace davit::test
