// No flag is ignored. Each flag in the manual is given to each use of its command, and the run must differ from the one
// without the flag: by an effect, by a refusal, or by saying that the flag has no effect. A new flag or command fails
// here until it has a row.
#include <filesystem>
#include <regex>

#include <fmt/core.h>

#include "source/files.hpp"
#include "support/stacks.hpp"

namespace davit::test {
namespace {

// None of these writes. In a line, @ stands for the scenario's folder and ~ for its namespace.
const std::multimap<std::string, std::string> command_uses{
    {"deploy", "-n ~ -a web -f @web.yaml --diff-run"},
    {"deploy", "-s @stack.yaml --diff-run"},
    {"diff", "-n ~ -a web -f @web.yaml"},
    {"diff", "-s @stack.yaml"},
    {"delete", "-n ~ -a web --diff-run"},
    {"delete", "-s @stack.yaml --diff-run"},
    {"rollback", "-n ~ -a web --diff-run"},
    {"rollback", "-s @stack.yaml --target one --diff-run"},
    {"release", "-n ~ -a web --diff-run"},
    {"release", "-s @stack.yaml --diff-run"},
    {"list", "-n ~"},
    {"inspect", "-n ~ -a web"},
    {"inspect", "-s @stack.yaml"},
    {"doctor", "-n ~"},
    {"wait", "-n ~ -a web"},
    {"wait", "-s @stack.yaml"},
    {"test", "-n ~ -a web"},
    {"test", "-s @stack.yaml"},
    {"health", "-f @web.yaml"},
    {"logs", "-n ~ -a web"},
    {"history", "-n ~ -a web"},
    {"history", "-s @stack.yaml"},
    {"render", "-n ~ -f @web.yaml"},
    {"render", "-s @stack.yaml"},
    {"graph", "-n ~ -a web"},
    {"graph", "-s @stack.yaml"},
    {"rename", "-n ~ -a web --new-name site"},
    {"rbac", "-n ~ -a web -f @web.yaml --service-account ci"},
    {"rbac", "-s @stack.yaml --service-account ci"},
    {"guard", "-n ~ -f @web.yaml"},
    {"service-account list", "-n ~"},
    {"service-account export", "-n ~ robot"},
    {"service-account token", "-n ~ robot"},
    {"label", "-n ~ -a web"},
    {"app-change list", "-n ~ -a web"},
    {"app-change garbage-collect", "-n ~ -a web"},
    {"app-group deploy", "-n ~ -g group -d @group --diff-run"},
    {"app-group delete", "-n ~ -g group --diff-run"},
    {"completion", "bash"},
    {"version", ""},
};

struct FlagProbe {
  std::string given;  // The flag, with a value.
  std::string with;   // Given to both runs, if the command has the first of these flags.
  std::string more;   // Manifests that the app has in both runs.
};

// The flags that need only a value.
const std::string plain_probes = R"(--namespace other|--kubeconfig @missing|--context other|--as nobody|--debug|
--as-group nobody|--json|--kubeconfig-yaml {}|--color always|--column name|--tty=false|--request-timeout 1ms|
--kube-api-qps 1|--kube-api-burst 1|--profile cpu|--profile-output @profile|--yes|--warnings=false|
--app db|--app-namespace other|--file @db.yaml|--kustomize @missing|--chart @missing|--repo none|
--chart-version 1|--values @db.yaml|--set a=b|--set-string a=b|--set-file a=@db.yaml|--set-json a=1|--set-literal a=b|
--release-name other|--plain-http|--skip-crds|--skip-schema-validation|--kube-version 1.30.0|--api-versions a/v1|
--kustomize-option=--enable-helm|--regenerate|--render-timeout 1ns|--into-ns default|--map-ns a=b|
--stack @missing|--target two|--plan @missing|--out @plan|--drift|--exit-code|--output json|--parallel 1|
--diff-changes|--fail-on data-loss|--max-deletes 0|--take-over|--revert-edits|--migrate-stored-versions|
--create-namespace|--no-hooks|
--sa-annotation robot:a=b|--guard|--diff-run=false|--diff-exit-status|--apply-exit-status|--diff-summary=false|
--diff-changes-yaml|--diff-filter {"ops":["add"]}|--diff-line-numbers|--diff-anchored|--diff-mask|
--diff-against-last-applied|--diff-ui-alpha|--history-max 0|--apply-default-update-strategy skip|
--filter {"resource":{"kinds":["Secret"]}}|--filter-kind Secret|--filter-name login|--filter-ns other|
--filter-kind-name Secret/login|--filter-kind-ns Secret/~|--filter-kind-ns-name Secret/~/login|--filter-labels a=b|
--filter-age 100h+|--dangerous-scope-to-fallback-allowed-namespaces|--patch|--labels a=b|--allow-check|--allow-ns ~|
--allow-all-ns|--allow-cluster|--sort|--existing-non-labeled-resources-check|
--existing-non-labeled-resources-check-concurrency 1|--app-metadata-file-output @metadata|--prev-app db|
--preflight PermissionValidation|--default-label-scoping-rules=false|--dangerous-ignore-failing-api-services|
--dangerous-disable-gk-scoping|--dangerous-delete-foreign|--dangerous-allow-empty-list-of-resources|
--wait=false|--wait-timeout 1s|--wait-resource-timeout 1s|--apply-timeout 1s|--lock-timeout 1s|--fail-early=false|
--apply-concurrency 1|--exit-early-on-apply-error|--exit-early-on-wait-error|--message note|--rollback-on-failure|
--logs=false|--logs-all|--apply-check-interval 1s|--wait-check-interval 1s|--wait-concurrency 1|--wait-ignored|
--apply-ignored|--to 2|--all-namespaces|--tree|--raw|--status|--managed-fields|--stuck-after 1s|--fix|
--beyond-namespace|--dangerous-remove-finalizers|--lines 0|--pod-name other|--container-name other|
--container-tag=false|--show 1|--diff 2|--show-secrets|--offline|--delete|--why Secret/login|--new-name other|
--new-namespace other|--service-account other|--for preview|--escalate|--for-controller|--duration 1s|--as-kubeconfig|
--selector a=b|--var a=b|--var-file @missing|--base none|--skip-needs|--delete-claims|
--before 2000-01-01|--after 2999-01-01|--max 1|--group other|--directory @missing)";

std::map<std::string, FlagProbe> flag_probes() {
  std::vector<FlagProbe> all{
      {"--with-needs", "--app web"},
      {"--ignore-dependents", "--app db"},
      {"--follow", "--json"},
      {"--diff-context 0", "--diff-changes"},
      {"--skip-unserved", "", object("unserved.example.com/v1", "Thing", "thing")},
      {"--check=false", "", config_map("refused", "'bad key': b")},
      {"--dangerous-override-ownership-of-existing-resources", "", config_map("of-group")},
  };
  for (const std::string& each : split(plain_probes, '|')) all.push_back({std::string(trim(each))});
  std::map<std::string, FlagProbe> probes;
  for (const FlagProbe& each : all) probes[each.given.substr(0, each.given.find_first_of(" ="))] = each;
  return probes;
}

// The flags that act only in a situation which these uses do not bring about. Each must be in another test. `uses` is a
// regular expression.
struct ShownElsewhere {
  std::string uses;
  std::string flags;
};
const std::vector<ShownElsewhere> shown_elsewhere{
    // While a run asks, writes or waits.
    {"", "--yes --wait --wait-timeout --wait-resource-timeout --apply-timeout --lock-timeout --fail-early --message"},
    {"", "--apply-concurrency --exit-early-on-apply-error --exit-early-on-wait-error --logs --logs-all --labels"},
    {" -s ", "--parallel"},
    {"^(rename|app-change garbage)", "--app --new-name --new-namespace --max"},
    // When a server or a program is slow, or warns.
    {"", "--request-timeout --warnings"},
    {" -f ", "--render-timeout"},
    // When there is something to connect to, to colour, or to show in full.
    {"^(graph -s|guard|health|render|completion|version)", "--as --as-group --debug --kubeconfig-yaml"},
    {"^(health|completion|version)", "--namespace --kubeconfig --context"},
    {"^(?!deploy)", "--color --tty"},
    {"^(delete|diff|rollback|app-group)", "--diff-changes --diff-context --diff-summary"},
    // When the cluster or the input has the trouble that the flag is for.
    {"", "--dangerous-delete-foreign --delete-claims --migrate-stored-versions"},
    {"^(deploy -n|diff -n|delete -n|app-group)",
     "--dangerous-ignore-failing-api-services --dangerous-disable-gk-scoping --prev-app"},
    {"^(deploy -n|diff -n|app-group)",
     "--dangerous-allow-empty-list-of-resources --default-label-scoping-rules --preflight --create-namespace"},
    {"^(deploy|diff) -s", "--ignore-dependents"},
    {"^rollback", "--take-over --skip-unserved --create-namespace --check"},
    {"^app-group deploy", "--revert-edits --no-hooks --dangerous-override-ownership-of-existing-resources"},
    {"^doctor", "--stuck-after --fix"},
    {"^logs", "--lines --container-tag"},
    {"^render", "--app --offline"},
    {"^rbac -n", "--sa-annotation"},
    {"^rbac", "--apply-default-update-strategy"},
    {"^guard", "--file"},
    {"^list", "--all-namespaces"},
};

// By the command; those of every command are under "".
std::map<std::string, Words> flags_in_manual() {
  const std::regex flag(R"(\n {2,6}(?:-[a-zA-Z], )?(--[a-z-]+))");
  const auto flags_of = [&](const std::string& command) {
    const std::string help = ended(run(words(davit_program() + " " + command + " --help-all"))).out;
    Words found;
    for (std::sregex_iterator each(help.begin(), help.end(), flag), end; each != end; ++each)
      found.push_back((*each)[1]);
    std::erase_if(found, [](const std::string& each) { return each.starts_with("--help"); });
    return found;
  };
  std::map<std::string, Words> flags{{"", flags_of("version")}};
  for (const std::string& line : split(ended(run({davit_program(), "__manual", "markdown"})).out, '\n')) {
    const std::string command = line.starts_with("## davit ") ? line.substr(std::string_view("## davit ").size()) : "";
    if (!command.empty())
      flags[command] = filtered(flags_of(command), [&](const std::string& each) { return !is_among(each, flags[""]); });
  }
  return flags;
}

// A stack whose app web has two revisions, an edit by hand and new manifests; and an app group.
struct FlagWorld : StackScenario {
  FlagWorld() {
    cluster.apply(definition("Bundle"));
    const std::string db = app("db", secret("login"), ", targets: [one]");
    const std::string far = "- {name: far, command: [cat, far.yaml], targets: [two]}\n";
    const std::string targets = "[{name: one}, {name: two}]";
    folder.write("far.yaml", config_map("far"));
    const std::string claim = object("v1", "PersistentVolumeClaim", "data",
                                     "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}");
    for (const std::string& more : {settings("first"), settings("second") + claim}) {
      write_stack(db + far + app("web", lasting() + more, ", targets: [one]"), targets);
      REQUIRE(exited(stack("deploy -y")));
    }
    folder.write("group/a/web.yaml", config_map("of-group") + hook_job("of-group", "pre-delete") +
                                         replace_all(claim, "name: data", "name: of-group"));
    REQUIRE(exited(davit("app-group deploy -y -g group -d " + folder.path("group"))));
    patch("configmap/settings", "data: {added: by-hand}");
    apply(config_map("theirs"));
    await_ready("bundle/web");
    write_manifests("");
  }

