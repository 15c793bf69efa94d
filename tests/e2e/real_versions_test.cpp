// Public manifests whose fate depends on the version of Kubernetes, or of kubectl.
#include "manifest/objects.hpp"
#include "support/manifests.hpp"
#include "support/scenario.hpp"

namespace davit::test {
namespace {

TEST_SUITE_BEGIN("real_versions");

TEST_CASE("pulsar-psp deploys whole before 1.25, and with --skip-unserved after") {
  const std::string manifests = public_manifests("pulsar-psp");
  if (manifests.empty()) return;
  const Cluster& cluster = Cluster::shared();
  cluster.kubectl("create namespace pulsar");
  std::string command = "deploy -y -a pulsar -n pulsar --wait-timeout 3m -f " + manifests;
  if (cluster.minor_version() >= 25) {
    const Ran ran = cluster.davit(command);
    CHECK(refused(ran, {"nothing was changed"}));
    CHECK(occurrences(ran.err, ": PodSecurityPolicy/") == 6);
    CHECK(occurrences(ran.err, "Pod Security Admission replaces it") == 1);
    command += " --skip-unserved";
  }
  REQUIRE(exited(cluster.davit(command)));
  if (cluster.minor_version() < 25) CHECK(occurrences(cluster.kubectl("get psp -o name"), "\n") == 6);
  CHECK(says(cluster.kubectl("get serviceaccounts -n pulsar"), "pulsar-broker-acct"));
  CHECK(exited(cluster.davit(command + " --apply-exit-status"), 2));
  CHECK(exited(cluster.davit("delete -y -a pulsar -n pulsar")));
}

TEST_CASE("every public manifest reads as it does to kubectl") {
  const std::string all = public_manifests("");
  if (all.empty()) return;
  const Objects ours = objects_at(all);
  const std::string printed = Cluster::shared().kubectl("patch --local --type merge -p {} -o json -R -f " + all);
  const Objects theirs = objects(printed);
  REQUIRE(ours.size() == theirs.size());
  for (std::size_t i = 0; i < ours.size(); ++i) {
    CAPTURE(ours[i].source().str());
    CHECK(to_json(Json::diff(ours[i].body(), theirs[i].body())) == "[]");
  }
}

}  // namespace
}  // namespace davit::test
