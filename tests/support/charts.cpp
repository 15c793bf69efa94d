#include "support/charts.hpp"

#include <iostream>

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/environment.hpp"
#include "source/files.hpp"

namespace davit::test {

bool is_helm_3() { return run({"sh", "-c", "helm version --short"}).out.starts_with("v3."); }

bool has_renderers() {
  // tests/setup.sh says where Helm 3 is.
  static const int is_chosen =
      environment("DAVIT_TEST_HELM").empty()
          ? 0
          : setenv("PATH", (environment("DAVIT_HELM3_BIN") + ":" + environment("PATH")).c_str(), 1);
  if (is_chosen != 0 || (!environment("DAVIT_TEST_HELM").empty() && !is_helm_3())) {
    std::cout << "skipped: a renderer is not installed\n";
    return false;
  }
  const bool found =
      run({"sh", "-c", "for each in helm helmfile kustomize sops age-keygen crane; do command -v $each || exit; done"})
          .code == 0;
  if (!found) std::cout << "skipped: a renderer is not installed\n";
  return found;
}

ChartScenario::ChartScenario() {
  for (const char* name : {"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "TMPDIR"})
    variables[name] = folder.path();
  variables.insert({{"KUBECONFIG", cluster.path("kubeconfig")}, {"GOGC", "off"}, {"GOMEMLIMIT", "256MiB"}});
}

std::string ChartScenario::chart(const std::string& templates, const std::string& version) const {
  folder.write("chart/Chart.yaml", "apiVersion: v2\nname: shop\nversion: " + version + "\n");
  folder.write("chart/values.yaml", "image: app:1\n");
  folder.write("chart/templates/all.yaml", templates);
  return folder.path("chart");
}

Ran ChartScenario::helm(const std::string& arguments) const {
  // Fetching and parsing the cluster's schemas would take most of Helm's time.
  const bool validates = arguments.starts_with("install ") || arguments.starts_with("upgrade ");
  return run(words("helm -n " + ns + " " + arguments + (validates ? " --disable-openapi-validation" : "")), "",
             variables);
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

std::string ChartScenario::pod_template(const std::string& workload) const { return value(workload, "spec.template"); }

std::size_t ChartScenario::helm_calls() {
  if (!variables.contains("PATH")) {
    folder.write("counted/helm", fmt::format("#!/bin/sh\necho >>{}\nPATH='{}' exec helm \"$@\"\n",
                                             folder.write("calls", ""), environment("PATH")));
    variables["PATH"] = folder.path("counted") + ":" + environment("PATH");
  }
  const std::size_t calls = source::read_file(folder.path("calls")).size();
  folder.write("calls", "");
  return calls;
}

std::string ChartScenario::encrypt(const std::string& name, const std::string& text, const std::string& keys) {
  const std::string& key_file = variables["SOPS_AGE_KEY_FILE"] = folder.path("key");
  if (recipient.empty()) recipient = words(trim(run(words("age-keygen -o " + key_file)).err)).back();
  const std::map<std::string, std::string> types{{"env", "dotenv"}, {"bin", "binary"}};
  std::string type = split(name, '.').back();
  if (types.contains(type)) type = types.at(type);
  const Ran ran = run(words(fmt::format("sops --encrypt --age {} --input-type {} --output-type {} {} /dev/stdin",
                                        recipient, type, type, keys.empty() ? "" : "--encrypted-regex " + keys)),
                      text, variables);
  REQUIRE(exited(ran));
  return folder.write(name, ran.out);
}

}  // namespace davit::test
