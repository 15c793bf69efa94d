// What davit 0.3.0 itself stored: an app, a stack of charts, and a saved plan for each.
#include "source/files.hpp"
#include "support/charts.hpp"
#include "support/documents.hpp"

namespace davit::test {
namespace {

struct Released : ChartScenario {
  Released() {
    ns = "released";
    cluster.create_namespace(ns);
    Json stored = read("stored.json");
    for (Json& each : stored["items"]) each["metadata"].erase("uid");
    kubectl("apply --server-side --field-manager davit -f -", to_json(stored));
  }

  [[nodiscard]] Json read(const std::string& name) const {
    return parse_json(source::read_file(fixture + name)).value_or(Json());
  }

  // Only the UIDs differ on this cluster.
  [[nodiscard]] Ran deploy_saved(const std::string& name) const {
    std::string plan = replace_all(to_json(read(name)), text_at(read("app-plan.json"), "cluster.uid"),
                                   value("namespace/kube-system", "metadata.uid"));
    const Json stored = read("stored.json");
    for (const Json& each : list_at(stored, "items")) {
      if (const std::string& uid = text_at(each, "metadata.uid"); contains(plan, uid))
        plan = replace_all(plan, uid, value(Object(each).id().str(ns), "metadata.uid"));
    }
    return cluster.davit("deploy --plan " + folder.write(name, plan));
  }

  [[nodiscard]] std::string greetings() const {
    return kubectl("get configmap/alone configmap/blog configmap/shop -o jsonpath={.items[*].data.greeting}");
  }

  [[nodiscard]] std::string passwords_and_pods() const {
    return kubectl("get secret/alone-login secret/blog-login secret/shop-login -o jsonpath={.items[*].data}") +
           kubectl("get deployments -o jsonpath={.items[*].spec.template}");
  }

  std::string fixture = "tests/fixtures/release-0.3/";
};

TEST_SUITE_BEGIN("fixtures");

TEST_CASE("an app and a stack of charts from 0.3.0 are unchanged, take their saved plans, go back, and are deleted") {
  if (!has_renderers()) return;
  const Released released;
  const std::string app = " -a alone --chart " + released.fixture + "site";
  const std::string stack = " -s " + released.fixture + "stack.yaml";
  const std::string before = released.passwords_and_pods();
  for (const std::string& flags : {app, stack}) CHECK(exited(released.davit("diff --exit-code" + flags), 0));

  REQUIRE(exited(released.deploy_saved("app-plan.json")));
  REQUIRE(exited(released.deploy_saved("stack-plan.json")));
  CHECK(released.greetings() == "planned hello planned");
  CHECK(summary_of(released.davit("rollback -a alone -y -o json")) == "2 unchanged, 1 update");
  REQUIRE(exited(released.davit("deploy -y" + stack)));
  CHECK(released.greetings() == "hello hello welcome");
  REQUIRE(exited(released.davit("rollback -y" + stack)));
  CHECK(released.greetings() == "hello hello planned");
  CHECK(released.passwords_and_pods() == before);

  CHECK(refused(released.davit("delete -y -a blog"), {"is needed by shop"}));
  REQUIRE(exited(released.davit("delete -y" + stack)));
  REQUIRE(exited(released.davit("delete -y -a alone")));
  CHECK(eventually([&] { return released.names("configmaps,secrets,deployments") == "kube-root-ca.crt"; }));
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
