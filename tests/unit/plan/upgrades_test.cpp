#include "support/upgrades.hpp"

#include <fmt/core.h>

#include "health/stuck_pods.hpp"
#include "kinds/stateful_sets.hpp"
#include "plan/upgrades/stored_copy.hpp"
#include "schema/pruning.hpp"
#include "unit/plan/hand_made.hpp"

namespace davit::test {
namespace {

// Each word is a pod, from the ordinal 0 on: its revision, and then + for ready, ! for failing, ? for starting and x
// for terminating. A dash is a pod that is not there. The set rolls out the revision b.
std::string stuck_among(const std::string& line, const std::string& spec = "") {
  const Words all = words(line);
  const Object set(
      yaml(fmt::format("{{apiVersion: apps/v1, kind: StatefulSet, metadata: {{name: db, uid: u, generation: 2}}, "
                       "status: {{observedGeneration: 2, updateRevision: b}}, spec: {{replicas: {}, {}}}}}",
                       all.size(), spec)));
  Objects pods;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const char state = all[i].back();
    if (state == '-') continue;
    pods.emplace_back(yaml(
        fmt::format("{{apiVersion: v1, kind: Pod, metadata: {{name: db-{}, ownerReferences: [{{uid: u}}], labels: "
                    "{{controller-revision-hash: {}}}, {}}}, status: {{conditions: [{{type: Ready, status: '{}'}}], "
                    "containerStatuses: "
                    "[{{state: {{waiting: {{reason: {}}}}}}}]}}}}",
                    i, all[i].front(), state == 'x' ? "deletionTimestamp: now" : "", state == '+' ? "True" : "False",
                    state == '!' || state == 'x' ? "CrashLoopBackOff" : "ContainerCreating")));
  }
  const Object* stuck = health::stuck_pod(set, pods);
  return stuck != nullptr ? stuck->id().name : "";
}

std::string substeps_in(const plan::Step& step) {
  return join(mapped(step.upgrade.substeps, [](const plan::Substep& each) { return std::string(name_of(each.kind)); }),
              " ");
}

TEST_SUITE_BEGIN("upgrades");

TEST_CASE("the stuck pod is the first that is not ready, if it fails on a superseded revision") {
  CHECK(stuck_among("b+ b+ a!") == "db-2");
  CHECK(stuck_among("a! a! a!") == "db-0");
  CHECK(stuck_among("a+ a! a!", "updateStrategy: {rollingUpdate: {partition: 1}}") == "db-1");
  for (const char* pods : {"a+ a+", "a+ a?", "a+ b!", "ax a!", "- a!", "b? a!", "a? a!"})
    CHECK_MESSAGE(stuck_among(pods).empty(), pods);
  for (const char* spec : {"updateStrategy: {type: OnDelete}", "updateStrategy: {rollingUpdate: {partition: 2}}",
                           "podManagementPolicy: Parallel"})
    CHECK_MESSAGE(stuck_among("a+ a!", spec).empty(), spec);
}

TEST_CASE("a claim follows what changes in its template, and neither shrinks nor loses what others gave it") {
  const Object set(yaml("spec: {selector: {matchLabels: {app: db}}}"));
  const auto claim = [](const std::string& labels, const std::string& size) {
    return yaml("{metadata: {labels: {" + labels + "}}, spec: {resources: {requests: {storage: " + size + "}}}}");
  };
  const Json before = claim("app: x, old: a, edited: a, same: a", "1Gi");
  const Json after = claim("app: z, new: a, same: a", "2Gi");
  CHECK(kinds::claim_patch(Object(claim("app: db, old: a, edited: b", "1Gi")), set, before, after) ==
        claim("old: null, new: a", "2Gi"));
  CHECK(kinds::claim_patch(Object(claim("new: a", "3Gi")), set, before, after).is_null());
  CHECK(kinds::claim_patch(Object(claim("", "500Mi")), set, before, before).is_null());
}

TEST_CASE("a field is pruned unless the schema names it, or keeps what it does not know") {
  const Json closed = yaml(
      "properties: {spec: {properties: {list: {items: {properties: {a: {}}}}, map: {additionalProperties: {properties: "
      "{a: {}}}}, "
      "open: {x-kubernetes-preserve-unknown-fields: true}}}}");
  const Json resource =
      yaml("{kind: K, metadata: {name: n}, spec: {list: [{a: 1, b: 1}], map: {k: {c: 1}}, open: {d: {e: 1}}, f: 1}}");
  CHECK(schema::pruned_fields(resource, closed) == std::set<std::string>{"spec.f", "spec.list[].b", "spec.map.k.c"});
  Json wider = closed;
  wider["properties"]["status"] = {{"type", "string"}};
  CHECK(schema::keeps_all_fields(closed, wider));
  CHECK_FALSE(schema::keeps_all_fields(wider, closed));
  CHECK_FALSE(schema::keeps_all_fields(yaml("x-kubernetes-preserve-unknown-fields: true"), closed));
}

TEST_CASE_FIXTURE(HandMade, "a workload that a killed run has deleted is planned from its copy, and never as new") {
  deployed(Database{}.yaml());
  const ObjectId set = id("StatefulSet/db");
  const Object copy(plan::copy_secret(cluster.live.at(set)));
  cluster.discovery = kinds::with_assumed_kinds(cluster.discovery, {copy});
  cluster.live.erase(set);
  cluster.inventory.at(set).copied = true;
  CHECK(is_among(plan::Code::unreadable, plan_for(Database{}.yaml()).codes(plan::Severity::error)));

  cluster.answers[{copy.id().group_kind(), "ns", copy.id().name, true}] = {{copy}};
  CHECK(substeps_in(plan_for(Database{.size = "2Gi"}.yaml()).step("StatefulSet/db")) == "delete create");
  CHECK(substeps_in(plan_for(Database{}.yaml()).step("StatefulSet/db")) == "create");
  const Planned deleting = plan_for_delete();
  CHECK(deleting.action("StatefulSet/db") == "delete");
  CHECK(substeps_in(deleting.step("StatefulSet/db")) == "create");
}

TEST_CASE_FIXTURE(HandMade, "stored versions are not migrated where a field could be lost unseen") {
  options.migrates_stored_versions = true;
  const std::string crd = "CustomResourceDefinition/gadgets.example.com";
  const auto plan_from = [&](const std::string& old, const std::string& next) {
    deployed(old);
    edit(crd, "status: {storedVersions: [v1beta1]}");
    cluster.dry_runs[id(crd)].error = {Reason::invalid, "", "", {{"status.storedVersions[0]"}}};
    return plan_for(next);
  };
  const std::string old = gadgets("Gadget", {"v1beta1"});
  SUBCASE("with the same fields they are") {
    const Planned planned = plan_from(old, gadgets("Gadget", {"v1"}));
    CHECK(planned.is_sound());
    CHECK(substeps_in(planned.step(crd)) == "patch rewrite patch");
  }
  SUBCASE("the old version has another field, and is not served") {
    CHECK(plan_from(replace_all(old, "served: true", "served: false"), gadgets("Gadget", {"v1"}, "size"))
              .fails_with(plan::Code::crd_upgrade));
  }
  SUBCASE("the webhook that is to convert them is not in use yet") {
    CHECK(plan_from(old,
                    replace_all(gadgets("Gadget", {"v1"}), "  scope:", "  conversion: {strategy: Webhook}\n  scope:"))
              .fails_with(plan::Code::crd_upgrade));
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