  static std::string settings(const std::string& value) {
    return config_map("settings", R"(text: "1\n2\n3\n)" + value + R"(\n4\n5\n")");
  }
  [[nodiscard]] std::string lasting() const {
    return workload("web", {.container = "envFrom: [{secretRef: {name: login}}]"}) + identity(ns, "robot") +
           custom("Bundle", "web", "serviceAccountName: robot") + secret("token") +
           hook_job("hook", "pre-upgrade,pre-rollback,pre-delete");
  }
  void write_manifests(const std::string& more) const {
    folder.write("web.yaml", lasting() + settings("third") + config_map("theirs") + config_map("new") + more);
    folder.write("group/a/web.yaml", config_map("of-group", "a: c") + config_map("theirs") + account("robot2") + more);
  }

  // All that a user sees of a run, but for times and the widths of columns.
  [[nodiscard]] std::string seen(const std::string& line) const {
    static const std::regex time(R"(\b[0-9.]+(m?s|m[0-9]*s?)\b *|eyJ[\w.-]+)");
    const Ran ran = cluster.davit(replace_all(replace_all(line, "@", folder.path()), "~", ns));
    return fmt::format("exit code {}\n{}", ran.code, join(words(std::regex_replace(ran.all(), time, "")), " "));
  }

  // `usual` is what is seen without any probe.
  [[nodiscard]] bool shows(const std::string& use, const std::string& usual, const FlagProbe& probe,
                           const Words& flags) const {
    const bool has_with = !probe.with.empty() && is_among(words(probe.with).front(), flags);
    const std::string line = use + " " + (has_with ? probe.with : "");
    if (!probe.more.empty()) write_manifests(probe.more);
    const std::string without = has_with || !probe.more.empty() ? seen(line) : usual;
    const std::string with = seen(line + " " + probe.given);
    if (!probe.more.empty()) write_manifests("");
    for (const char* slip : {"unknown flag", ": expected ", "not a duration", "fault in davit"})
      CHECK_MESSAGE(omits(with, slip), line, " ", probe.given);
    return with != without;
  }
};

bool is_shown_elsewhere(const std::string& use, const std::string& flag) {
  return std::ranges::any_of(shown_elsewhere, [&](const ShownElsewhere& each) {
    return is_among(flag, words(each.flags)) && std::regex_search(use, std::regex(each.uses));
  });
}

TEST_SUITE_BEGIN("flags");

TEST_CASE_FIXTURE(FlagWorld, "every flag of every command has an effect, is refused, or says that it has none") {
  const std::map<std::string, FlagProbe> probes = flag_probes();
  std::map<std::string, Words> manual = flags_in_manual();
  const Words of_all = manual.extract("").mapped();
  REQUIRE(is_among("--as-group", of_all));
  for (auto& [command, flags] : manual) {
    REQUIRE_MESSAGE(command_uses.contains(command), "give this command a use: ", command);
    // The others are handled before a command starts.
    append(flags, command == "deploy"
                      ? of_all
                      : Words{"--namespace", "--kubeconfig", "--context", "--as", "--column", "--json"});
    for (auto [each, end] = command_uses.equal_range(command); each != end; ++each) {
      const std::string use = command + " " + each->second;
      const std::string usual = seen(use);
      CHECK_MESSAGE((usual.starts_with("exit code 0") || contains(usual, "--yes") || command == "health"), use, usual);
      Words ignored;
      for (const std::string& flag : flags) {
        // An app group gives these to the apps that it deletes.
        const std::string like = probes.contains(flag) ? flag : replace_all(flag, "--delete-", "--");
        REQUIRE_MESSAGE(probes.contains(like), "give this flag a probe: ", flag);
        FlagProbe probe = probes.at(like);
        probe.given.replace(0, like.size(), flag);
        if (command == "history" && flag == "--values") probe.given = "--values 1";
        if (!is_shown_elsewhere(use, like) && !shows(use, usual, probe, flags)) ignored.push_back(flag);
      }
      CHECK_MESSAGE(ignored.empty(), use, " ignores ", join(ignored, " "));
      // Otherwise any flag would seem to have an effect.
      CHECK_MESSAGE(seen(use) == usual, use);
    }
  }
}

TEST_CASE("a flag that no probe shows at work is in another test") {
  std::string tests;
  for (const auto& each : std::filesystem::directory_iterator("tests/e2e")) {
    if (each.path().filename() != "flags_test.cpp") tests += source::read_file(each.path().string());
  }
  const std::map<std::string, std::string> short_names{{"--app", " -a "},  {"--namespace", " -n "},
                                                       {"--file", " -f "}, {"--all-namespaces", " -A"},
                                                       {"--yes", " -y"},   {"--diff-changes", " -c"}};
  for (const ShownElsewhere& row : shown_elsewhere) {
    for (const std::string& flag : words(row.flags))
      CHECK_MESSAGE(contains(tests, short_names.contains(flag) ? short_names.at(flag) : flag), flag);
  }
}

TEST_CASE_FIXTURE(StackScenario, "the flags for waiting reach the apps of a stack, and win over the file") {
  const std::string endless = workload("endless", {.kind = "Job", .image = "endless"});
  write_stack(app("web", endless, ", wait: true, waitTimeout: 1h"));
  CHECK(exited(stack("deploy -y --wait=false --message noted")));
  CHECK(says(davit("history -a web").out, "noted"));
  for (const std::string flag : {"--wait-timeout", "--wait-resource-timeout"})
    CHECK(refused(stack("deploy -y " + flag + " 1s"), {"Job/endless"}));
  CHECK(refused(stack("wait --wait-timeout 1s"), {"Job/endless"}));
  write_stack(
      app("web", endless + workload("failing", {.kind = "Job", .image = "failing", .spec = "backoffLimit: 0"})));
  CHECK(refused(stack("deploy -y --exit-early-on-wait-error"), {"Job/failing"}));
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
