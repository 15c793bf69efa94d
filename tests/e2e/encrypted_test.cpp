// Manifests and values that are encrypted with the real sops and age.
#include <fmt/format.h>

#include "base/bytes.hpp"
#include "source/files.hpp"
#include "support/charts.hpp"

namespace davit::test {
namespace {

struct EncryptedScenario : ChartScenario {
  // Returns the file. Without `keys`, a pattern, all its values are encrypted.
  std::string encrypt(const std::string& name, const std::string& text, const std::string& keys = "") {
    const std::string& key_file = variables["SOPS_AGE_KEY_FILE"] = folder.path("key");
    if (recipient.empty()) recipient = words(trim(run(words("age-keygen -o " + key_file)).err)).back();
    const std::string type = name.ends_with(".json") ? "json" : "yaml";
    const Ran ran = run(words(fmt::format("sops --encrypt --age {} --input-type {} --output-type {} {} /dev/stdin",
                                          recipient, type, type, keys.empty() ? "" : "--encrypted-regex " + keys)),
                        text, variables);
    REQUIRE(exited(ran));
    return folder.write(name, ran.out);
  }

  // All that the commands print which need no input.
  [[nodiscard]] std::string seen_later() const {
    std::string text;
    for (const char* command :
         {"inspect -a app --raw --tree", "history -a app --show 1", "history -a app --diff 2",
          "history -a app --values 2", "rollback -a app --diff-run -c", "delete -a app --diff-run -c -o json"})
      text += davit(command).all();
    return text;
  }

  std::string recipient;
};

TEST_SUITE_BEGIN("encrypted");

TEST_CASE_FIXTURE(EncryptedScenario, "an encrypted manifest is applied in plain text, and masked by every command") {
  if (!has_renderers()) return;
  const auto manifests = [&](const std::string& token) {
    return encrypt(
        "app/all.yaml",
        config_map("settings", "token: " + token + ", open: visible") +
            workload("web", {.image = "app:" + token, .container = "env: [{name: TOKEN, value: " + token + "}]"}) +
            "---\n",
        "^(token|value|image)$");
  };
  encrypt("app/whole.json", to_json(objects(secret("whole", "pin: sesame-0")).front().body()));
  manifests("sesame-1");
  std::string seen = davit("deploy -a app -y -c -f " + folder.path("app")).all();
  CHECK(value("configmap/settings", "data.token") == "sesame-1");
  CHECK(secret_value("whole", "pin") == "sesame-0");
  CHECK(!has(get("secret/whole"), "sops"));
  CHECK(exited(davit("diff -a app --exit-code -f " + folder.path("app")), 0));
  manifests("sesame-2");
  seen += davit("render -f " + folder.path("app")).all() + davit("deploy -a app -y -f " + folder.path("app")).all();
  seen += seen_later() + diff(config_map("settings", "token: plain")).all();
  CHECK(value("configmap/settings", "data.token") == "sesame-2");
  CHECK(omits(seen, "sesame"));
  CHECK(says(seen, "open: visible"));
  CHECK(says(seen, "data.token: (hidden) -> (hidden, changed)"));
}

TEST_CASE_FIXTURE(EncryptedScenario, "encrypted values are masked wherever a chart puts them, and stay off the disk") {
  if (!has_renderers()) return;
  chart(config_map("settings",
                   "url: 'db://{{ .Values.token }}@host', packed: {{ print \"user:\" .Values.token | b64enc }}, pin: "
                   "'{{ .Values.pin }}', open: visible, shouted: {{ upper .Values.token | sha1sum }}-{{ .Values.token "
                   "| replace \"e\" \"3\" }}") +
        "{{ if .Values.fails }}{{ fail .Values.token }}{{ end }}");
  folder.write("chart/templates/NOTES.txt", "Log in with {{ .Values.token }}");
  std::string seen;
  for (const std::string token : {"sesame-1", "sesame-2"}) {
    seen += deploy_chart("-c --values " + encrypt("values.yaml", "{token: " + token + ", pin: 731}")).all();
    CHECK(value("configmap/settings", "data.url") == "db://" + token + "@host");
  }
  seen += seen_later() + deploy_chart("--set fails=true --values " + folder.path("values.yaml")).all();
  for (const std::string& form : {std::string("sesame"), std::string("s3sam3"), base64_encode("user:sesame-1"),
                                  std::string("pin: \"731"), std::string("pin: 731")})
    CHECK(omits(seen, form));
  for (const char* part : {"open: visible", "Log in with (hidden)", "token: (hidden)", "execution error"})
    CHECK(says(seen, part));
  CHECK(says(davit("history -a app --values 2 --show-secrets").out, "sesame-2"));
  CHECK(refused(deploy_chart("--values " + folder.write("exported.yaml", davit("history -a app --values 2").out)),
                {"has been masked"}));
  CHECK(refused(deploy(davit("history -a app --show 2").out), {"have been masked"}));
  REQUIRE(exited(deploy_chart("--set-file token=" + encrypt("token.json", R"({"data": "sesame-5"})"))));
  CHECK(value("configmap/settings", "data.url") == "db://sesame-5@host");
  CHECK(exited(run(words("grep -r sesame " + folder.path())), 1));
}

TEST_CASE_FIXTURE(EncryptedScenario,
                  "a kustomization's are decrypted; what stays encrypted is refused, but for a SopsSecret") {
  if (!has_renderers()) return;
  const std::string file = encrypt("base/secret.yaml", secret("db", "password: sesame-3"), "^stringData$");
  folder.write("base/kustomization.yaml", "resources: [secret.yaml]\nnamePrefix: prod-\n");
  REQUIRE(exited(davit("deploy -a app -y -k " + folder.path("base"))));
  CHECK(secret_value("prod-db", "password") == "sesame-3");

  const std::string text = source::read_file(file);
  CHECK(refused(diff(replace_all(text, "name: db", "name: edited")), {"MAC mismatch"}));
  CHECK(refused(diff(text.substr(0, text.find("\nsops:"))), {"stringData.password is still encrypted"}));
  CHECK(says(diff(secret("wrapped", "file: " + to_json(Json(text)))).err, "holds an encrypted file"));
  const std::string for_cluster =
      encrypt("cluster.yaml", custom("SopsSecret", "db", "password: sesame-4"), "^password$");
  variables["SOPS_AGE_KEY_FILE"] = "/dev/null";
  CHECK(refused(diff(text), {"sops: Failed to get the data key"}));
  variables["PATH"] = "/nowhere";
  CHECK(refused(diff(text), {"sops is not installed"}));
  CHECK(says(davit("render -f " + for_cluster).out, "password: ENC["));
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
