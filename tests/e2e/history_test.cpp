// Revisions, rollback, drift, saved plans and renaming.
#include <filesystem>

#include "base/bytes.hpp"
#include "source/files.hpp"
#include "support/scenario.hpp"

namespace davit::test {
namespace {

std::string release(int number) { return config_map("settings", "release: '" + std::to_string(number) + "'"); }

std::string outcomes_of(const Scenario& scenario) {
  Words outcomes;
  const Json history = json_of(scenario.davit("history -a app -o json"));
  for (const Json& each : list_at(history, "revisions")) {
    outcomes.push_back(to_json(at(each, "number")) + ":" + text_at(each, "outcome"));
  }
  return join(outcomes, " ");
}

std::size_t stored_parts(const Scenario& scenario) {
  return words(scenario.names("secrets", "-l davit/revision")).size();
}

}  // namespace

TEST_SUITE_BEGIN("history");

TEST_CASE_FIXTURE(Scenario,
                  "each deploy that changes something is a revision, and rollback returns to the last good one") {
  REQUIRE(exited(deploy(release(1) + secret("first"), "--message=one")));
  CHECK(refused(davit("rollback -a app -y"), {"no earlier revision"}));
  REQUIRE(exited(deploy(release(1) + secret("first"))));
  REQUIRE(exited(deploy(release(2) + account("second"))));
  REQUIRE(
      exited(deploy(release(3) + workload("job", {.kind = "Job", .image = "failing", .spec = "backoffLimit: 0"})), 1));
  REQUIRE(
      exited(deploy(release(4) + workload("job", {.kind = "Job", .image = "failing", .spec = "backoffLimit: 0"})), 1));
  CHECK(outcomes_of(*this) == "1:succeeded 2:succeeded 3:failed 4:failed");
  CHECK(says(davit("history -a app").out, "2 created"));
  CHECK(says(davit("history -a app").out, "one\n"));

  CHECK(refused(davit("rollback -a app"), {"~ update   ConfigMap/settings", "- delete   Job/job", "--yes"}));
  CHECK(says(davit("rollback -a app -y").err, "Rolling back to revision 2"));
  CHECK(value("configmap/settings", "data.release") == "2");
  CHECK_FALSE(exists("job/job"));
  REQUIRE(exited(davit("rollback -a app -y --to 1")));
  CHECK(value("secret/first", "data.password") == "aHVudGVyMjI=");
  CHECK_FALSE(exists("serviceaccount/second"));
  CHECK(says(davit("history -a app").out, "rollback to revision 1"));
  CHECK(refused(davit("rollback -a app -y --to 40"), {"no revision 40"}));

  REQUIRE(exited(remove()));
  CHECK(stored_parts(*this) == 0);
}

TEST_CASE_FIXTURE(Scenario, "--rollback-on-failure goes back unasked, and still exits with 1") {
  const std::string broken = release(2) + workload("web", {.image = "crashing"});
  CHECK(refused(deploy(broken, "--rollback-on-failure"), {"no earlier revision", "It was not rolled back"}));
  REQUIRE(exited(deploy(release(1) + workload("web"))));
  const Ran ran = deploy(broken, "--rollback-on-failure -o json");
  CHECK(exited(ran, 1));
  CHECK(int_at(json_of(ran), "rollback.to") == 2);
  CHECK(value("configmap/settings", "data.release") == "1");
  CHECK(outcomes_of(*this) == "1:failed 2:succeeded 3:failed 4:succeeded");
  CHECK(says(davit("rollback -a app -y").err, "--to chooses another"));
  REQUIRE(exited(deploy(account("extra"), "--patch")));
  CHECK(refused(deploy(broken, "--rollback-on-failure"), {"covered only part of the app", "It was not rolled back"}));
}

TEST_CASE_FIXTURE(Scenario,
                  "--history-max bounds the history but keeps the last good revision, and 0 stores no manifests") {
  for (int number = 1; number <= 3; ++number) REQUIRE(exited(deploy(release(number), "--history-max 2")));
  CHECK(outcomes_of(*this) == "2:succeeded 3:succeeded");
  CHECK(stored_parts(*this) == 2);
  REQUIRE(exited(
      deploy(release(4) + workload("web", {.image = "missing"}), "--app-changes-max-to-keep 1 --wait-timeout 1s"), 1));
  CHECK(outcomes_of(*this) == "3:succeeded 4:failed");
  REQUIRE(exited(deploy(release(5), "--history-max 0")));
  CHECK(stored_parts(*this) == 0);
  CHECK(refused(davit("rollback -a app -y"), {"revision 3 are not stored"}));
}

TEST_CASE_FIXTURE(Scenario, "manifests that are larger than a Secret come back whole") {
  const std::string first = random_hex(900'000);
  const std::string large = config_map("a", "k: x" + first) + config_map("b", "k: x" + random_hex(900'000)) +
                            config_map("c", "k: x" + random_hex(900'000));
  REQUIRE(exited(deploy(large)));
  CHECK(stored_parts(*this) > 1);
  REQUIRE(exited(deploy(release(2))));
  REQUIRE(exited(davit("rollback -a app -y")));
  CHECK((value("configmap/a", "data.k") == "x" + first));
}

TEST_CASE_FIXTURE(
    Scenario,
    "a user without rights to Secrets deploys with a warning, and deleting the app still removes its history") {
  const std::string as = user_with("{apiGroups: [''], resources: [configmaps], verbs: ['*']}");
  REQUIRE(exited(deploy(release(1))));
  const Ran ran = deploy(release(2), as);
  CHECK(exited(ran));
  CHECK(says(ran.err, "manifests are not stored"));
  const std::string flags =
      "--history-max 5 --history-max 0 -a other --dangerous-override-ownership-of-existing-resources";
  CHECK(omits(deploy(release(3), flags + as), "warning"));
  REQUIRE(exited(remove(as)));
  CHECK(eventually([&] { return stored_parts(*this) == 0; }));
}

TEST_CASE_FIXTURE(Scenario, "diff without -f reports drift from the last revision") {
  REQUIRE(exited(deploy(release(1) + account("robot") + config_map("stamped" + kapp({{"nonce", ""}})))));
  CHECK(exited(davit("diff -a app --exit-code"), 0));
  patch("configmap/settings", "data: {release: edited}");
  kubectl("delete serviceaccount robot");
  const Ran ran = davit("diff -a app --exit-code");
  CHECK(exited(ran, 3));
  CHECK(says(ran.out, "data.release: edited -> "));
  CHECK(omits(ran.out, "added by hand"));
  patch("configmap/settings", "data: {more: theirs}");
  CHECK(says(davit("diff -a app").out, "data.more: theirs -> (none)"));
  CHECK(
      says(to_json(json_of(davit("diff -a app -o json --revert-edits=false"))["notes"]), "added by hand: data.more."));
  CHECK(says(ran.out, "+ create   ServiceAccount/robot"));
  CHECK(refused(davit("diff -a apq"), {"there is no app apq", "Did you mean app?"}));
  CHECK(says(davit("delete -a apq -y").err, "Did you mean app?"));
  CHECK(says(cluster.davit("history -a app -n default").err, "Did you mean -n test-"));
}

TEST_CASE_FIXTURE(Scenario, "a saved plan is private, and is applied as it was saved with no further flag") {
  REQUIRE(exited(deploy(release(1) + account("old") + workload("web"))));
  const std::string file = folder.write("plan", "");
  REQUIRE(exited(diff(release(2) + secret("login") + workload("web", {.image = "app:2"}), "--out " + file), 3));
  CHECK(std::filesystem::status(file).permissions() ==
        (std::filesystem::perms::owner_read | std::filesystem::perms::owner_write));
  CHECK(refused(davit("deploy --plan " + file + " --take-over"), {"--take-over cannot be combined with --plan"}));
  CHECK(refused(davit("deploy -a other --plan " + file), {"the plan is for the app app"}));
  kubectl("patch deployment web --subresource status --type merge -p {\"status\":{\"collisionCount\":1}}");
  REQUIRE(exited(cluster.davit("deploy --plan " + file)));
  CHECK(value("configmap/settings", "data.release") == "2");
  CHECK(exists("secret/login"));
  CHECK_FALSE(exists("serviceaccount/old"));
  CHECK(refused(cluster.davit("deploy --plan " + file), {"the app has moved on", "nothing was changed"}));
}

TEST_CASE_FIXTURE(
    Scenario, "a saved plan is refused when an affected object changed, on another cluster, and when it is not one") {
  REQUIRE(exited(deploy(release(1) + config_map("going") + config_map("staying"))));
  const std::string file = folder.path("plan");
  const auto save = [&] { REQUIRE(exited(diff(release(2) + config_map("staying"), "--out " + file), 3)); };
  for (const std::string name : {"settings", "going", "staying"}) {
    save();
    patch("configmap/" + name, "data: {a: theirs}");
    CHECK(refused(cluster.davit("deploy --plan " + file), {"this has changed: ConfigMap/" + name}));
  }
  save();
  const std::string text = source::read_file(file);
  const auto with = [&](const std::string& content) {
    return cluster.davit("deploy --plan " + folder.write("edited", content));
  };
  CHECK(refused(with(replace_all(text, value("namespace/kube-system", "metadata.uid"), "another")),
                {"made for another cluster"}));
  CHECK(refused(with(replace_all(text, "\"format\":1", "\"format\":2")), {"Upgrade davit"}));
  CHECK(refused(with(replace_all(text, "\"options\"", "\"lost\"")), {"damaged"}));
  CHECK(refused(with(release(1)), {"not a saved plan"}));
  CHECK(value("configmap/settings", "data.release") == "1");
}

TEST_CASE_FIXTURE(Scenario, "rename moves the record and its history, and restarts nothing") {
  const std::string manifests = release(2) + workload("web");
  REQUIRE(exited(deploy(release(1) + workload("web"))));
  REQUIRE(exited(deploy(manifests)));
  REQUIRE(exited(deploy(account("taken"), "-a taken")));
  const std::string pods = names("pods");
  CHECK(refused(davit("rename -a app --new-name taken -y"), {"there is an app taken"}));
  CHECK(refused(davit("rename -a app --new-namespace nowhere -y"), {"nowhere"}));
  CHECK(exited(diff(manifests), 0));

  REQUIRE(exited(davit("rename -a app --new-name store --new-namespace default -y")));
  const std::string moved = "-a store --app-namespace default";
  CHECK(exited(diff(manifests, moved), 0));
  CHECK(refused(deploy(manifests), {"belongs to the app default/store"}));
  CHECK(refused(deploy(manifests, "-a store"), {"pass --app-namespace default"}));
  REQUIRE(exited(davit("rollback -y " + moved)));
  CHECK(value("configmap/settings", "data.release") == "1");
  CHECK(names("pods") == pods);
  CHECK(stored_parts(*this) == 1);
}

TEST_CASE_FIXTURE(Scenario, "a rename that was cut short says so, and finishes when it is run again") {
  REQUIRE(exited(deploy(release(1) + account("robot"))));
  const std::string as = user_with("{apiGroups: [''], resources: [configmaps, secrets], verbs: ['*']}");
  CHECK(refused(davit("rename -a app --new-name store -y" + as), {"ServiceAccount/robot", "finish the rename"}));
  CHECK(refused(remove(), {"was being renamed"}));
  REQUIRE(exited(davit("rename -a app --new-name store -y")));
  CHECK(names("configmaps", "-l davit/record") == "davit.store");
  CHECK(exited(davit("diff -a store --exit-code"), 0));
}

TEST_CASE_FIXTURE(Scenario, "an unasked rollback does not delete what the failed run took over") {
  REQUIRE(exited(deploy(release(1))));
  apply(config_map("older"));
  REQUIRE(exited(deploy(release(2) + config_map("older") + workload("web", {.image = "crashing"}),
                        "--take-over --rollback-on-failure"),
                 1));
  CHECK(names("configmaps,deployments", "-l davit/app") == "older settings");
}

TEST_CASE_FIXTURE(Scenario, "a saved plan can rename the app and prune") {
  REQUIRE(exited(deploy(release(1) + config_map("going"), "-a old")));
  REQUIRE(exited(diff(release(1), "--prev-app old --out " + folder.path("plan")), 3));
  CHECK(exited(cluster.davit("deploy --plan " + folder.path("plan"))));
  CHECK(names("configmaps") == "davit.app kube-root-ca.crt settings");
}

TEST_CASE_FIXTURE(Scenario, "a record of format 2 opens whole, with its revisions and a plan that was saved for it") {
  const std::string fixture = "tests/fixtures/format-2/";
  ns = "second";
  cluster.kubectl("create namespace second");
  kubectl("apply --server-side --field-manager davit -f " + fixture + "stored.json");
  CHECK(exited(davit("diff -a fixture --exit-code"), 0));
  CHECK(says(davit("graph -a fixture --delete").out, "delete before deleting accounts"));
  CHECK(says(davit("list --filter-labels team=blue").out, "fixture"));

  cluster.audit();
  CHECK(says(davit("deploy -a fixture -f " + fixture + "manifests.yaml").out, "No changes: 2 unchanged"));
  CHECK(cluster.audit().writes() == Words{"davit patch configmaps second/davit.fixture"});
  CHECK(value("configmap/davit.fixture", "data.format") == "3");

  // Only the UIDs differ on this cluster.
  Json plan = parse_json(source::read_file(fixture + "plan.json")).value_or(Json());
  plan["cluster"]["uid"] = value("namespace/kube-system", "metadata.uid");
  plan["writes"][0][4] =
      "update " + value("configmap/settings", "metadata.uid") + "/" + split(text_of(plan["writes"][0][4]), '/').back();
  REQUIRE(exited(davit("deploy --plan " + folder.write("plan.json", to_json(plan)))));
  CHECK(value("configmap/settings", "data.release") == "third");
  REQUIRE(exited(davit("rollback -a fixture --to 1 -y")));
  CHECK(says(davit("diff --plan " + folder.path("plan.json")).out, "~ update   ConfigMap/settings"));
  CHECK(says(davit("history -a fixture --diff 2").out, "first -> second"));
  CHECK(value("configmap/settings", "data.release") == "first");
}

TEST_CASE_FIXTURE(Scenario, "what 0.2.1 adopted is released, after a plan and a rollback that it stored") {
  const std::string fixture = "tests/fixtures/format-2-adopted/";
  ns = "adopter";
  cluster.kubectl("create namespace adopter");
  kubectl("apply --server-side --field-manager davit -f " + fixture + "stored.json");
  CHECK(exited(davit("doctor")));
  Json plan = parse_json(source::read_file(fixture + "plan.json")).value_or(Json());
  plan["cluster"]["uid"] = value("namespace/kube-system", "metadata.uid");
  CHECK(says(davit("deploy --plan " + folder.write("plan.json", to_json(plan))).out, "1 created, 2 unchanged"));
  CHECK(says(davit("rollback -a fixture --to 1 -y").out, "1 updated, 1 deleted"));
  CHECK(says(davit("delete -a fixture -y").out, "1 deleted, 1 released"));
  CHECK(exists("serviceaccount/robot"));
}

TEST_CASE_FIXTURE(Scenario, "a record of format 3 opens whole") {
  ns = "third";
  cluster.kubectl("create namespace third");
  kubectl("apply --server-side --field-manager davit -f tests/fixtures/format-3/stored.json");
  CHECK(exited(davit("diff -a fixture --exit-code"), 0));
  CHECK(says(davit("inspect -a fixture -o json").out, "the input's rule for the core group"));
  kubectl("annotate serviceaccount/robot davit/adopted-");
  CHECK(says(davit("delete -a fixture --diff-run").out, "1 to delete, 1 to release"));
  REQUIRE(exited(davit("rollback -a fixture --to 2 -y")));
  CHECK(value("configmap/settings", "data.release") == "second");
  const Json app = parse_json(value("configmap/davit.fixture", "data.app")).value_or(Json());
  CHECK(int_at(app, "settings.history-max") == 50);
  CHECK(int_at(app.at("revisions").at(2), "rollback-to") == 1);
}

TEST_SUITE_END();

}  // namespace davit::test
