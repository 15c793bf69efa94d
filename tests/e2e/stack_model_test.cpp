// Random edits of a stack, each followed by a run that may be killed, interrupted, raced or narrowed. A model says what
// the cluster must then hold. DAVIT_MODEL_SEEDS says how many seeds to play, and DAVIT_MODEL_FIRST_SEED which.
#include <atomic>
#include <random>
#include <thread>

#include <fmt/core.h>

#include "base/environment.hpp"
#include "support/charts.hpp"

namespace davit::test {
namespace {

// "namespace/name" of each object, with its value.
using ModelValues = std::map<std::string, std::string>;

struct ModelApp {
  std::string name;
  std::string target;
  std::string ns;
  // An object whose name begins with s is a Secret with a random password, and makes the app a chart.
  std::map<std::string, int> objects;
};
using ModelApps = std::vector<ModelApp>;

// The edits. The stack makes two of the namespaces; the third was there before, and holds a stranger's objects.
class ModelAuthor {
 public:
  ModelAuthor(int seed, const std::string& home)
      : random_(static_cast<unsigned>(seed)), namespaces_{home, home, home + "-made", home + "-old"} {
    for (int count = 0; count < 3; ++count) add_app();
  }

  std::size_t below(std::size_t bound) { return random_() % bound; }

  // Returns what kind of edit it was.
  std::string edit() {
    history_.push_back(apps);
    const std::size_t index = below(apps.size());
    ModelApp& app = apps[index];
    const auto object = std::next(app.objects.begin(), static_cast<std::ptrdiff_t>(below(app.objects.size())));
    ModelApp& other = apps[below(apps.size())];
    std::string kind = any_of({"value", "new-object", "dropped-object", "new-app", "dropped-app", "move", "move",
                               "rename", "namespace", "target", "revert"});
    if (kind == "value") ++object->second;
    if (kind == "new-object") add_object(app);
    if (kind == "move") other.objects.insert(app.objects.extract(object));
    if (kind == "dropped-object") app.objects.erase(object);
    if (kind == "dropped-app") app.objects.clear();
    if (kind == "rename") app.name = new_name("app");
    if (kind == "namespace") app.ns = any_of(namespaces_);
    if (kind == "target") app.target = app.target == "one" ? "two" : "one";
    if (kind == "revert") apps = history_[below(history_.size())];
    std::erase_if(apps, [](const ModelApp& each) { return each.objects.empty(); });
    if (kind == "new-app" || apps.empty()) add_app();
    return kind;
  }

  ModelApps apps;

 private:
  std::string any_of(const Words& choices) { return choices[below(choices.size())]; }
  std::string new_name(const std::string& prefix) { return prefix + std::to_string(++names_); }
  void add_object(ModelApp& app) { app.objects[new_name(below(4) == 0 ? "s" : "c")] = 0; }
  void add_app() {
    ModelApp& app = apps.emplace_back(ModelApp{new_name("app"), any_of({"one", "two"}), any_of(namespaces_)});
    for (int count = 0; count < 2; ++count) add_object(app);
  }

  std::mt19937 random_;
  Words namespaces_;
  std::vector<ModelApps> history_;
  int names_ = 0;
};

ModelValues values_in(const ModelApps& apps) {
  ModelValues values;
  for (const ModelApp& app : apps) {
    for (const auto& [name, value] : app.objects) values[app.ns + "/" + name] = std::to_string(value);
  }
  return values;
}

// What kubectl finds of one seed.
struct ModelCluster {
  ModelValues values;
  ModelValues identities;  // The UID and the password.
  std::set<std::string> records;
  std::set<std::string> with_revisions;  // By the names of their records.
  std::set<std::string> namespaces;
  bool is_locked = false;
  bool is_terminating = false;
};

class ModelGame {
 public:
  ModelGame(const Cluster& cluster, int seed)
      : cluster_(cluster), seed_(seed), home_(fmt::format("model-{}-ns", seed)), author_(seed, home_) {}

