// Stacks with several targets, on two control planes.
#include "source/files.hpp"
#include "support/stacks.hpp"

namespace davit::test {
namespace {

TEST_SUITE_BEGIN("stages");

TEST_CASE_FIXTURE(StackScenario, "a release that fails in staging never reaches prod") {
  Cluster prod;
  Json config{{"apiVersion", "v1"}, {"kind", "Config"}};
  for (const auto& [name, from] : {std::pair{"staging", &cluster}, {"prod", &prod}, {"down", &prod}}) {
    const Json own = yaml(source::read_file(from->path("kubeconfig")));
    for (const std::string list : {"clusters", "users"})
      config[list].emplace_back(list_at(own, list).front())["name"] = name;
    config["contexts"].push_back({{"name", name}, {"context", {{"cluster", name}, {"user", name}}}});
  }
  // The certificate is not for this name, so nothing gets through.
  config["clusters"].back()["cluster"]["tls-server-name"] = "elsewhere.example.com";
  variables["KUBECONFIG"] = folder.write("kubeconfig", to_json(config));
  const std::string pin = text_at(prod.get("namespace/kube-system"), "metadata.uid");
  const auto release = [&](const std::string& image, const std::string& prod_context, const std::string& more = "") {
    folder.write("prod.yaml", config_map("web", "place: prod"));
    write_stack(app("web", config_map("web", "place: any"), ", overrides: {prod: {files: [prod.yaml]}}") +
                    app("job", workload("job-" + image, {.kind = "Job", .image = image, .spec = "backoffLimit: 0"})),
                "[{name: prod, needs: [staging], cluster: " + pin + ", context: " + prod_context +
                    "}, {name: staging, context: staging}" + more + "]");
  };

  release("app", "staging");
  CHECK(refused(stack("deploy -y"), {"another cluster than the one that it is pinned to"}));
  release("app", "prod", ", {name: edge, context: down}");
  CHECK(refused(stack("deploy -y"), {"the target edge", "--target"}));
  CHECK(refused(stack("deploy -y --target prod"), {"prod needs staging, where this is not deployed"}));
  CHECK(cluster.audit().writes().empty());
  release("failing", "prod");
  CHECK(refused(stack("deploy -y"), {"1 failed (staging/job)", "2 still to do"}));
  CHECK(prod.audit().writes().empty());

  release("app", "prod", ", {name: edge, context: down}");
  REQUIRE(exited(stack("deploy -y --target prod --with-needs")));
  CHECK(value("configmap/web", "data.place") == "any");
  CHECK(text_at(prod.get("configmap/web -n " + ns), "data.place") == "prod");

  release("failing", "prod");
  CHECK(refused(stack("deploy -y --target staging --rollback-on-failure"), {"was rolled back"}));
  CHECK(refused(stack("deploy -y --target prod"), {"job (it was rolled back)"}));
  release("app", "prod");
  REQUIRE(exited(stack("deploy -y --target staging")));
  CHECK(exited(stack("deploy -y --target prod")));

  write_stack(app("web", config_map("web", "place: any")), "[{name: staging, context: staging}]");
  REQUIRE(exited(stack("deploy -y")));
  CHECK(names("jobs").empty());
  CHECK(!prod.get("job/job-app -n " + ns).is_null());
  release("app", "prod");
  REQUIRE(exited(stack("delete -y")));
  CHECK(prod.get("namespace/" + ns).is_null());
}

TEST_CASE_FIXTURE(StackScenario, "two targets may share a cluster, but not an app") {
  const std::string targets = "[{name: one}, {name: two, needs: [one]}]";
  write_stack(app("web", config_map("web")), targets);
  CHECK(refused(stack("diff"), {"the targets one and two share a cluster"}));
  REQUIRE(exited(stack("deploy -y --target one")));
  CHECK(refused(stack("diff --target two"), {"share a cluster"}));
  const std::string web = app("web", config_map("web"), ", overrides: {two: {namespace: " + ns + "-two}}");
  write_stack(web + app("job", workload("job", {.kind = "Job", .image = "failing", .spec = "backoffLimit: 0"}),
                        ", targets: [one]"),
              targets);
  REQUIRE(exited(stack("deploy -y"), 1));
  CHECK(cluster.get("namespace/" + ns + "-two").is_null());
  write_stack(web, targets);
  REQUIRE(exited(stack("deploy -y")));
  write_stack(app("web", config_map("web")), "[{name: one}]");
  CHECK(says(stack("deploy -y").out,
             "The target two has left the file. Its apps stay until you delete them:\n  davit delete -a web -n " + ns +
                 "-two"));
  CHECK(!cluster.get("configmap/web -n " + ns + "-two").is_null());
  REQUIRE(exited(cluster.davit("delete -y -a web -n " + ns + "-two")));
  CHECK(omits(stack("deploy -y"), "has left"));
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
