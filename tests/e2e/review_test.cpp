// diff --base, with the real git and no cluster at all.
#include "source/files.hpp"
#include "support/charts.hpp"
#include "support/upgrades.hpp"

namespace davit::test {
namespace {

struct Repository {
  Repository() {
    for (const char* name : {"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "TMPDIR"}) variables[name] = home.path();
    // Reading this would fail.
    variables["KUBECONFIG"] = home.write("kubeconfig", "{");
    git("init -q -b main");
    commit();
  }
  std::string git(const std::string& arguments) const {
    return ended(
               run(words("git -c user.name=test -c user.email=test@example.com -C " + folder.path() + " " + arguments),
                   "", variables))
        .out;
  }
  void commit() const {
    git("add -A");
    git("commit -q --allow-empty -m change");
  }
  // @ stands for the repository.
  [[nodiscard]] Ran diff(const std::string& flags, const std::string& base = "main") const {
    return run(words(davit_program() + " diff --base " + base + " " + replace_all(flags, "@", folder.path())), "",
               variables);
  }
  void write_stack(const std::string& apps) const {
    folder.write("deploy/stack.yaml", "apiVersion: davit/v1\nkind: Stack\nname: shop\napps:\n" + apps);
  }
  [[nodiscard]] std::string all_files() const {
    std::string all;
    for (const auto& each : std::filesystem::recursive_directory_iterator(folder.path()))
      all += each.path().string() + (each.is_regular_file() ? source::read_file(each.path()) : "");
    return all;
  }

  Folder folder;
  Folder home;
  Variables variables;
};

Words codes_in(const Json& plan) {
  return mapped(list_at(plan, "findings"), [](const Json& each) { return text_at(each, "code"); });
}

// Such as "update web".
Words changes_in(const Json& plan, const char* pattern) {
  Words found;
  for (const Json* each : find_all(plan, pattern)) {
    if (text_at(*each, "action") != "unchanged")
      found.push_back(text_at(*each, "action") + " " + text_at(*each, "name"));
  }
  std::ranges::sort(found);
  return found;
}

std::string large_claim(const std::string& name) {
  return object("v1", "PersistentVolumeClaim", name,
                "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 50Gi}}}");
}

TEST_SUITE_BEGIN("review");

TEST_CASE_FIXTURE(Repository, "a stack is compared with a revision, and the repository stays as it was") {
  const std::string stack = "-s @deploy/stack.yaml ";
  folder.write(".gitattributes", "* export-ignore\n");
  folder.write("deploy/web.yaml", workload("web", {.pod = "serviceAccountName: made-elsewhere"}) +
                                      large_claim("uploads") + large_claim("moving") + custom("Unknown", "one"));
  folder.write("old.yaml", secret("old"));
  write_stack("- {name: web, files: [web.yaml]}\n- {name: old, files: [" + folder.path("old.yaml") + "]}\n");
  CHECK(changes_in(json_of(diff(stack + "-o json")), "apps[].changes[]").size() == 5);
  commit();
  CHECK(says(ended(diff(stack + "--exit-code")).out, "not the cluster"));

  folder.write("deploy/web.yaml", workload("web", {.image = "app:2", .pod = "serviceAccountName: made-elsewhere"}) +
                                      custom("Unknown", "one"));
  folder.write("deploy/new.yaml", large_claim("moving"));
  std::filesystem::remove(folder.path("old.yaml"));
  write_stack("- {name: web, files: [web.yaml]}\n- {name: new, files: [new.yaml]}\n");
  const std::string before = all_files();
  const Json plan = json_of(ended(diff(stack + "-o json --exit-code"), 3));
  CHECK(changes_in(plan, "apps[].changes[]") ==
        Words{"delete old", "delete uploads", "take-over moving", "update web"});
  CHECK(codes_in(plan) == Words{"data-loss", "restart"});
  CHECK(text_at(plan, "base.commit") == trim(git("rev-parse main")));
  for (const char* format : {"text", "markdown"}) {
    const std::string shown = ended(diff(stack + "-o " + format)).out;
    for (const char* part : {"not the cluster", "app:2", "data loss", "50Gi"}) CHECK(says(shown, part));
  }
  CHECK(exited(diff(stack + "--fail-on data-loss"), 1));
  CHECK(refused(diff(stack, "origin/none"), {"has no revision \"origin/none\"", "git fetch"}));
  CHECK(refused(diff(stack + "--out @plan"), {"cannot be combined with --base"}));
  CHECK(all_files() == before);
  CHECK(source::files_in(home.path()).size() == 1);
}

TEST_CASE_FIXTURE(Repository, "generated values are no difference, and a change beside them is") {
  if (!has_renderers()) return;
  folder.write("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
  folder.write("chart/templates/secret.yaml",
               secret("login", "password: {{ randAlphaNum 20 | quote }}, key: {{ (genCA `shop` 365).Key | quote }}"));
  folder.write(
      "chart/templates/all.yaml",
      config_map("settings",
                 "url: 'db://{{ randAlphaNum 16 }}@{{ .Values.host }}', upgrade: '{{ .Release.IsUpgrade }}'") +
          hook_job("migrate", "pre-upgrade") +
          workload("web",
                   {.pod_metadata =
                        "annotations: {checksum/secret: '{{ include `shop/templates/secret.yaml` . | sha256sum }}'}",
                    .container = "envFrom: [{secretRef: {name: login}}]"}));
  folder.write("values.yaml", "host: one\n");
  const std::string app = "-a shop --chart @chart --values @values.yaml -o json";
  CHECK(changes_in(json_of(ended(diff(app))), "changes[]") == Words{"create login", "create settings", "create web"});
  commit();
  CHECK(exited(diff(app + " --exit-code")));
  folder.write("values.yaml", "host: two\n");
  CHECK(changes_in(json_of(ended(diff(app))), "changes[]") == Words{"create migrate", "update settings"});
}

TEST_CASE_FIXTURE(Repository, "more disk and a new selector are shown as what a deploy would do about them") {
  const std::string app = "-a shop -f @app.yaml -o json";
  folder.write("app.yaml", Database{}.yaml() + Website{}.yaml());
  commit();
  folder.write("app.yaml", Database{.size = "1024Mi", .image = "db:2"}.yaml() + Website{}.yaml());
  CHECK(changes_in(json_of(ended(diff(app))), "changes[]") == Words{"update db"});
  folder.write("app.yaml", Database{.size = "2Gi"}.yaml() + Website{.labels = "app: site"}.yaml());
  CHECK(changes_in(json_of(ended(diff(app + " --fail-on downtime,data-loss"))), "changes[]") ==
        Words{"replace db", "replace web", "update web"});
  folder.write("app.yaml",
               Database{}.yaml() + Website{.labels = "app: site", .spec = "strategy: {type: Recreate}"}.yaml());
  CHECK(is_among("downtime", codes_in(json_of(ended(diff(app))))));
  folder.write("app.yaml", Database{}.yaml() + Website{.labels = "app: site", .may_be_replaced = false}.yaml());
  CHECK(fails_with(diff(app), "rejected Deployment/web", {"spec.selector", "fallback-on-replace"}));
}

TEST_CASE_FIXTURE(Repository, "a revision that cannot be rendered does not block the review of its repair") {
  folder.write("deploy/web.yaml", "kind: [");
  write_stack("- {name: web, files: [web.yaml]}\n");
  commit();
  folder.write("deploy/web.yaml", config_map("web"));
  for (const char* flags : {"-s @deploy/stack.yaml", "-a web -f @deploy/web.yaml"})
    CHECK(says(ended(diff(flags)).err, "main:deploy/web.yaml"));
  CHECK(refused(diff("-s @deploy/stack.yaml --fail-on data-loss"), {"cannot tell what goes"}));
  CHECK(refused(diff("-a web -f " + home.write("web.yaml", config_map("web"))), {"not a git repository"}));
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