  // Returns what went wrong, if anything.
  std::string play() {
    constexpr int rounds = 5;
    try {
      cluster_.apply(name_space(home_ + "-old") + config_map(home_ + "-old/stranger"));
      kept_ = look().identities;
      for (int round = 0; round < rounds; ++round) {
        write_inputs();
        run_somehow("deploy", author_.below(6));
        for (std::size_t count = 1 + author_.below(3); count > 0; --count) transcript_ += author_.edit() + "\n";
      }
      write_inputs();
      run_somehow("deploy", undisturbed);
      author_.apps.clear();
      forget_dropped();
      run_somehow("delete", author_.below(3));
      run_somehow("delete", undisturbed);
      return "";
    } catch (const std::exception& error) {
      return fmt::format("seed {}: {}\n{}", seed_, error.what(), transcript_);
    }
  }

 private:
  enum : std::uint8_t { undisturbed, killed, interrupted, raced, by_app, by_target };

  static void expect(bool holds, const std::string& otherwise) {
    if (!holds) throw std::runtime_error(otherwise);
  }
  static void expect_same(const Json& found, const Json& wanted, const std::string& what) {
    expect(found == wanted, fmt::format("the {} are {}, and not {}", what, to_json(found), to_json(wanted)));
  }

  [[nodiscard]] std::string entry_for(const ModelApp& app) const {
    std::string manifests;
    for (const auto& [name, value] : app.objects) {
      const std::string head = fmt::format("{}, labels: {{value: '{}'}}", name, value);
      manifests += name.starts_with('s') ? secret(head, "password: '{{ randAlphaNum 16 }}'") : config_map(head);
    }
    folder_.write(app.name + "/Chart.yaml", "apiVersion: v2\nname: model\nversion: 1.0.0\n");
    const std::string file = folder_.write(app.name + "/templates/all.yaml", manifests);
    return fmt::format("- {{name: {}, namespace: {}, targets: [{}], {}}}\n", app.name, app.ns, app.target,
                       contains(manifests, "Secret") ? "helm: {chart: ./" + app.name + "}" : "files: [" + file + "]");
  }

  void write_inputs() {
    std::string text =
        "apiVersion: davit/v1\nkind: Stack\nname: model\ntargets: [{name: one}, {name: two}]\nnamespace: " + home_ +
        "\napps:\n";
    for (const ModelApp& app : author_.apps) {
      text += entry_for(app);
      transcript_ += fmt::format("  {} {}/{} {}\n", app.target, app.ns, app.name, to_json(Json(app.objects)));
    }
    folder_.write("stack.yaml", text);
    forget_dropped();
  }

  void forget_dropped() {
    const ModelValues wanted = values_in(author_.apps);
    std::erase_if(kept_, [&](const auto& each) { return !wanted.contains(each.first) && !is_strangers(each.first); });
  }

  static bool is_strangers(const std::string& id) { return id.ends_with("/stranger"); }

  [[nodiscard]] ModelCluster look() const {
    ModelCluster found;
    const Json all = parse_json(cluster_.kubectl("get namespaces,configmaps,secrets -A -o json")).value_or(Json());
    for (const Json& each : list_at(all, "items")) {
      const std::string& name = text_at(each, "metadata.name");
      const std::string id = text_at(each, "metadata.namespace") + "/" + name;
      if (!contains(id, home_) || name == "kube-root-ca.crt") continue;
      if (text_at(each, "kind") == "Namespace") {
        found.namespaces.insert(name);
        found.is_terminating = found.is_terminating || has(each, "metadata.deletionTimestamp");
      } else if (!name.starts_with("davit.")) {
        if (!is_strangers(id)) found.values[id] = text_at(each, "metadata.labels.value");
        found.identities[id] = text_at(each, "metadata.uid") + " " + text_at(each, "data.password");
      } else if (text_at(each, "kind") == "ConfigMap") {
        found.records.insert(id);
        found.is_locked = found.is_locked || has(each, "data.lock");
      } else {
        found.with_revisions.insert(id.substr(0, id.rfind('.', id.rfind('.') - 1)));
      }
    }
    return found;
  }

