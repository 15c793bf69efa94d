// Deploy, update, roll back and delete through a proxy that injects faults and kills davit. DAVIT_FAULT_SEEDS says how
// many times.
#include <atomic>
#include <random>
#include <thread>
#include <tuple>

#include <fmt/core.h>

#include "base/environment.hpp"
#include "support/scenario.hpp"

namespace davit::test {
namespace {

constexpr int killed = 137;

// Every fourth trial has the same objects as a stack of three apps, and goes back by deploying again.
// The app holds its own Namespace, and with it its record, and a ClusterRole, which would outlive both if it leaked.
class Trial {
 public:
  Trial(const Cluster& cluster, std::string port, int seed)
      : cluster_(cluster), port_(std::move(port)), seed_(seed), ns_("seed-" + std::to_string(seed)) {}

  // Returns what went wrong, if anything.
  std::string play() {
    try {
      std::mt19937 random(static_cast<unsigned>(seed_));
      const unsigned deadly_phase = is_stack() ? static_cast<unsigned>(seed_ / 4) % 4 : random() % 5;
      const auto kill_in = [&](unsigned phase) {
        return phase == deadly_phase ? 1 + (random() % (is_stack() || (seed_ % 3 == 0 && phase < 3) ? 20 : 10)) : 0;
      };
      converge("deploy", manifests(0), kill_in(0));
      expect_only(0);
      converge("deploy", manifests(1), kill_in(1));
      expect_only(1);
      std::ignore = cluster_.try_kubectl("get configmap/rollback -n " + ns_);
      is_stack() ? converge("deploy", manifests(0), kill_in(2)) : converge("rollback", {}, kill_in(2));
      expect_only(0);
      converge("delete", is_stack() ? manifests(0) : Words(), kill_in(3));
      return "";
    } catch (const std::exception& error) {
      return fmt::format("seed {}: {}\n{}", seed_, error.what(), transcript_);
    }
  }

  // The first version is made and deleted twice: before the rollback, which a read marks in the log, and from then on.
  void check_order(const Audit& of_all_trials) const {
    Audit audit;
    const std::string in_namespace = " " + ns_ + "/";
    std::ranges::copy_if(of_all_trials.requests, std::back_inserter(audit.requests),
                         [&](const std::string& each) { return contains(each, in_namespace); });
    const auto mark = std::ranges::find(audit.requests, "kubectl get configmaps " + ns_ + "/rollback");
    const Audit before{{audit.requests.begin(), mark}};
    const Audit after{{mark, audit.requests.end()}};
    for (const auto& [part, version] : {std::pair{&before, 0U}, {&audit, 1U}, {&after, 0U}}) {
      const std::string id = ns_ + "/" + name(version);
      for (const char* resource : {"serviceaccounts", "roles", "rolebindings"}) {
        CHECK(part->in_order(fmt::format("davit patch {} {}", resource, id), "davit patch bundles " + id));
        CHECK(part->in_order("bundle-controller patch bundles " + id, fmt::format("davit delete {} {}", resource, id)));
      }
    }
  }

  [[nodiscard]] const std::string& transcript() const { return transcript_; }

 private:
  static std::string name(unsigned version) { return version == 0 ? "first" : "second"; }

  static void expect(bool holds, const std::string& otherwise) {
    if (!holds) throw std::runtime_error(otherwise);
  }

  [[nodiscard]] bool is_stack() const { return seed_ % 4 == 0; }

  [[nodiscard]] Words manifests(unsigned version) const {
    return {custom("Bundle", name(version), "serviceAccountName: " + name(version)) +
                config_map("settings", "version: " + name(version)),
            name_space(ns_) + identity(ns_, name(version)) + role("ClusterRole", ns_ + "-" + name(version), ""),
            secret("login") + workload("web", {.image = "app:" + name(version)})};
  }

