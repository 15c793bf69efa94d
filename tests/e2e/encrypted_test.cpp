// Manifests and values that are encrypted with the real sops and age.
#include <fmt/format.h>

#include "base/bytes.hpp"
#include "source/files.hpp"
#include "support/charts.hpp"

namespace davit::test {
namespace {

struct EncryptedScenario : ChartScenario {
  // All that the commands print which need no input.
  [[nodiscard]] std::string seen_later() const {
    std::string text;
    for (const char* command : {"inspect -a app --raw --tree", "history -a app --show 1", "history -a app --diff 2",
                                "rollback -a app --diff-run -c", "delete -a app --diff-run -c -o json"})
      text += ended(davit(command), 0).all();
    return text;
  }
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
  std::string seen = ended(davit("deploy -a app -y -c -f " + folder.path("app")), 0).all();
  CHECK(value("configmap/settings", "data.token") == "sesame-1");
  CHECK(secret_value("whole", "pin") == "sesame-0");
  CHECK(!has(get("secret/whole"), "sops"));
  CHECK(exited(davit("diff -a app --exit-code -f " + folder.path("app")), 0));
  manifests("sesame-2");
  for (const char* command : {"render -f ", "deploy -a app -y -f "})
    seen += ended(davit(command + folder.path("app")), 0).all();
  seen += seen_later() + ended(diff(config_map("settings", "token: plain")), 3).all();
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
    seen += ended(deploy_chart("-c --values " + encrypt("values.yaml", "{token: " + token + ", pin: 731}")), 0).all();
    CHECK(value("configmap/settings", "data.url") == "db://" + token + "@host");
  }
  seen += ended(davit("history -a app --values 2"), 0).all();
  seen += seen_later() + ended(deploy_chart("--set fails=true --values " + folder.path("values.yaml")), 1).all();
  for (const std::string& form : {std::string("sesame"), std::string("s3sam3"), base64_encode("user:sesame-1"),
                                  std::string("pin: \"731"), std::string("pin: 731")})
    CHECK(omits(seen, form));
  for (const char* part : {"open: visible", "Log in with (hidden)", "token: (hidden)", "execution error"})
    CHECK(says(seen, part));
  CHECK(says(davit("history -a app --values 2 --show-secrets").out, "sesame-2"));
  CHECK(refused(deploy_chart("--values " + folder.write("exported.yaml", davit("history -a app --values 2").out)),
                {"has been masked"}));
  CHECK(refused(deploy(davit("history -a app --show 2").out), {"have been masked"}));
  REQUIRE(exited(deploy_chart("--set-file token=" + encrypt("token.bin", "sesame-5"))));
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

TEST_CASE_FIXTURE(EncryptedScenario, "--set-file gives the bytes that sops does, in each of its formats") {
  if (!has_renderers()) return;
  chart("{apiVersion: v1, kind: Secret, metadata: {name: file}, data: {content: {{ b64enc .Values.file }} }}");
  for (const auto& [name, text] : std::map<std::string, std::string>{{"a.bin", std::string("\xff\0x\r\n", 5)},
                                                                     {"a.json", R"({"b": 1, "data": "x"})"},
                                                                     {"a.yaml", "b: 1\na: [x]\n"},
                                                                     {"a.env", "B=1\nA=x y\n"},
                                                                     {"a.ini", "[main]\nb = 1\n"}}) {
    const std::string file = encrypt(name, text);
    REQUIRE(exited(deploy_chart("--set-file file=" + file)));
    CHECK(secret_value("file", "content") == ended(run({"sops", "--decrypt", file}, "", variables), 0).out);
  }
}

TEST_CASE_FIXTURE(EncryptedScenario, "the files of a kustomization's generators and patches are decrypted first") {
  if (!has_renderers()) return;
  encrypt("base/locked.yaml", secret("locked", "a: sesame-1, b: old"), "^stringData$");
  folder.write("base/plain.yaml", secret("plain", "b: old") + config_map("settings"));
  folder.write("base/kustomization.yaml", "resources: [locked.yaml, plain.yaml]\n");
  encrypt("prod/login.env", "USER=sesame-2\n");
  encrypt("prod/key.bin", "sesame-3");
  for (const std::string name : {"locked", "plain"})
    encrypt("prod/" + name + ".yaml", secret(name, "b: sesame-4"), "^stringData$");
  encrypt("prod/settings.yaml", config_map("settings", "token: sesame-5"), "^data$");
  folder.write("prod/kustomization.yaml",
               "resources: [../base]\npatches: [{path: locked.yaml}, {path: plain.yaml}, {path: settings.yaml}]\n"
               "secretGenerator: [{name: made, envs: [login.env], files: [key=key.bin], options: "
               "{disableNameSuffixHash: true}}]\n");
  CHECK(omits(davit("deploy -a app -y -c -k " + folder.path("prod")), "sesame"));
  CHECK(join({secret_value("locked", "a"), secret_value("made", "USER"), secret_value("made", "key"),
              secret_value("locked", "b"), secret_value("plain", "b"), value("configmap/settings", "data.token")},
             " ") == "sesame-1 sesame-2 sesame-3 sesame-4 sesame-4 sesame-5");
  CHECK(exited(run(words("grep -r sesame " + folder.path())), 1));
}

TEST_CASE_FIXTURE(EncryptedScenario,
                  "no error quotes an encrypted value, and no other value hides what is made from one") {
  if (!has_renderers()) return;
  const std::string basic = "{{ printf `user:%s` .Values.password | b64enc }}";
  folder.write("chart/templates/NOTES.txt", "Send " + basic);
  folder.write(
      "chart/values.schema.json",
      R"({"properties": {"mode": {"enum": ["strict"]}, "pin": {"maximum": 10}, "password": {"pattern": "^[s*]"}}})");
  chart("{{ if ne .Values.mode `strict` }}{{ fail `no such mode` }}{{ end }}{{ if eq .Values.level `high` }}\n" +
        config_map("settings", "basic: " + basic + ", raw: {{ .Values.password }}") + "{{ end }}\n" +
        config_map("main"));
  const auto deploy_with = [&](const std::string& values) {
    return deploy_chart("-c --values " + encrypt("values.yaml", "{mode: strict, level: high, " + values + "}"));
  };
  CHECK(omits(deploy_with("password: open-sesame"), "sesame", 1));
  CHECK(omits(deploy_with("password: '*sesame'"), "sesame", 1));
  CHECK(omits(deploy_with("password: sesame, pin: 7654321"), "654", 1));
  const Ran ran = deploy_with("password: sesame");
  CHECK(omits(ran, base64_encode("user:sesame")));
  CHECK(says(ran.out, "Send (hidden)"));
}

TEST_CASE_FIXTURE(EncryptedScenario, "the reason of a wait does not name an encrypted image") {
  if (!has_renderers()) return;
  const std::string file = encrypt("web.yaml", workload("web", {.image = "missing-sesame:1"}), "^image$");
  const Ran ran = davit("deploy -a app -y --wait-timeout 3s -f " + file);
  CHECK(omits(ran, "sesame", 1));
  CHECK(says(ran.err, "(hidden)"));
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
