#include "support/charts.hpp"

#include <iostream>

#include "base/bytes.hpp"

namespace davit::test {

bool has_renderers() {
  const bool found =
      run({"sh", "-c", "for each in helm kustomize sops age-keygen crane; do command -v $each || exit; done"}).code ==
      0;
  if (!found) std::cout << "skipped: a renderer is not installed\n";
  return found;
}

ChartScenario::ChartScenario() {
  for (const char* name : {"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "TMPDIR"})
    variables[name] = folder.path();
  variables["KUBECONFIG"] = cluster.path("kubeconfig");
}

std::string ChartScenario::chart(const std::string& templates, const std::string& version) const {
  folder.write("chart/Chart.yaml", "apiVersion: v2\nname: shop\nversion: " + version + "\n");
  folder.write("chart/values.yaml", "image: app:1\n");
  folder.write("chart/templates/all.yaml", templates);
  return folder.path("chart");
}

Ran ChartScenario::helm(const std::string& arguments) const {
  return run(words("helm -n " + ns + " " + arguments), "", variables);
}

Ran ChartScenario::deploy_chart(const std::string& flags) const {
  return davit("deploy -a app -y --wait-timeout 60s --chart " + folder.path("chart") + " " + flags);
}

Ran ChartScenario::diff_chart(const std::string& flags) const {
  return davit("diff -a app --exit-code --chart " + folder.path("chart") + " " + flags);
}

std::string ChartScenario::secret_value(const std::string& name, const std::string& key) const {
  return base64_decode(text_of(member(at(get("secret/" + name), "data"), key))).value_or("");
}

}  // namespace davit::test
