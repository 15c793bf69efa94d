// Values that a chart makes anew in every render.
#include "base/bytes.hpp"
#include "chart/template_functions.hpp"
#include "support/charts.hpp"
#include "support/documents.hpp"

namespace davit::test {
namespace {

TEST_SUITE_BEGIN("random_values");

TEST_CASE_FIXTURE(ChartScenario, "a password is kept wherever it stands, and a checksum follows what it sums") {
  if (!has_renderers()) return;
  folder.write("chart/templates/secret.yaml", "{{ $password := randAlphaNum 16 }}\n" +
                                                  secret("db",
                                                         "password: '{{ $password }}', url: 'db://{{ $password }}@{{ "
                                                         ".Values.host }}', mixed: '{{ .Values.host }}/{{ uuidv4 }}'"));
  chart(workload("web",
                 {.image = "{{ .Values.image }}",
                  .pod_metadata =
                      R"(annotations: {checksum/db: {{ include "shop/templates/secret.yaml" . | sha256sum }} })"}) +
        hook_job("migrate-{{ randAlpha 6 | lower }}", "pre-install,pre-upgrade",
                 ", helm.sh/hook-delete-policy: hook-succeeded"));
  const auto checksum = [&] { return value("deployment/web", "spec.template.metadata.annotations"); };
  REQUIRE(exited(deploy_chart("--set host=one")));
  const std::string password = secret_value("db", "password");
  const std::string first_checksum = checksum();
  cluster.audit();
  const Ran again = deploy_chart("--set host=one");
  CHECK(says(again.out, "No changes:"));
  CHECK(ended(again, 0).err.empty());
  CHECK(cluster.audit().writes().empty());

  const std::string file = folder.path("saved.plan");
  REQUIRE(exited(diff_chart("--set host=one,image=app:2 --out " + file), 3));
  REQUIRE(exited(davit("deploy --plan " + file)));
  CHECK(checksum() == first_checksum);

  const std::string id = secret_value("db", "mixed").substr(4);
  CHECK(omits(deploy_chart("--set host=two"), "warning"));
  CHECK(secret_value("db", "url") == "db://" + password + "@two");
  CHECK(secret_value("db", "mixed") == "two/" + id);
  CHECK(checksum() != first_checksum);
  CHECK(exited(diff_chart("--set host=two"), 0));
  CHECK(exited(davit("diff -a app --exit-code"), 0));
  CHECK(omits(davit("render -a app --set host=two --chart " + folder.path("chart")), base64_encode(password)));
  CHECK(says(davit("render -a app --show-secrets --set host=two --chart " + folder.path("chart")).out,
             base64_encode(password)));

  CHECK(refused(deploy_chart("--set host=two --regenerate=Secret/other"), {"These have some:", "Secret/db"}));
  REQUIRE(exited(deploy_chart("--set host=two --regenerate Secret/db:stringData.mixed")));
  CHECK(secret_value("db", "mixed").starts_with("two/"));
  CHECK(secret_value("db", "mixed") != "two/" + id);
  CHECK(secret_value("db", "password") == password);
  REQUIRE(exited(deploy_chart("--set host=two --regenerate=secret/db")));
  CHECK(secret_value("db", "password") != password);
  REQUIRE(exited(davit("rollback -a app -y")));
  CHECK(secret_value("db", "password") == password);
}

TEST_CASE_FIXTURE(ChartScenario, "a certificate, its key and its issuer are kept or renewed together") {
  if (!has_renderers()) return;
  chart(
      R"({{ $ca := genCAWithKey "ca" 30 (genPrivateKey "ecdsa") }}{{ $leaf := genSignedCertWithKey "web" nil nil 30 $ca (genPrivateKey "ecdsa") }}
{{ $other := genSelfSignedCertWithKey "other" nil nil 30 (genPrivateKey "ecdsa") }}
)" + secret("tls", "crt: {{ quote $leaf.Cert }}, key: {{ quote $leaf.Key }}") +
      config_map("trust", "ca: {{ b64enc $ca.Cert }}") +
      secret("other", "crt: {{ quote $other.Cert }}, key: {{ quote $other.Key }}"));
  const auto fit_together = [&] {
    const std::string certificate = folder.write("crt", secret_value("tls", "crt"));
    const std::string issuer = folder.write("ca", base64_decode(value("configmap/trust", "data.ca")).value_or(""));
    return run(words("openssl verify -CAfile " + issuer + " " + certificate)).code == 0 &&
           run(words("openssl x509 -noout -pubkey -in " + certificate)).out ==
               run(words("openssl pkey -pubout"), secret_value("tls", "key")).out;
  };
  REQUIRE(exited(deploy_chart()));
  const std::string other = secret_value("other", "crt");
  const std::string first_issuer = value("configmap/trust", "data.ca");
  CHECK(exited(diff_chart(), 0));
  // The second is what a run leaves that is killed between its writes.
  for (const std::string& damage :
       {std::string("data: {ca: null}"), "data: {ca: " + first_issuer + "}", std::string()}) {
    const std::string key = secret_value("tls", "key");
    if (!damage.empty()) patch("configmap/trust", damage);
    REQUIRE(exited(deploy_chart(damage.empty() ? "--regenerate=ConfigMap/trust" : "")));
    CHECK(secret_value("tls", "key") != key);
    CHECK(fit_together());
  }
  CHECK(secret_value("other", "crt") == other);
}

TEST_CASE_FIXTURE(ChartScenario, "a generated password is masked in other objects and in the notes") {
  if (!has_renderers()) return;
  folder.write("chart/templates/NOTES.txt",
               "Use {{ ((lookup `v1` `Secret` .Release.Namespace `db`).data).password | default `` | b64dec }}.");
  chart("{{ $password := randAlphaNum 16 }}\n" + secret("db", "password: '{{ $password }}'") +
        config_map("settings", "url: 'db://user:{{ $password }}@{{ .Values.image }}'"));
  std::string seen;
  for (const char* flags : {"-c", "-c --set image=b", "-o json --set image=c"})
    seen += ended(deploy_chart(flags), 0).all();
  const std::string password = secret_value("db", "password");
  CHECK(value("configmap/settings", "data.url") == "db://user:" + password + "@c");
  CHECK(omits(seen, password));
  CHECK(says(seen, R"("chartNotes": "Use (hidden).")"));
}

TEST_CASE_FIXTURE(ChartScenario, "a chart under kustomize keeps its password") {
  if (!has_renderers()) return;
  chart(secret("db", "password: '{{ randAlphaNum 16 }}'") + config_map("main", "image: '{{ .Values.image }}'"));
  const auto deploy_with = [&](const std::string& image) {
    folder.write("kustomization.yaml",
                 "helmGlobals: {chartHome: .}\nhelmCharts: [{name: chart, valuesInline: {image: " + image + "}}]");
    return davit("deploy -a app -y --kustomize-option=--enable-helm -k " + folder.path());
  };
  REQUIRE(exited(deploy_with("one")));
  const std::string password = secret_value("db", "password");
  CHECK(says(deploy_with("one").out, "No changes"));
  REQUIRE(exited(deploy_with("two")));
  CHECK(value("configmap/main", "data.image") == "two");
  CHECK(secret_value("db", "password") == password);

  // The same beside a chart of the app's own.
  const std::string both =
      "deploy -a app -y --chart examples/chart --no-hooks --kustomize-option=--enable-helm -k " + folder.path();
  REQUIRE(exited(davit(both)));
  CHECK(says(davit(both).out, "No changes"));
  CHECK(secret_value("db", "password") == password);
}

TEST_CASE_FIXTURE(ChartScenario, "a sum of random text alone is a token, unless the chart also sums values") {
  if (!has_renderers()) return;
  const std::string token = secret("token", "key: '{{ randAlphaNum 9 | sha256sum }}', user: '{{ .Values.image }}'");
  const auto survives_a_change = [&](const std::string& name) {
    REQUIRE(exited(deploy_chart("--set image=one")));
    const std::string key = secret_value(name, "key");
    REQUIRE(exited(deploy_chart("--set image=two")));
    return secret_value(name, "key") == key;
  };
  chart(token);
  CHECK(survives_a_change("token"));
  chart(token + secret("salted", "key: '{{ print (randAlphaNum 9) .Values.image | sha256sum }}'"));
  CHECK_FALSE(survives_a_change("salted"));
}

TEST_CASE_FIXTURE(ChartScenario, "without stored revisions, the live objects tell what is generated") {
  if (!has_renderers()) return;
  chart(secret("db", "password: '{{ randAlphaNum 16 }}', user: '{{ .Values.image }}'") +
        workload("web", {.pod_metadata = "annotations: {rollme: '{{ randAlphaNum 5 }}', at: '{{ now | unixEpoch }}'}",
                         .container = "envFrom: [{secretRef: {name: db}}]"}) +
        workload("migrate-{{ .Release.Revision }}", {.kind = "Job"}));
  REQUIRE(exited(deploy_chart("--history-max 0")));
  const std::string password = secret_value("db", "password");
  const std::string pods = pod_template("deployment/web");
  CHECK(exited(diff_chart(), 0));
  REQUIRE(exited(deploy_chart("--set image=other")));
  CHECK(secret_value("db", "password") == password);
  CHECK(pod_template("deployment/web") != pods);
  CHECK(names("jobs") == "migrate-2");
  CHECK(exited(diff_chart("--set image=other"), 0));
}

TEST_CASE_FIXTURE(ChartScenario, "after a deploy that failed, the revision counts on") {
  if (!has_renderers()) return;
  chart(workload("migrate-{{ .Release.Revision }}", {.kind = "Job", .image = "failing", .spec = "backoffLimit: 0"}));
  for (const std::string job : {"job/migrate-1", "job/migrate-2"}) {
    CHECK(exited(deploy_chart(), 1));
    CHECK(exists(job));
  }
}

TEST_CASE_FIXTURE(ChartScenario, "an app that 0.3.0 deployed gets only the hash that was held back") {
  if (!has_renderers()) return;
  const std::string fixture = "tests/fixtures/chart-0.3/";
  ns = "charted";
  cluster.create_namespace(ns);
  kubectl("apply --server-side --field-manager davit -f " + fixture + "stored.json");
  const auto state = [&] { return pod_template("deployment/web") + value("secret/login", "data"); };
  const std::string before = state();
  const std::string flags = " -a app --set password=second --chart " + fixture + "shop";
  CHECK(summary_of(davit("deploy -y -o json" + flags)) == "2 unchanged, 1 update");
  CHECK(state() == before);
  const std::string hash = secret_value("users", "htpasswd").substr(6);
  CHECK(davit::chart::bcrypt("second", hash) == hash);
  CHECK(exited(davit("diff --exit-code" + flags), 0));
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