  [[nodiscard]] std::string flags_for(const Words& parts) const {
    if (!is_stack())
      return " -a app -n " + ns_ + (parts.empty() ? "" : " -f " + folder_->write("all.yaml", join(parts, "")));
    std::string text = "apiVersion: davit/v1\nkind: Stack\nname: trial\nnamespace: " + ns_ + "\napps:\n";
    for (std::size_t i = 0; i < parts.size(); ++i)
      text += fmt::format("- {{name: app-{}, files: [{}]}}\n", i, folder_->write(fmt::format("{}.yaml", i), parts[i]));
    return " -s " + folder_->write("stack.yaml", text);
  }

  void expect_only(unsigned version) const {
    expect(cluster_.davit("diff --exit-code" + flags_for(manifests(version))).code == 0, "the plan is not empty");
    cluster_.kubectl("wait --for condition=Ready --timeout 3m -n " + ns_ + " bundle/" + name(version));
    const std::string left =
        cluster_.kubectl("get -o name -n " + ns_ + " configmaps,serviceaccounts,roles,rolebindings,bundles");
    expect(!contains(left, name(1 - version)), "not pruned:\n" + left);
  }

  // Then the kill came after its last write, and another rollback would rightly undo this one.
  [[nodiscard]] bool has_rolled_back() const {
    const Json last = json_of(cluster_.davit("history -o json -a app -n " + ns_)).at("revisions").back();
    return text_at(last, "outcome") == "succeeded" && text_at(last, "message").starts_with("rollback");
  }

  // A run that is not killed must succeed, whatever the faults.
  void converge(const std::string& command, const Words& input, unsigned long kill_at) {
    const std::string line = fmt::format(
        "python3 tests/helpers/faults.py {} {} {} {} {} {}{} -y --request-timeout 5s --wait-timeout 5m "
        "--lock-timeout 1m",
        cluster_.path("pki"), port_, seed_, kill_at, davit_program(), command, flags_for(input));
    const Ran ran = run(words(line));
    transcript_ += "$ " + command + "\n" + ran.all();
    expect(ran.code == 0 || (kill_at > 0 && ran.code == killed), command + " failed");
    expect(!contains(ran.all(), "adopt") && !contains(ran.all(), "release"),
           "davit took its own object for someone else's");
    if (ran.code == killed && (command != "rollback" || !has_rolled_back())) converge(command, input, 0);
  }

  const Cluster& cluster_;
  std::string port_;
  int seed_;
  std::string ns_;
  std::string transcript_;
  std::unique_ptr<Folder> folder_ = std::make_unique<Folder>();
};

TEST_SUITE_BEGIN("faults");

TEST_CASE("under faults and kill -9, every run ends in the right state, in order, with nothing leaked") {
  const int count = static_cast<int>(parse_integer(environment("DAVIT_FAULT_SEEDS")).value_or(12));
  const QuickTakeover quick;
  Cluster& cluster = Cluster::shared();
  cluster.apply(definition("Bundle"));
  std::vector<Trial> trials;
  trials.reserve(static_cast<std::size_t>(count));
  for (int seed = 1; seed <= count; ++seed) trials.emplace_back(cluster, split(cluster.server(), ':').back(), seed);

  // Most of a trial is spent waiting for a dead run's lock, or for a Namespace.
  std::vector<std::string> failures(trials.size());
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> workers(20);
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      for (std::size_t i = next++; i < trials.size(); i = next++) failures[i] = trials[i].play();
    });
  }
  workers.clear();

  const Audit audit = cluster.audit();
  std::map<std::string, int> faults;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    CHECK_MESSAGE(failures[i].empty(), failures[i]);
    if (failures[i].empty()) trials[i].check_order(audit);
    for (const std::string& line : split(trials[i].transcript(), '\n')) {
      if (!line.starts_with("faults:")) continue;
      for (const std::string& fault : words(line.substr(line.find(':') + 1))) ++faults[fault];
    }
  }
  CHECK(omits(cluster.kubectl("get -o name namespaces,clusterroles"), "seed-"));
  std::string tally;
  for (const auto& [fault, runs] : faults) tally += fmt::format(" {} ({})", fault, runs);
  MESSAGE("runs with each fault:", tally);
  CHECK(faults.contains("kill"));
  CHECK(faults.contains("lost-reply"));
}

}  // namespace
}  // namespace davit::test