  // Runs that race keep the usual time, after which a lock is taken: on a loaded machine, one could be taken for dead.
  [[nodiscard]] std::unique_ptr<Process> start(const std::string& arguments, std::size_t how) {
    std::string line = fmt::format("{} {} -y --wait-timeout 5m --lock-timeout 5m -s {}", davit_program(), arguments,
                                   folder_.path("stack.yaml"));
    if (how == killed || how == interrupted) {
      line = fmt::format("python3 tests/helpers/faults.py --calm {} {} {} {} {} {}", how == killed ? "" : "--interrupt",
                         cluster_.path("pki"), split(cluster_.server(), ':').back(), author_.below(2),
                         1 + author_.below(14), line);
    }
    transcript_ += "$ " + line + "\n";
    Variables variables{{"KUBECONFIG", cluster_.path("kubeconfig")}, {"HOME", folder_.path()}};
    if (how != raced) variables["DAVIT_TEST_LOCK_TAKEOVER"] = "6s";
    return std::make_unique<Process>(words(line), variables);
  }

  Ran end_of(Process& process) {
    Ran ran = process.wait();
    transcript_ += fmt::format("{}exit code {}\n", ran.all(), ran.code);
    return ran;
  }

  void run_somehow(std::string command, std::size_t how) {
    ModelApps covered = author_.apps;
    if (how == by_app || how == by_target) {
      const ModelApp chosen = covered[author_.below(covered.size())];
      command += how == by_app ? " -a " + chosen.name : " --target " + chosen.target;
      std::erase_if(covered, [&](const ModelApp& each) {
        return how == by_app ? each.name != chosen.name : each.target != chosen.target;
      });
    }
    const std::unique_ptr<Process> second = how == raced ? start(command, how) : nullptr;
    Ran ran = end_of(*start(command, how));
    if (second) {
      // One of the two may find that its plan is no longer the one that it showed.
      const Ran other = end_of(*second);
      expect(std::max(ran.code, other.code) <= 1 && std::min(ran.code, other.code) >= 0,
             "a run that raced has crashed");
      if (other.code == 0) ran = other;
    }
    const bool is_refused = how >= by_app && ran.code == 1 && contains(ran.err, "nothing was changed");
    expect(ran.code == 0 || is_refused || (how == killed && ran.code == 137) || (how == interrupted && ran.code == 130),
           "the run failed");

    ModelCluster found = look();
    if (ran.code == 0) how >= by_app ? expect_part(found, covered) : expect_all(found);
    if (found.is_terminating)
      expect(eventually([&] { return !(found = look()).is_terminating; }), "a Namespace does not go");
    for (const auto& [id, identity] : kept_) expect(found.identities[id] == identity, id + " is lost, or is another");
    kept_ = found.identities;
    forget_dropped();
  }

  static void expect_part(ModelCluster found, const ModelApps& covered) {
    for (const auto& [id, value] : values_in(covered)) expect_same(found.values[id], value, "labels of " + id);
  }

  void expect_all(const ModelCluster& found) const {
    std::set<std::string> records;
    std::set<std::string> namespaces{home_ + "-old"};
    for (const ModelApp& app : author_.apps) {
      records.insert({app.ns + "/davit." + app.name, home_ + "/davit.stack.model"});
      namespaces.insert({app.ns, home_});
    }
    expect_same(found.values, values_in(author_.apps), "objects");
    expect_same(found.records, records, "records");
    expect_same(found.namespaces, namespaces, "Namespaces");
    expect(std::ranges::includes(records, found.with_revisions), "a revision has outlived its app");
    expect(!found.is_locked, "a lock is left");
  }

  const Cluster& cluster_;
  int seed_;
  std::string home_;
  ModelAuthor author_;
  ModelValues kept_;  // The identities of the objects that every input has had since they were seen.
  std::string transcript_;
  Folder folder_;
};

TEST_SUITE_BEGIN("stack_model");

TEST_CASE("whatever the edits and however a run ends, nothing is lost, and exit 0 means that all was done") {
  if (!has_renderers()) return;
  const std::int64_t first = parse_integer(environment("DAVIT_MODEL_FIRST_SEED")).value_or(1);
  std::vector<std::string> failures(
      static_cast<std::size_t>(parse_integer(environment("DAVIT_MODEL_SEEDS")).value_or(4)));
  const Cluster& cluster = Cluster::shared();
  // Most of a game is spent waiting for a dead run's lock, or for a Namespace.
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> workers(10);
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      for (std::size_t i = next++; i < failures.size(); i = next++)
        failures[i] = ModelGame(cluster, static_cast<int>(first) + static_cast<int>(i)).play();
    });
  }
  workers.clear();
  for (const std::string& failure : failures) CHECK_MESSAGE(failure.empty(), failure);
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
