// Public manifest sets, each of which must leave the cluster as it found it.
#include <fmt/core.h>

#include "support/scenario.hpp"

namespace davit::test {
namespace {

// Everything stored, less what comes and goes by itself, and the data that a StatefulSet leaves on purpose.
std::string census(const Cluster& cluster) {
  Words kinds = split(trim(cluster.kubectl("api-resources --verbs list,delete -o name")), '\n');
  std::erase_if(kinds, [](const std::string& kind) {
    return kind.starts_with("events") || kind.starts_with("leases") || kind.starts_with("persistentvolume");
  });
  return cluster.kubectl("get -A -o name " + join(kinds, ","));
}

void round_trip(const std::string& name, const std::string& deploy_flags, const std::string& summary) {
  const std::string manifests = public_manifests(name);
  if (manifests.empty()) return;
  Cluster& cluster = Cluster::shared();
  cluster.create_namespace("pulsar");
  const std::string before = census(cluster);
  const std::string app = " -a " + name + " -f " + manifests;
  const Ran deployed = cluster.davit("deploy -y --wait-timeout 3m" + app + " " + deploy_flags);
  REQUIRE(exited(deployed));
  CHECK(says(deployed.out, ": " + summary + "."));
  CHECK(omits(deployed.err, "cycle"));

  // Controllers have written to some objects since, which the first unchanged deploy takes in.
  cluster.audit();
  CHECK(exited(cluster.davit("deploy --apply-exit-status" + app + " " + deploy_flags), 2));
  for (const std::string& write : cluster.audit().writes()) CHECK(write.ends_with("/davit." + name));

  CHECK(exited(cluster.davit("diff --exit-code" + app), 0));
  CHECK(exited(cluster.davit("deploy --apply-exit-status" + app + " " + deploy_flags), 2));
  const Audit audit = cluster.audit();
  CHECK(audit.writes().empty());
  CHECK(audit.matching("davit dry-run").empty());

  const Ran deleted = cluster.davit("delete -y --wait-timeout 3m -a " + name);
  REQUIRE(exited(deleted));
  CHECK(omits(deleted.all(), "release"));
  CHECK(omits(deleted.err, "cycle"));
  eventually([&] { return census(cluster) == before; });
  CHECK(census(cluster) == before);
}

TEST_SUITE_BEGIN("real");

TEST_CASE("online-boutique") { round_trip("online-boutique", "", "35 created"); }
// Its upgrade hooks do not run on the first deploy.
TEST_CASE("pulsar") { round_trip("pulsar", "", "35 created, 8 skipped"); }
TEST_CASE("ingress-nginx") { round_trip("ingress-nginx", "", "19 created"); }
// Nothing here installs an extension or serves metrics, so these two can never be ready.
TEST_CASE("olm-v1") { round_trip("olm-v1", "--wait=false", "10 created"); }
TEST_CASE("kube-prometheus") { round_trip("kube-prometheus", "--wait=false", "131 created"); }

TEST_CASE("all of them, as one stack") {
  std::string apps;
  for (const std::string name : {"online-boutique", "pulsar", "ingress-nginx", "olm-v1", "kube-prometheus"}) {
    const std::string manifests = public_manifests(name);
    if (manifests.empty()) return;
    apps += fmt::format("- {{name: {}, files: [{}], wait: {}}}\n", name, manifests,
                        !is_among(name, {"olm-v1", "kube-prometheus"}));
  }
  Cluster& cluster = Cluster::shared();
  cluster.create_namespace("pulsar");
  const std::string before = census(cluster);
  const Folder folder;
  const std::string stack =
      " -s " +
      folder.write("stack.yaml", "apiVersion: davit/v1\nkind: Stack\nname: all\nnamespace: all\napps:\n" + apps);
  cluster.audit();
  const Ran preview = cluster.davit("diff --exit-code" + stack);
  CHECK(exited(preview, 3));
  CHECK(says(preview.out, "5 of 5 apps to change: 231 to create"));
  CHECK(cluster.audit().writes().empty());
  REQUIRE(exited(cluster.davit("deploy -y --wait-timeout 3m" + stack)));
  CHECK(exited(cluster.davit("diff --exit-code" + stack), 0));
  const Ran examined = cluster.davit("doctor -A");
  CHECK(exited(examined));
  CHECK(examined.all().empty());
  REQUIRE(exited(cluster.davit("delete -y --wait-timeout 3m" + stack)));
  eventually([&] { return census(cluster) == before; });
  CHECK(census(cluster) == before);
}

}  // namespace
}  // namespace davit::test
