// A stack's revisions, its rollback, and promotion from target to target.
#include "support/stacks.hpp"

namespace davit::test {
namespace {

struct HistoryScenario : StackScenario {
  // Every object of the apps, with what it holds and whose it is.
  [[nodiscard]] Json state() const {
    Json all;
    for (const std::string& place : {ns, ns + "-old"}) {
      const Json listed = yaml(cluster.kubectl("get configmaps,deployments,secrets -l davit/app -o json -n " + place));
      for (const Json& each : list_at(listed, "items")) {
        all[Object(each).id().str()] = {at(each, "data"), at(each, "spec"), Object(each).annotation("davit/owner")};
      }
    }
    all["namespace"] = !cluster.get("namespace/" + ns + "-old").is_null();
    all["apps"] =
        mapped(list_at(json_of(davit("list -o json")), "apps"), [](const Json& each) { return at(each, "name"); });
    return all;
  }
  [[nodiscard]] Json history(const std::string& flags = "") const {
    return at(json_of(ended(stack("history -o json " + flags))), "revisions");
  }
  [[nodiscard]] std::string uid_of_moving() const { return value("configmap/moving", "metadata.uid"); }

  // They change, add and drop apps, and move an object. Returns the state after each.
  std::vector<Json> run_three() const {
    const auto old = [&](const std::string& word) {
      return app("old", secret("login", "password: " + word), ", namespace: " + ns + "-old");
    };
    std::vector<Json> states;
    const auto run = [&](const std::string& apps) {
      write_stack(apps);
      REQUIRE(exited(stack("deploy -y")));
      states.push_back(state());
    };
    run(app("web", workload("web") + config_map("moving")) + old("first") + app("same", config_map("same")));
    run(app("web", workload("web", {.image = "app:2"}) + config_map("moving")) + old("second") +
        app("same", config_map("same")));
    run(app("web", workload("web", {.image = "app:3"})) +
        app("new", config_map("new") + config_map("moving", "a: moved")) + app("same", config_map("same")));
    // A rollback needs no source.
    for (const char* name : {"web", "old", "new", "same"})
      std::filesystem::remove(folder.path(std::string(name) + ".yaml"));
    return states;
  }
};

TEST_SUITE_BEGIN("stack_history");

TEST_CASE_FIXTURE(HistoryScenario, "a rollback gives exactly the earlier cluster, with the apps of that time") {
  const std::vector<Json> states = run_three();
  const std::string uid = uid_of_moving();
  const Json revisions = history();
  CHECK(mapped(revisions, [](const Json& each) { return int_at(each, "number"); }) ==
        std::vector<std::int64_t>{1, 2, 3});
  CHECK(text_at(revisions[2], "outcome") == "succeeded");
  CHECK(text_at(revisions[2], "user") == "admin");
  CHECK(mapped(list_at(revisions[2], "apps"), [](const Json& each) {
          return text_at(each, "name") + to_json(at(each, "revision"));
        }) == Words{"web3", "new1", "same1"});
  CHECK(refused(stack("rollback"), {"+ old", "- new", "--yes"}));
  REQUIRE(exited(stack("rollback -y")));
  CHECK(state() == states[1]);
  REQUIRE(exited(stack("rollback -y --to 1")));
  CHECK(state() == states[0]);
  REQUIRE(exited(stack("rollback -y --to 3")));
  CHECK(state() == states[2]);
  CHECK(uid_of_moving() == uid);
  CHECK(history().size() == 6);
  CHECK(refused(stack("rollback -y --to 9"), {"has no revision 9"}));
  REQUIRE(exited(stack("delete -y")));
  CHECK(names("secrets").empty());
}

TEST_CASE_FIXTURE(HistoryScenario, "a rollback that is killed is finished by the next") {
  const QuickTakeover quick;
  const std::vector<Json> states = run_three();
  const std::string uid = uid_of_moving();
  const auto kill_and_repeat = [&](const std::string& command, int write, const std::string& after,
                                   const Json& expected) {
    REQUIRE(exited(killed_at(write, command + stack_flag(), after), 137));
    REQUIRE(exited(stack(command + " --lock-timeout 1m")));
    CHECK(state() == expected);
    CHECK(uid_of_moving() == uid);
  };
  // After the object has moved back; and after the last app has gone, before its Namespace has.
  kill_and_repeat("rollback -y", 1, "configmaps/moving", states[1]);
  kill_and_repeat("rollback -y --to 3", 2, "DELETE/api/v1/namespaces/" + ns + "-old/configmaps/davit.old", states[2]);
  kill_and_repeat("rollback -y --to 1", 8, "", states[0]);
}

TEST_CASE_FIXTURE(HistoryScenario, "what cannot be restored is an error before the first write") {
  write_stack(app("web", config_map("web")) + app("brief", config_map("brief"), ", historyMax: 0"));
  REQUIRE(exited(stack("deploy -y")));
  CHECK(refused(stack("rollback -y"), {"no earlier revision"}));
  REQUIRE(exited(stack("deploy -y")));
  write_stack(app("web", config_map("web", "a: 2nd")) + app("brief", config_map("brief"), ", historyMax: 0"));
  REQUIRE(exited(stack("deploy -y")));
  REQUIRE(history().size() == 2);
  // An app that has not changed needs no manifests.
  REQUIRE(exited(stack("rollback -y")));
  CHECK(exists("configmap/brief"));
  write_stack(app("web", config_map("web", "a: 3rd")) + app("brief", config_map("brief", "a: 3rd"), ", historyMax: 0"));
  REQUIRE(exited(stack("deploy -y")));
  cluster.audit();
  CHECK(refused(stack("rollback -y"), {"brief: the manifests of its revision 1 are not stored"}));
  CHECK(cluster.audit().writes().empty());
}

TEST_CASE_FIXTURE(HistoryScenario, "a rollback deletes no app that ran before it joined, or was left out of a run") {
  const auto write = [&](const std::string& word, const std::string& more = "") {
    write_stack(app("web", config_map("web", "a: " + word)) + app("db", config_map("db")) + more,
                word == "first" ? "" : "[{name: prod}]");
  };
  write("first");
  REQUIRE(exited(stack("deploy -y")));
  apply(config_map("theirs"));
  write("second");
  REQUIRE(exited(stack("deploy -y -a web")));
  write("third", app("theirs", config_map("theirs"), ", takeOver: true"));
  REQUIRE(exited(stack("deploy -y")));
  CHECK(says(ended(stack("rollback -y")).out, "theirs is left as it is"));
  CHECK(value("configmap/web", "data.a") == "second");
  CHECK(exists("configmap/db"));
  CHECK(exists("configmap/theirs"));
}

TEST_CASE_FIXTURE(HistoryScenario, "a rollback says that an app was changed by itself, and how to undo only that") {
  for (const std::string word : {"first", "second"}) {
    write_stack(app("web", config_map("web", "a: " + word)));
    REQUIRE(exited(stack("deploy -y")));
  }
  CHECK(omits(ended(stack("rollback --diff-run")).err, "--to"));
  REQUIRE(exited(davit("deploy -y -a web -f -", config_map("web", "a: alone"))));
  CHECK(says(ended(stack("rollback --diff-run")).err, "--to 2 "));
  REQUIRE(exited(stack("rollback -y --to 2")));
  CHECK(value("configmap/web", "data.a") == "second");
}

TEST_CASE_FIXTURE(HistoryScenario, "a revision that failed tells the apps that ran from those that did not") {
  write_stack(app("db", workload("db", {.kind = "Job", .image = "failing", .spec = "backoffLimit: 0"})) +
              app("web", config_map("web"), ", needs: [db]"));
  REQUIRE(exited(stack("deploy -y"), 1));
  CHECK(text_at(history().back(), "summary") == "added db; did not get to web");
}

TEST_CASE_FIXTURE(HistoryScenario, "a rollback of two targets that fails on one goes on from there") {
  const auto release = [&](const std::string& word) {
    write_stack(app("web", config_map("web", "a: " + word), ", overrides: {prod: {namespace: " + ns + "-prod}}"),
                "[{name: staging}, {name: prod, needs: [staging]}]");
    REQUIRE(exited(stack("deploy -y")));
  };
  release("good");
  release("bad");
  REQUIRE(exited(killed_at(1, "rollback -y" + stack_flag(), ns + "/configmaps/web", /*interrupts=*/true), 130));
  REQUIRE(exited(stack("rollback -y")));
  for (const std::string& place : {ns, ns + "-prod"})
    CHECK(text_at(cluster.get("configmap/web -n " + place), "data.a") == "good");
}

TEST_CASE_FIXTURE(HistoryScenario, "the copies of a dropped app expire with the stack's history") {
  write_stack(app("web", config_map("web")) + app("old", config_map("old")));
  REQUIRE(exited(stack("deploy -y")));
  for (int run = 2; run <= 11; ++run) {
    CHECK(contains(names("secrets"), "davit.stack.platform") == (run > 2));
    write_stack(app("web", config_map("web", "run: r" + std::to_string(run))));
    REQUIRE(exited(stack("deploy -y")));
  }
  CHECK(omits(names("secrets"), "davit.stack.platform"));
  CHECK(int_at(history().at(0), "number") == 2);
}

TEST_CASE_FIXTURE(HistoryScenario, "a target gets only what the targets that it needs have") {
  const auto release = [&](const std::string& web, const std::string& db) {
    const std::string more = ", overrides: {prod: {namespace: " + ns + "-prod}}";
    write_stack(app("web", config_map("web", "a: " + web), more) + app("db", config_map("db", "a: " + db), more),
                "[{name: staging}, {name: prod, needs: [staging]}]");
  };
  release("one", "one");
  REQUIRE(exited(stack("deploy -y")));
  release("two", "one");
  cluster.audit();
  CHECK(refused(stack("deploy -y --target prod"), {"needs staging, which has changes pending: web", "--skip-needs"}));
  CHECK(exited(stack("deploy -y --target prod -a db")));
  const std::string saved = folder.path("plan");
  CHECK(says(ended(stack("diff --target prod --out " + saved)).err, "changes pending"));
  CHECK(refused(cluster.davit("deploy --plan " + saved), {"changes pending: web"}));
  CHECK(cluster.audit().writes().empty());
  REQUIRE(exited(stack("deploy -y --target staging")));
  REQUIRE(exited(cluster.davit("deploy --plan " + saved)));
  release("two", "two");
  REQUIRE(exited(stack("deploy -y --target prod --skip-needs")));
  CHECK(history("--target staging").size() == 2);
  CHECK(history("--target prod").size() == 3);
  CHECK(refused(stack("rollback -y --to 1"), {"--to needs --target"}));
  REQUIRE(exited(stack("rollback -y --target prod --to 1")));
  CHECK(text_at(cluster.get("configmap/web -n " + ns + "-prod"), "data.a") == "one");
  CHECK(value("configmap/web", "data.a") == "two");
}

TEST_CASE_FIXTURE(HistoryScenario, "the first plan of 20 apps fits a screen, with all rights and exposure") {
  std::string apps;
  for (int index = 0; index < 20; ++index) {
    const std::string name = "service-" + std::to_string(index);
    std::string manifests = workload(name) + identity(ns, name) + service(name, "type: LoadBalancer") + secret(name) +
                            hook_job(name, "pre-install");
    for (int map = 0; map < 6; ++map) manifests += config_map(name + "-" + std::to_string(map));
    apps += app(name, manifests);
  }
  write_stack(apps);
  const std::string text = ended(stack("diff")).all();
  CHECK_MESSAGE(occurrences(text, "\n") <= 50, text);
  const std::string comment = ended(stack("diff -o markdown")).out;
  const std::string open = comment.substr(0, comment.find("<details>"));
  CHECK(occurrences(open, "13 to create") == 20);
  for (const std::string& shown : {text, open}) {
    CHECK(occurrences(shown, "Service/service-") == 20);
    CHECK(occurrences(shown, "ServiceAccount/service-") == 20);
  }
  CHECK(says(ended(stack("diff -c")).out, "ConfigMap/service-19-5"));
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
