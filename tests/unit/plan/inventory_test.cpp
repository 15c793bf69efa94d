// When the inventory spares an object its dry run, and what it says about whose an object is.
#include "hand_made.hpp"

namespace davit::test {
namespace {

struct Recorded : HandMade {
  Recorded() {
    deployed(manifests);
    edit("Deployment/web", "{metadata: {generation: 1}}");
    accepts("Deployment/web");
    cluster.inventory = plan_for(manifests).inventory;
    cluster.dry_runs.clear();
  }

  // No dry run is at hand, so an object that needs one is deferred.
  [[nodiscard]] bool needs_dry_run(const std::string& name) const {
    return plan_for(manifests).step(name).validation() == plan::Validation::deferred;
  }

  std::string manifests = config_map("one") + secret("login") + workload("web, annotations: {team: blue}");
};

TEST_CASE_FIXTURE(Recorded, "an object at its recorded version needs no dry run, whatever its status") {
  edit("Deployment/web", "{status: {replicas: 1}, metadata: {annotations: {note: added}}}");
  for (const char* name : {"ConfigMap/one", "Secret/login", "Deployment/web"}) CHECK_FALSE(needs_dry_run(name));
}

TEST_CASE_FIXTURE(Recorded, "any other version needs one") {
  edit("ConfigMap/one", "{}");
  CHECK(needs_dry_run("ConfigMap/one"));
  for (const char* change :
       {"{metadata: {generation: 2}}", "{metadata: {uid: restored}}", "{metadata: {labels: {more: one}}}",
        "{metadata: {annotations: {team: red}}}", "{metadata: {annotations: {davit/digest: earlier}}}"}) {
    CAPTURE(change);
    const plan::ClusterState before = cluster;
    edit("Deployment/web", change);
    CHECK(needs_dry_run("Deployment/web"));
    cluster = before;
  }
}

TEST_CASE_FIXTURE(Recorded, "so does an entry of an earlier format") {
  cluster.inventory[id("ConfigMap/one")] = {};
  CHECK(needs_dry_run("ConfigMap/one"));
}

TEST_CASE_FIXTURE(Recorded, "the inventory holds no digest of a Secret") {
  CHECK(cluster.inventory.at(id("Secret/login")).digest.empty());
  CHECK_FALSE(cluster.inventory.at(id("ConfigMap/one")).digest.empty());
}

TEST_CASE_FIXTURE(Recorded, "a changed manifest is written although the cluster looks like it") {
  edit("ConfigMap/one", "{data: {a: c}}");
  accepts("ConfigMap/one");
  CHECK(plan_for(config_map("one", "a: c")).action("ConfigMap/one") == "update");
}

TEST_CASE_FIXTURE(HandMade, "marks are another app's only if its inventory confirms them") {
  exists(config_map("ns/one, labels: {davit/app: theirs}, annotations: {davit/owner: source/app}"));
  CHECK(plan_for(config_map("one")).fails_with(plan::Code::other_owner));
  cluster.other_apps["source/app"] = {"theirs", {{{"", "ConfigMap", "source", "one"}, {}}}};
  CHECK(plan_for(config_map("one")).is_sound());
  CHECK(plan_for(config_map("one")).action("ConfigMap/one") == "adopt");
  cluster.other_apps["source/app"].inventory[id("ConfigMap/one")];
  CHECK(plan_for(config_map("one")).fails_with(plan::Code::other_owner));
}

}  // namespace
}  // namespace davit::test
