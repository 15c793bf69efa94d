#include <random>

#include "base/text.hpp"
#include "manifest/objects.hpp"
#include "manifest/reader.hpp"
#include "manifest/yaml_writer.hpp"
#include "support/awkward_values.hpp"
#include "support/manifests.hpp"
#include "support/process.hpp"

namespace davit::test {
namespace {

const std::string head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: one\n";

std::string first_problem(const std::string& text, const std::string& file = "f.yaml") {
  const manifest::Loaded loaded = manifest::objects_in({{file, text}});
  if (loaded.problems.empty()) return "none";
  return loaded.problems[0].where.str() + ": " + loaded.problems[0].message + " " + loaded.problems[0].hint;
}

TEST_CASE("files as people save them read like a clean one") {
  const std::string clean = head + "data:\n  k: |\n    é\n";
  std::string utf16 = "\xFF\xFE";
  for (const char c : replace_all(clean, "é", "\xE9")) utf16 += {c, '\0'};
  const std::string json =
      R"({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "one"}, "data": {"k": "\u00e9\n"}})";
  for (const std::string& text :
       Words{"\xEF\xBB\xBF" + clean, "---\n\xEF\xBB\xBF" + clean, replace_all(clean, "\n", "\r\n"), utf16,
             clean.substr(0, clean.size() - 1), "# note\n---\n\n--- # another\n" + clean + "...\n---\n", json,
             "\t" + json + "\n---\n", replace_all(json, "\"kind\"", "kind"),
             R"({"kind": "List", "items": [)" + json + "]}",
             "kind: ConfigMapList\napiVersion: v1\nitems:\n- metadata: {name: one}\n  data: {k: \"é\\n\"}"}) {
    CAPTURE(text);
    const Objects read = objects(text);
    REQUIRE(read.size() == 1);
    CHECK(to_json(read[0].body()) == to_json(yaml(json)));
  }
}

TEST_CASE("each object knows its line, in Lists and in JSON too") {
  const std::string item = R"({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "x"}})";
  std::vector<int> lines;
  for (const Object& each :
       objects("# note\n" + head + "---\nitems:\n- " + item + "\n\n- " + item + "\nkind: List\n---\n" + item + item +
               "\n{\"kind\": \"List\", \"items\": [\n" + item + "]}")) {
    lines.push_back(each.source().line);
  }
  CHECK(lines == std::vector{2, 8, 10, 13, 13, 15});
}

TEST_CASE("merge keys and duplicate keys follow kubectl") {
  CHECK(yaml("a: &a {x: 1, z: 1}\nb: &b {x: 2, w: 2}\nc: {z: 0, <<: [*a, *b], w: 3, '<<': kept}").at("c") ==
        yaml("{x: 1, z: 1, w: 3, '<<': kept}"));
  const manifest::Reading reading = manifest::read_documents("a: 1\na: 2\n", "f");
  CHECK(reading.documents.at(0).value == yaml("a: 2"));
  CHECK(reading.warnings.at(0).where.line == 2);
}

TEST_CASE("two objects that run together are refused, with the line of the second") {
  const std::string first = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n";
  for (const std::string second : {"apiVersion: v1\n", "kind: ConfigMap\n", "metadata: {name: b}\n"}) {
    const Diagnostic problem = manifest::read_documents(first + second, "f").problems.at(0);
    CHECK(problem.where.line == 4);
    CHECK(says(problem.message, "a --- is missing"));
  }
  const std::string list = "kind: List\nitems:\n- apiVersion: v1\n  kind: Secret\n  apiVersion: v1\n";
  CHECK(manifest::read_documents(list, "f").problems.at(0).where.line == 5);
  const std::string kubeconfig = "apiVersion: v1\nkind: Config\nclusters: []\n";
  for (const std::string& text :
       {first + "data: {}\ndata: {}\n", kubeconfig + kubeconfig, std::string("kind: a\nkind: b")})
    CHECK(manifest::read_documents(text, "f").problems.empty());
}

TEST_CASE("bad input is refused with its cause, file and line") {
  std::string laughs = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 40; ++i) {
    laughs += replace_all(replace_all("aN: &aN [*aM, *aM]\n", "N", std::to_string(i)), "M", std::to_string(i - 1));
  }
  for (const auto& [text, expected] : std::vector<std::pair<std::string, std::string>>{
           {head + "data:\n  a: \"open\n  b: c\n", "f.yaml:6: invalid YAML: a quote is never closed"},
           {head + "data: [[[[\n", "f.yaml:5: invalid YAML: a bracket is never closed"},
           {head + "data:\n\ta: b\n", "f.yaml:6: invalid YAML: a tab"},
           {"```yaml\n" + head + "```\n", "f.yaml:1: invalid YAML: a Markdown code fence"},
           {head + "data:\n  a: {{ .Values.a }}\n",
            "f.yaml:6: invalid YAML: a map or list stands where a key should This looks like a template"},
           {"{{- if .Values.on }}\n" + head, "This looks like a template"},
           {head + "a: [1,,2]\n", "f.yaml:5: invalid YAML: a comma too many"},
           {head + "a: \x01\n", "f.yaml:5: invalid YAML: the control character"},
           {head + "a: .inf\n", "f.yaml:5: invalid YAML: JSON has no infinity"},
           {head + "a: &a [*a]\n", "f.yaml:5: invalid YAML: an alias refers"},
           {"a: &a 1\n---\nb: *a\n", "f.yaml:3: invalid YAML"},
           {head + "...\n" + head, "f.yaml:6: invalid YAML: more follows"},
           {"--- {a: 1}\n", "f.yaml:1: invalid YAML: only a comment"},
           {",\n", "f.yaml:1: invalid YAML"},
           {"{\"a\": 1,\n\"b\" \"private\"}\n", "f.yaml:2: invalid JSON"},
           {"a: " + std::string(300, '[') + std::string(300, ']'), "nested more than 200"},
           {"{\"a\": " + std::string(100'000, '['), "nested more than 200"},
           {laughs, "aliases expand to too much"},
           {"- a\n", "f.yaml:1: expected a Kubernetes object"},
           {"kind: Pod\n", "has no apiVersion"},
           {"apiVersion: v1\nkind: Pod\nmetadata: {generateName: x}\n", "generated name"},
           {"apiVersion: v1\nkind: Pod\nmetadata: {name: ../secrets}\n", "cannot be a name"},
           {"apiVersion: v1\nkind: Pod\nmetadata: {name: 123}\n", "must be a string"},
           {"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n", "with -k"},
       }) {
    CHECK(says(first_problem(text), expected));
    CHECK(omits(first_problem(text), "private"));
  }
  CHECK(says(first_problem("replicas: 1\n", "chart/values.yaml"), "--values"));
  CHECK(manifest::objects_in({{"f", "a: [\n---\n" + head + "---\nb: {\n"}}).problems.size() == 2);
}

TEST_CASE("a folder is read at any depth, in order, through links, without hidden or other files") {
  const Folder folder;
  for (const std::string name :
       {"app/b.YAML", "app/a/deep.yml", "app/notes.txt", "app/.github/ci.yaml", "shared/c.json"}) {
    folder.write(name, config_map(std::filesystem::path(name).stem().string()));
  }
  std::filesystem::create_directory_symlink("../shared", folder.path("app/link"));
  std::filesystem::create_directory_symlink("..", folder.path("app/a/loop"));
  Words names;
  for (const Object& each : objects_at(folder.path("app"))) names.push_back(each.id().name);
  CHECK(names == Words{"deep", "b", "c"});
  CHECK_THROWS_WITH(objects_at(folder.write("empty.yaml", "# nothing\n---\n")), "the input holds no objects");
  CHECK_THROWS_WITH(objects_at(folder.path("absent")), "cannot read it: No such file or directory");
}

TEST_CASE("property: what is written as YAML reads back the same") {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    const Json value = {{"root", awkward_value(random, 3)}};
    for (const std::string& text : {manifest::to_yaml(value), "root: " + manifest::to_flow_yaml(value["root"])}) {
      CAPTURE(text);
      CHECK(to_json(yaml(text)) == to_json(value));
    }
  }
}

TEST_CASE("YAML is laid out as kubectl lays it out, with names first") {
  const std::string text =
      "kind: Thing\nname: one\nargs:\n- \"yes\"\n- \"010\"\n- name: a\n  items:\n  - |\n    one\n\n    two\n"
      "empty: []\nnone: null\nscript: |-\n  one\n  two\n";
  CHECK(manifest::to_yaml(yaml(text)) == text);
  CHECK(manifest::to_flow_yaml(yaml("{a: [1, 'x,y', {}], b: 'on'}")) == R"({a: [1, "x,y", {}], b: "on"})");
}

TEST_CASE("a mistyped last line is refused, never dropped") {
  CHECK(says(first_problem(head + "data:\n  a: b\n  replicas:4\n"), "f.yaml:7: invalid YAML"));
  CHECK(says(first_problem(head + "data:\n  script: |\n    one\n  two\n"), "f.yaml:8: invalid YAML"));
}

TEST_CASE("a List that was cut short before its kind is refused") {
  CHECK(says(first_problem("apiVersion: v1\nitems:\n- {apiVersion: v1, kind: Secret, metadata: {name: a}}\n"),
             "it has no kind"));
}

TEST_CASE("a folded block that keeps its line ends keeps them all") {
  CHECK(text_at(yaml("a: >+\n  text\n\n\nb: c\n"), "a") == "text\n\n\n");
}

TEST_CASE("what Helm prints when it pulls a chart is not a manifest") {
  CHECK(objects("Pulled: example.com/chart:1.0.0\nDigest: sha256:00\n" + config_map("one")).size() == 1);
}

TEST_CASE("characters that reorder text are shown as escapes") {
  const std::string reversed = std::string("a\xE2\x80") + "\xAE" + "b";
  CHECK(omits(printable(reversed), "\xE2"));
  CHECK(manifest::to_flow_yaml(reversed) == R"("a\u202eb")");
}

}  // namespace
}  // namespace davit::test
