// Each upgrade is killed after each of its writes, and then run again. With DAVIT_UPGRADE_KILLS=all, each kill is also
// followed by a deploy of the old manifests, and by a delete.
#include <atomic>
#include <thread>

#include <fmt/core.h>

#include "base/environment.hpp"
#include "support/upgrades.hpp"

namespace davit::test {
namespace {

enum class Sequel : std::uint8_t { again, back, remove };

struct Kill : UpgradeScenario {
  Kill(int after, Sequel then) : write(after), sequel(then) {}

  // The record's writes do not count. Its lock is freed by hand, which spares the wait for the takeover.
  void deploy_killed(const std::string& manifests, const std::string& flags = "") {
    const Ran ran = run(words(fmt::format(
        "python3 tests/helpers/faults.py --calm --except /configmaps/davit. {} {} 1 {} {} deploy -a app -n {} -y "
        "--history-max 0 --wait-timeout 2m -f {} {}",
        cluster.path("pki"), split(cluster.server(), ':').back(), write, davit_program(), ns,
        folder.write("app.yaml", manifests), flags)));
    was_killed = ran.code == 137;
    ended(ran, was_killed ? 137 : 0);
    patch("configmap/davit.app", "data: {lock: null}");
  }

  // Returns whether the app is still there.
  [[nodiscard]] bool go_on(const std::string& old, const std::string& next, const std::string& flags = "") const {
    const std::string& manifests = sequel == Sequel::back ? old : next;
    ended(sequel == Sequel::remove ? remove() : deploy(manifests, flags));
    CHECK_FALSE(has_stored_copy());
    if (sequel == Sequel::remove) {
      CHECK(eventually([&] { return names("pods,replicasets,deployments,statefulsets,controllerrevisions").empty(); }));
      return false;
    }
    CHECK(exited(diff(manifests), 0));
    return true;
  }

  int write;
  Sequel sequel;
  bool was_killed = false;
};

// `gap` is the write that deletes the workload, after which the other sequels are always tried.
void kill_after_each(int writes, int gap, const std::function<void(Kill&)>& play) {
  const bool tries_all = environment("DAVIT_UPGRADE_KILLS") == "all";
  std::vector<std::unique_ptr<Kill>> kills;
  // One more shows that there are no further writes. A write that loses a race is made twice.
  const int beyond = writes + 3;
  for (int write = 1; write <= (tries_all ? beyond : writes); ++write) {
    kills.push_back(std::make_unique<Kill>(write, Sequel::again));
    if (gap == 0 || (!tries_all && write != gap)) continue;
    for (const Sequel sequel : {Sequel::back, Sequel::remove}) kills.push_back(std::make_unique<Kill>(write, sequel));
  }
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> workers(6);
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      for (std::size_t i = next++; i < kills.size(); i = next++) {
        Kill& kill = *kills[i];
        INFO("killed after write ", kill.write, ", with sequel ", static_cast<int>(kill.sequel));
        CHECK_NOTHROW(play(kill));
        if (kill.write <= writes || kill.write == beyond) CHECK(kill.was_killed == (kill.write <= writes));
      }
    });
  }
}

TEST_SUITE_BEGIN("upgrade_kills");

TEST_CASE("growing volumes survives a kill after each write, with the same pods and claims") {
  Cluster::shared().apply(storage_class("growing", true));
  kill_after_each(8, 4, [](Kill& kill) {
    const Database old{.spec = "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}"};
    Database next = old;
    next.size = "2Gi";
    ended(kill.deploy(old.yaml()));
    kill.kubectl("scale statefulset/db --replicas 2");
    ended(kill.davit("wait -a app"));
    const std::string before = kill.uids("pods,pvc");
    kill.deploy_killed(next.yaml());
    if (!kill.go_on(old.yaml(), next.yaml())) return;
    CHECK(kill.uids("pods,pvc") == before);
    const Json set = kill.get("statefulset/db --show-managed-fields");
    CHECK(at(set, "spec.replicas") == 2);
    CHECK(omits(to_json(set), "davit-copy"));
    if (kill.sequel == Sequel::again) CHECK(kill.each("pvc", "status.capacity.storage") == "2Gi 2Gi");
    if (kill.sequel == Sequel::again) CHECK(says(to_json(at(set, "spec.volumeClaimTemplates")), "2Gi"));
  });
}

TEST_CASE("a claim template's new label survives a kill after each write") {
  Cluster::shared().apply(storage_class("growing", true));
  kill_after_each(7, 0, [](Kill& kill) {
    const Database next{.metadata = ", labels: {chart: v2}", .spec = "replicas: 1"};
    ended(kill.deploy(Database{.spec = "replicas: 1"}.yaml()));
    const std::string before = kill.uids("pods,pvc");
    kill.deploy_killed(next.yaml());
    CHECK(kill.go_on("", next.yaml()));
    CHECK(kill.uids("pods,pvc") == before);
    CHECK(kill.each("pvc", "metadata.labels.chart") == "v2");
  });
}

TEST_CASE("the fix of a stuck StatefulSet survives a kill after each write") {
  // This strategy first gets a partition.
  kill_after_each(3, 0, [](Kill& kill) {
    Database db{.image = "missing", .spec = "replicas: 2, updateStrategy: {type: RollingUpdate}"};
    ended(kill.deploy(db.yaml(), "--wait=false"));
    kill.await_pod("db-0", "ImagePullBackOff");
    const std::string claim = kill.value("pvc/data-db-0", "metadata.uid");
    db.image = "db:1";
    kill.deploy_killed(db.yaml());
    CHECK(kill.go_on("", db.yaml()));
    CHECK(kill.each("pods", "spec.containers[].image") == "db:1 db:1");
    CHECK(kill.value("pvc/data-db-0", "metadata.uid") == claim);
  });
}

TEST_CASE("a new selector survives a kill after each write, and the Service always has a ready pod") {
  kill_after_each(9, 2, [](Kill& kill) {
    const Website old{.labels = "app: web, tier: a"};
    const Website next{.labels = "app: web, tier: b", .selector = "app: web"};
    ended(kill.deploy(old.yaml()));
    const std::string since = kill.moment();
    kill.deploy_killed(next.yaml());
    if (!kill.go_on(old.yaml(), next.yaml())) return;
    const std::string tiers = kill.sequel == Sequel::back ? "a a" : "b b";
    CHECK(eventually([&] { return kill.each("pods", "metadata.labels.tier") == tiers; }));
    CHECK(words(kill.names("replicasets")).size() == 1);
    CHECK(kill.always_served_since(since));
  });
}

TEST_CASE("the migration of stored versions survives a kill after each write") {
  kill_after_each(5, 0, [](Kill& kill) {
    const std::string kind = fmt::format("Gizmo{}", kill.write);
    const std::string plural = lower(kind) + "s";
    ended(kill.deploy(gadgets(kind, {"v1beta1"})));
    kill.apply(object("example.com/v1beta1", kind, "a", "spec: {size: big}") +
               object("example.com/v1beta1", kind, "b", "spec: {size: small}"));
    const std::string before = kill.uids(plural);
    kill.deploy_killed(gadgets(kind, {"v1"}), "--migrate-stored-versions");
    CHECK(kill.go_on("", gadgets(kind, {"v1"}), "--migrate-stored-versions"));
    const Json all =
        parse_json(kill.kubectl(fmt::format("get --raw /apis/example.com/v1/{}", plural))).value_or(Json());
    CHECK(list_at(all, "items").size() == 2);
    for (const Json& item : list_at(all, "items")) CHECK(says(before, text_at(item, "metadata.uid")));
  });
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
