// Small charts, put together from parts by a seed, under Helm and under davit. DAVIT_CHART_SEEDS asks for more seeds.
#include "support/helm_oracle.hpp"

#include <random>

#include <fmt/core.h>

#include "base/environment.hpp"
#include "chart/template_functions.hpp"

namespace davit::test {
namespace {

struct ChartPart {
  std::string name;  // Of its Secret.
  std::string templates;
  std::function<bool(const ChartScenario&)> is_consistent = [](const ChartScenario&) { return true; };
};

bool has_copy_of_token(const ChartScenario& scenario) {
  const std::string password = scenario.secret_value("spans", "password");
  return contains(scenario.secret_value("spans", "file"), "=" + password + "\n") &&
         contains(scenario.value("configmap/spans", "data.url"), ":" + password + "@");
}

bool has_hash_of_token(const ChartScenario& scenario) {
  const std::string hash = scenario.secret_value("hashes", "of-token");
  return davit::chart::bcrypt(scenario.secret_value("hashes", "token"), hash) == hash;
}

bool has_fitting_certificates(const ChartScenario& scenario) {
  const std::string certificate = scenario.folder.write("crt", scenario.secret_value("tls", "crt"));
  const std::string issuer = scenario.folder.write("ca", scenario.value("configmap/trust", "data.ca"));
  return run(words("openssl verify -CAfile " + issuer + " " + certificate)).code == 0 &&
         run(words("openssl x509 -noout -pubkey -in " + certificate)).out ==
             run(words("openssl pkey -pubout"), scenario.secret_value("tls", "key")).out;
}

std::vector<ChartPart> chart_parts() {
  return {
      {"tokens", secret("tokens",
                        "a: '{{ randAlphaNum 16 }}', b: '{{ randNumeric 12 }}', c: '{{ randBytes 24 }}', count: '{{ "
                        ".Values.workers }}'")},
      {"spans",
       "{{ $password := randAlphaNum 16 }}\n" +
           secret(
               "spans",
               R"(password: '{{ $password }}', file: "password={{ $password }}\nkey={{ randAlpha 20 }}\nn={{ .Values.workers }}")") +
           config_map("spans", "url: 'db://{{ .Values.host }}:{{ $password }}@db'"),
       has_copy_of_token},
      {"hashes",
       "{{ $token := randAlphaNum 12 }}\n" + secret("hashes",
                                                    "token: '{{ $token }}', of-token: '{{ bcrypt $token }}', users: "
                                                    "'{{ htpasswd .Values.host .Values.password }}'"),
       has_hash_of_token},
      {"tls",
       "{{ $ca := genCAWithKey `ca` 365 (genPrivateKey `ecdsa`) }}"
       "{{ $leaf := genSignedCertWithKey `web` nil (list .Values.host) 365 $ca (genPrivateKey `ecdsa`) }}\n" +
           secret("tls", "crt: {{ quote $leaf.Cert }}, key: {{ quote $leaf.Key }}") +
           config_map("trust", "ca: {{ quote $ca.Cert }}"),
       has_fitting_certificates},
      {"found",
       "{{ $old := (lookup `v1` `Secret` .Release.Namespace `found`).data | default dict }}\n" +
           secret("found",
                  "key: '{{ $old.key | default (randAlphaNum 16 | b64enc) | b64dec }}', host: '{{ .Values.host }}'")},
      {"time", secret("time", "count: '{{ .Values.workers }}'") + config_map("time", "at: '{{ now | unixEpoch }}'")},
      {"revision",
       secret("revision", "of: '{{ .Values.host }}'") + workload("migrate-{{ .Release.Revision }}", {.kind = "Job"})},
      {"hooks",
       secret("hooks", "of: '{{ .Values.password }}'") +
           hook_job("prepare-{{ randAlpha 6 | lower }}", "pre-install,pre-upgrade") + "{{ if .Release.IsInstall }}\n" +
           secret("once, annotations: {helm.sh/hook: pre-install}", "a: '{{ randAlphaNum 16 }}'") + "{{ end }}\n"},
  };
}

TEST_SUITE_BEGIN("helm_oracle");

TEST_CASE("a chart of random parts goes through its life as under Helm") {
  if (!has_renderers()) return;
  for (unsigned seed = 0; seed < parse_integer(environment("DAVIT_CHART_SEEDS")).value_or(2); ++seed) {
    CAPTURE(seed);
    // Two seeds have all the parts between them.
    std::mt19937 random(seed / 2);
    std::vector<ChartPart> parts = chart_parts();
    std::ranges::shuffle(parts, random);
    std::rotate(parts.begin(), parts.begin() + (seed % 2 == 0 ? 0 : 4), parts.end());
    parts.resize(4);
    random.seed(seed);
    HelmOracle oracle;
    const std::string chart =
        oracle.chart(config_map("main", "all: '{{ .Values.host }} {{ .Values.workers }} {{ len .Values.password }}'"));
    for (const ChartPart& each : parts) {
      const std::string mark =
          random() % 2 == 0
              ? "rollme: '{{ randAlphaNum 5 }}'"
              : fmt::format("checksum/own: {{{{ include `shop/templates/{}.yaml` . | sha256sum }}}} ", each.name);
      oracle.folder.write("chart/templates/" + each.name + ".yaml", each.templates);
      oracle.folder.write(
          "chart/templates/pods-" + each.name + ".yaml",
          workload("of-" + each.name, {.spec = "replicas: 0",
                                       .pod_metadata = "annotations: {" + mark + "}",
                                       .container = "envFrom: [{secretRef: {name: " + each.name + "}}]"}));
    }
    const Words changes{"host=b.io,password=second,workers=20", "host=bb.io,workers=2", "password=second", "workers=2"};
    oracle.compare({chart,
                    "--set host=a.io,password=first,workers=1",
                    "--set " + changes[seed < 2 ? 0 : random() % changes.size()],
                    {"first", "second"},
                    [&] {
                      for (const ChartPart& each : parts) CHECK_MESSAGE(each.is_consistent(oracle), each.name);
                    }});
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
