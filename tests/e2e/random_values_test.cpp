// Values that a chart makes anew in every render.
#include "base/bytes.hpp"
#include "support/charts.hpp"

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
  CHECK(again.err.empty());
  CHECK(cluster.audit().writes().empty());

  const std::string file = folder.path("saved.plan");
  REQUIRE(exited(diff_chart("--set host=one,image=app:2 --out " + file), 3));
  REQUIRE(exited(davit("deploy --plan " + file)));
  CHECK(checksum() == first_checksum);

  CHECK(says(deploy_chart("--set host=two").err, "Secret/db: keeps stringData.mixed, stringData.password,"));
  CHECK(secret_value("db", "url") == "db://" + password + "@two");
  CHECK(secret_value("db", "mixed").starts_with("one/"));
  CHECK(checksum() != first_checksum);
  CHECK(exited(diff_chart("--set host=two"), 0));
  CHECK(exited(davit("diff -a app --exit-code"), 0));
  CHECK(omits(davit("render -a app --set host=two --chart " + folder.path("chart")).out, base64_encode(password)));
  CHECK(says(davit("render -a app --show-secrets --set host=two --chart " + folder.path("chart")).out,
             base64_encode(password)));

  CHECK(refused(deploy_chart("--set host=two --regenerate=Secret/other"), {"These have some:", "Secret/db"}));
  REQUIRE(exited(deploy_chart("--set host=two --regenerate Secret/db:stringData.mixed")));
  CHECK(secret_value("db", "mixed").starts_with("two/"));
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

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
