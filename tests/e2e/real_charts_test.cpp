// Public charts, under Helm and under davit. DAVIT_CHART names a single one.
#include "base/environment.hpp"
#include "source/files.hpp"
#include "support/helm_oracle.hpp"

namespace davit::test {
namespace {

TEST_SUITE_BEGIN("real_charts");

TEST_CASE("a public chart is installed, changed, rolled back, deleted and taken over as under Helm") {
  if (public_manifests("").empty() || !has_renderers()) return;
  std::set<std::string> charts;
  for (const auto& each : std::filesystem::directory_iterator(environment("DAVIT_TEST_DATA") + "/charts")) {
    if (each.is_directory() && is_among(environment("DAVIT_CHART"), {"", each.path().filename().string()}))
      charts.insert(each.path());
  }
  REQUIRE(!charts.empty());
  for (const std::string& each : charts) {
    CAPTURE(each);
    // Any value that is given may be a password.
    const Json given = yaml(source::read_file(each + ".next.yaml")).flatten();
    Words passwords;
    for (const Json& value : given) passwords.push_back(text_of(value));
    // Helm cannot install a kustomization in crds/, so a published chart leaves it out.
    HelmOracle oracle;
    REQUIRE(exited(run({"cp", "-r", "--no-preserve=mode", each, oracle.folder.path("chart")})));
    oracle.folder.write("chart/.helmignore", "kustomization.yaml\n");
    CHECK(exited(oracle.davit("diff -a app --fail-on pods-refused,quota,unschedulable,unused-value --chart " + each +
                              " --values " + each + ".yaml --values " + each + ".next.yaml")));
    oracle.compare(
        {oracle.folder.path("chart"), "--values " + each + ".yaml", "--values " + each + ".next.yaml", passwords});
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
