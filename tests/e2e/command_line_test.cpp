// The command line itself, and how input is read, with kubectl as the reference.
#include "source/files.hpp"
#include "support/scenario.hpp"

namespace davit::test {
namespace {

Ran offline(const std::string& arguments, const std::string& input = "") {
  return run(words(davit_program() + " " + arguments), input);
}

TEST_SUITE_BEGIN("command_line");

TEST_CASE("graph prints the order and its reasons without a cluster") {
  const Ran ran = offline("graph -n shop -f examples/shop");
  CHECK(exited(ran));
  CHECK(says(ran.out, "6. Bundle/storefront\n"));
  CHECK(ran.err.empty());
  CHECK(says(ran.out, "after ServiceAccount/installer (spec.serviceAccountName)"));
  CHECK(says(offline("graph --delete -n=shop -f examples/shop/crd.yaml examples/shop/storefront.yaml").out,
             "after Bundle/storefront is gone (spec.serviceAccountName)"));
  CHECK(says(
      offline("graph -f -",
              custom("Widget", "w") +
                  account("a, annotations: {config.kubernetes.io/depends-on: example.com/namespaces/default/Widget/w}"))
          .err,
      "Widget/w: it does not wait for ServiceAccount/a"));
  CHECK(offline("graph -f -", config_map("same") + config_map("default/same")).out == "1. ConfigMap/same\n");
}

TEST_CASE("graph draws its order as a tree, for Graphviz, in Mermaid and as JSON, whatever the names") {
  const std::string shop = "graph -n shop -f examples/shop -f - -o ";
  const std::string odd = role("Role", R"('a"<b>]#;')", "");
  CHECK(says(offline(shop + "tree", odd).out, "|- ConfigMap/web  metadata.namespace\n|  `- Deployment/web"));
  const Ran drawn = ended(run({"dot", "-Tsvg"}, ended(offline(shop + "dot", odd)).out));
  CHECK(drawn.err.empty());
  CHECK(says(drawn.out, "storefront"));
  CHECK(says(offline(shop + "mermaid", odd).out, "<br/>a#34;#60;b#62;#93;#35;#59;\"]"));
  const Json edge = yaml(
      "{from: /ServiceAccount/shop/installer, to: example.com/Bundle/shop/storefront, reason: "
      "spec.serviceAccountName}");
  CHECK(is_among(edge, json_of(offline(shop + "json", odd))["edges"]));
  CHECK(json_of(offline(shop + "json --why Deployment/web", odd))["nodes"].size() == 3);
  CHECK(refused(offline(shop + "yaml", odd), {"There are: text, tree, dot, mermaid, json"}));
}

TEST_CASE("docs/commands.md is what the table of commands gives, and the man page is sound") {
  CHECK_MESSAGE((offline("__manual markdown").out == source::read_file("docs/commands.md")),
                "run: davit __manual markdown > docs/commands.md");
  CHECK_MESSAGE((offline("__manual schema").out == source::read_file("docs/stack.schema.json")),
                "run: davit __manual schema > docs/stack.schema.json");
  const Ran page = run({"groff", "-man", "-Tascii", "-ww", "-P-cbou"}, offline("__manual man").out);
  CHECK(page.err.empty());
  CHECK(says(page.out, "--rollback-on-failure"));
  CHECK(omits(offline("deploy --help"), "--filter-kind"));
  CHECK(says(offline("deploy --help-all").out, "--filter-kind"));
}

TEST_CASE("a usage error exits with 1 and says what was meant") {
  CHECK(refused(offline("dploy"), {"Did you mean deploy?"}));
  CHECK(refused(offline("uninstall"), {"Did you mean delete?"}));
  CHECK(refused(offline("deploy --atomic"), {"Did you mean --rollback-on-failure?"}));
  CHECK(refused(offline("history shop"), {"Did you mean -a shop?"}));
  CHECK(refused(offline("graph -f examples/shop --why deploy/web"), {"Did you mean Deployment/web?"}));
  CHECK(refused(offline("deploy -a x -f - --wiat=false"), {"unknown flag --wiat", "Did you mean --wait?"}));
  CHECK(refused(offline("deploy -a x --wait false -f -"), {"--wait=false"}));
  CHECK(refused(offline("deploy -a x -f - --wait=maybe"), {"expected true or false"}));
  CHECK(refused(offline("deploy -a x -f - --wait-timeout 5"), {"not a duration"}));
  CHECK(refused(offline("deploy -f -"), {"--app is required"}));
  CHECK(refused(offline("deploy --app= -f -"), {"--app is empty"}));
  CHECK(refused(offline("delete"), {"either -a"}));
  CHECK(refused(offline("delete -a x -f -"), {"either -a"}));
  CHECK(refused(offline("deploy -a x -f -"), {"the input holds no objects"}));
  CHECK(refused(offline("list"), {"no cluster is configured"}));
  CHECK(refused(offline("rbac --offline -a x -f - --service-account a --sa-annotation a=b", account("a")),
                {"NAME:KEY=VALUE"}));
  CHECK(refused(offline("rbac --offline -a Shop -f - --service-account a", account("a")),
                {"cannot be the name of an app"}));
}

TEST_CASE("every command has help with examples, and colour is only for those who ask") {
  for (const std::string command :
       {"deploy",    "diff",     "delete",  "rollback", "graph",     "list",      "inspect",    "wait",
        "health",    "logs",     "history", "rename",   "label",     "rbac",      "guard",      "sa list",
        "sa export", "sa token", "ac list", "ac gc",    "ag deploy", "ag delete", "completion", "version"}) {
    CHECK(says(offline(command + " --help").out, "Examples:\n"));
  }
  CHECK(says(offline("help deploy").out, "--wait-timeout"));
  CHECK(says(offline("version").out, "davit version "));
  CHECK(omits(offline("graph -f examples/shop"), "\x1b"));
  CHECK(says(offline("graph -f examples/shop --color always").out, "\x1b[1m"));
}

TEST_CASE_FIXTURE(Scenario, "awkward scalars read as they do to kubectl") {
  std::string text = config_map("x") + "values:\n";
  for (const std::string& scalar :
       split("y|Y|yes|yEs|ON|off|n|tRue|TRUE|~|Null|nULL||0644|0o644|0O644|-0x1F|0X1f|0b101|-0b11|1_000|1__0|1_|_1|+1|"
             "00|-0|08|018|1e3|12e03|1.0|1.|1.10|"
             ".5|-.5|1_0.5|1e400|1e-7|1:30|1.2.3|0x|0x1p3|inf|nan|=|2001-12-14|2001-12-14T21:59:43Z|"
             "9223372036854775807|-9223372036854775808|+|.|e3|1e|"
             "'1'|\"yes\"|!!str 1|! 1|!unknown 1|!!int \"1\"|!!bool \"yes\"|!!binary aGk=|!!float "
             "1|\"\\_\\N\\L\\x41\\u00e9\"|a#b|a #b|>\n  one\n  two\n\n  three|"
             ">-\n  a\n    b\n  c|\"a\n  b\n\n  c\"|{1: a, 0x10: b, 1.50: c, y: d, off: e}|[a, {b: c}, [], ~]|{a, b: }",
             '|')) {
    text += "- " + scalar + "\n";
  }
  text += "kept: |+\n  a\n\n\nlast: |\n  no final newline";
  const Json theirs = yaml(kubectl("patch --local --type merge -p {} -o json -f -", text));
  CHECK(to_json(Json::diff(objects(text).front().body(), theirs)) == "[]");
}

TEST_CASE_FIXTURE(Scenario, "the output of kubectl get, with its status and bookkeeping, is the same as the manifest") {
  const std::string manifests = workload("web") + service("web") + secret("web");
  REQUIRE(exited(deploy(manifests)));
  const auto exported = [&] {
    return kubectl("get deployment/web service/web secret/web -o yaml --show-managed-fields");
  };
  // It spells the defaults out, so it is another manifest, which is stored once.
  CHECK(occurrences(deploy(exported()).out, "to values that the cluster has already") == 3);
  CHECK(exited(diff(exported()), 0));
}

}  // namespace
}  // namespace davit::test
