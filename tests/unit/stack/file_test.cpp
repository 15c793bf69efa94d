// Variables, defaults, includes and labels in a stack file.
#include "stack/file.hpp"

#include "base/text.hpp"
#include "manifest/reader.hpp"
#include "object/selector.hpp"
#include "stack/targets.hpp"
#include "support/manifests.hpp"
#include "support/process.hpp"

namespace davit::test {
namespace {

struct StackFiles {
  // The text begins at line 4.
  [[nodiscard]] stack::Stack read(const std::string& text, const stack::GivenVariables& given = {}) const {
    return stack::read_stack("apiVersion: davit/v1\nkind: Stack\nname: " + name + "\n" + text, folder.path("s.yaml"),
                             given);
  }
  [[nodiscard]] stack::Entries entries(const std::string& text, const stack::GivenVariables& given = {}) const {
    return read(text, given).targets.back().entries_in("usual");
  }
  // Of an app whose only values are these.
  [[nodiscard]] Json values(const std::string& variables, const std::string& map,
                            const stack::GivenVariables& given = {}) const {
    const stack::Entries all =
        entries("variables: " + variables + "\napps: [{name: a, helm: {chart: c, values: [" + map + "]}}]\n", given);
    return manifest::read_value(all.at(0).inputs.chart.values.at(0).text.value_or(""));
  }
  [[nodiscard]] std::string problems(const std::string& text, const stack::GivenVariables& given = {}) const {
    std::string all;
    try {
      static_cast<void>(entries(text, given));
    } catch (const Error& error) {
      for (const Diagnostic& each : error.problems())
        all += each.where.str() + " " + each.message + " " + each.hint + "\n";
    }
    return replace_all(all, folder.path(), "");
  }

  Folder folder;
  std::string name = "shop";
};

TEST_CASE_FIXTURE(StackFiles, "a scalar that is only a reference has the variable's type, and any other is text") {
  CHECK(
      values(
          "{count: 2, v: 1.10, flag: no, list: [a], map: {k: v}}",
          R"({a: "${var.count}", b: "x${var.count}", c: "v${var.v}", d: "${var.flag}", e: "${var.flag}!", f: "${var.list}", g: "${var.map}"})") ==
      yaml("{a: 2, b: x2, c: v1.10, d: false, e: no!, f: [a], g: {k: v}}"));
}

TEST_CASE_FIXTURE(StackFiles, "a value never becomes structure or another reference") {
  for (const std::string text : {"x, b: {c: d}", "${var.other}", "a\nb: c", "true", "'\"", "$${var.other}"}) {
    CHECK(values("{v: null, other: o}", R"({a: "${var.v}", b: "<${var.v}>"})", {.pairs = {"v=" + text}}) ==
          Json{{"a", text}, {"b", "<" + text + ">"}});
    const stack::Entries all = entries(
        "variables: {v: null}\napps:\n- name: a\n  files: [f]\n  patches:\n  - patch: |\n      data:\n        k: "
        "${var.v}\n",
        {.pairs = {"v=" + text}});
    CHECK(manifest::read_value(all.at(0).inputs.patches.at(0).text.value_or("")) == Json{{"data", {{"k", text}}}});
  }
}

TEST_CASE_FIXTURE(StackFiles, "other references are left alone, and so is every one in a stack without variables") {
  CHECK(values("{}", R"({a: "${HOME} $${var.x} $${HOME} $$ $${target.name}"})") ==
        Json{{"a", "${HOME} ${var.x} $${HOME} $$ ${target.name}"}});
  CHECK(entries("apps: [{name: a, command: ['$${var.x}', '${target.name}']}]").at(0).inputs.command ==
        Words{"$${var.x}", "${target.name}"});
}

TEST_CASE_FIXTURE(StackFiles, "later wins: the default, the target, a file, a flag") {
  const std::string text = R"(variables: {a: x, b: x, c: x, d: x, size: 1, map: {kept: 1, set: 1}}
targets: [{name: prod, variables: {b: target, c: target, d: target, map: {set: 2}}}]
apps: [{name: a, helm: {chart: c, values: [{t: "${var.a} ${var.b} ${var.c} ${var.d} ${target.name}", s: "${var.size}", m: "${var.map}"}]}}]
)";
  const stack::Entries all = entries(text, {{{"v.yaml", "c: 1.10\nd: file\n"}}, {"d=flag", "size=3"}});
  CHECK(manifest::read_value(all.at(0).inputs.chart.values.at(0).text.value_or("")) ==
        yaml("{t: x target 1.10 flag prod, s: 3, m: {kept: 1, set: 2}}"));
  CHECK(values("{tag: null}", R"({a: "${var.tag}"})", {{{"v.yaml", "tag: 12\n"}}, {"tag=0123"}}) == yaml("a: '0123'"));
  CHECK(says(problems("variables: {m: {tag: '1.9'}}\napps: []\n", {.pairs = {"m={tag: 1.10}"}}),
             "must have text at tag"));
  CHECK(says(problems(text, {.pairs = {"size=many"}}), "the variable size must be a number"));
  CHECK(says(problems(text, {{{"v.yaml", "a: b\nsiez: 3\n"}}}),
             "v.yaml:2 there is no variable \"siez\" Did you mean size?"));
  CHECK(says(problems(text, {{{"v.yaml", "a:\n"}}}), "v.yaml:1 the variable a has no value"));
  CHECK(says(problems(text, {{{"v.yaml", ""}}}), "v.yaml this sets no variable"));
  CHECK(problems(text, {{{"v.yaml", "{}\n"}}}).empty());
  CHECK(says(problems(text, {{{"v.yaml", "a=b\n"}}}), "expected a map of variables"));
}

TEST_CASE_FIXTURE(StackFiles, "a reference takes the type that its key asks for") {
  name = "${var.pr}";
  const std::string text =
      "variables: {pr: 12, v: 1.10, wanted: null}\napps: [{name: a, when: '${var.wanted}', helm: {chart: c, version: "
      "'${var.v}'}}]\n";
  CHECK(read(text, {.pairs = {"wanted=true"}}).name == "12");
  CHECK(entries(text, {.pairs = {"wanted=true"}}).at(0).inputs.chart.version == "1.10");
  CHECK(entries(text, {.pairs = {"wanted=false"}}).empty());
  CHECK(says(problems(text, {.pairs = {"wanted=maybe"}}), "apps[0].when: expected true or false"));
}

TEST_CASE_FIXTURE(StackFiles, "a missing or misspelt variable is reported once, with its line") {
  const std::string apps =
      "apps:\n- {name: a, files: [f]}\n- {name: b, namespace: 'pr-${var.pr}', files: ['${var.pr}']}\n";
  CHECK(problems("variables: {pr: null}\n" + apps) ==
        "s.yaml:7 the variable pr has no value Pass --var pr=VALUE, or give it a default at s.yaml:4.\n");
  CHECK(problems("variables: {prr: 1}\n" + apps) == "s.yaml:7 there is no variable \"pr\" Did you mean prr?\n");
  CHECK(says(problems("apps: []\n", {.pairs = {"pr=1"}}), "--var there is no variable \"pr\""));
  CHECK(says(problems("variables: {l: [a]}\napps: [{name: 'a${var.l}', files: [f]}]"),
             "is a list, and cannot be part of a text"));
  CHECK(says(problems("variables: {l: a}\napps: [{name: 'a${var.l', files: [f]}]"), "lacks its closing brace"));
  // Only a run that has the target needs its variables.
  const stack::Stack stack =
      read("variables: {pr: null}\ntargets: [{name: preview}, {name: prod, variables: {pr: main}}]\n" + apps);
  CHECK(stack::selected_targets(stack, {.targets = {"prod"}}).size() == 1);
  CHECK_THROWS_AS(stack::selected_targets(stack, {}), Error);
}

TEST_CASE("a file of values gets its variables, unless it has none or is encrypted") {
  const stack::Variables variables{true, {{"size", {2, "2"}}}, "prod"};
  CHECK(yaml(stack::with_variables({"v", "a: ${var.size}\nb: x-${target.name}\nc:\n"}, variables).value_or("")) ==
        yaml("{a: 2, b: x-prod, c: null}"));
  CHECK_FALSE(stack::with_variables({"v", "a: ${OTHER}\n"}, variables));
  CHECK_FALSE(stack::with_variables({"v", "a_unencrypted: ${var.size}\nsops: {mac: x}\n"}, variables));
  CHECK_THROWS_WITH(stack::with_variables({"v", "a: ${var.none}\n"}, variables), "there is no variable \"none\"");
}

TEST_CASE_FIXTURE(StackFiles, "defaults, the target, the app and its override are merged in that order") {
  const stack::Entries all = entries(R"(targets: [{name: prod, namespace: live, wait: false, guard: true}]
defaults: {wait: true, labels: {team: shop, tier: back}, helm: {values: [common], set: {a: 1, b: 1}}, patches: [{path: p}]}
apps:
- name: a
  guard: false
  labels: {tier: front}
  helm: {chart: c, version: '1', values: [x], set: {b: 2}}
  overrides: {prod: {helm: {version: '2', values: [{z: 1}], set: {c: 3}}, patches: [{path: q}]}}
- {name: b, files: [b], overrides: {prod: {kustomize: k}}}
)");
  CHECK(all.at(0).app.str() == "live/a");
  CHECK(all.at(0).keys == yaml("{wait: false, guard: false}"));
  CHECK(all.at(0).labels == yaml("{team: shop, tier: front}"));
  const source::Inputs& inputs = all.at(0).inputs;
  CHECK(inputs.chart.version == "2");
  CHECK(inputs.chart.set == Words{"a=1", "b=2", "c=3"});
  CHECK(mapped(inputs.chart.values, &source::Text::name) ==
        Words{folder.path("common"), folder.path("x"), folder.path("s.yaml:11")});
  CHECK(mapped(inputs.patches, &source::Text::name) == Words{folder.path("p"), folder.path("q")});
  CHECK(all.at(1).inputs.kustomizations == Words{folder.path("k")});
  CHECK(all.at(1).inputs.files.empty());
  CHECK(all.at(1).inputs.chart.values.empty());
}

TEST_CASE_FIXTURE(StackFiles, "an entry whose when is false is not there") {
  CHECK(entries("apps: [{name: a, when: false, files: [old]}, {name: a, files: [new]}]").at(0).inputs.files ==
        Words{folder.path("new")});
  CHECK(says(problems("apps: [{name: a, when: false, files: [f]}, {name: b, files: [f], needs: [a]}]"),
             "a is left out, since its when is false"));
}

TEST_CASE_FIXTURE(StackFiles, "an included file has paths and lines of its own, and must exist") {
  folder.write(
      "teams/a.stack.yaml",
      "apps:\n- {name: 'a-${var.v}', helm: {chart: ./chart, values: [own]}}\n- {name: run, command: [make]}\n");
  const std::string text =
      "variables: {v: x}\ndefaults: {helm: {values: [common]}}\ninclude: ['teams/*.stack.yaml', teams/a.stack.yaml]\n";
  const stack::Entries all = entries(text);
  REQUIRE(all.size() == 2);
  CHECK(all[0].app.name == "a-x");
  CHECK(all[0].inputs.chart.reference == folder.path("teams/./chart"));
  CHECK(mapped(all[0].inputs.chart.values, &source::Text::name) ==
        Words{folder.path("common"), folder.path("teams/own")});
  CHECK(all[1].inputs.for_command.folder == folder.path("teams/"));
  folder.write("teams/b.stack.yaml", "apps:\n\n- {name: run, fiels: [f]}\ndefaults: {}\n");
  for (const char* expected : {"teams/b.stack.yaml:3 apps[0].fiels: unknown field", "there is another called run",
                               ":4 defaults: unknown field"})
    CHECK(says(problems(text), expected));
  folder.write("teams/b.stack.yaml", "");
  CHECK(says(problems(text), "an included file is one document, with apps"));
  CHECK(says(problems("include: ['none/*.yaml']\n"), "s.yaml:4 include[0]: no file matches none/*.yaml"));
}

TEST_CASE_FIXTURE(StackFiles, "a selector takes the apps that have all its labels, and a second adds more") {
  const stack::Entries all = entries(
      "apps: [{name: a, files: [f], labels: {tier: front, pci: 'yes'}}, {name: b, files: [f], labels: {tier: front}}, "
      "{name: c, files: [f]}]");
  const auto selected = [&](const Words& selectors, const Words& apps = {}) {
    const stack::Selection selection{
        .apps = apps, .labels = mapped(selectors, [](const std::string& each) { return parse_selector(each); })};
    std::string names;
    for (const stack::Entry& each : all) names += selection.has(each) ? each.app.name : "";
    return names;
  };
  CHECK(selected({"tier=front"}) == "ab");
  CHECK(selected({"tier=front,pci!=yes"}) == "b");
  CHECK(selected({"pci=yes", "name=c"}) == "ac");
  CHECK(selected({"tier=front"}, {"b", "c"}) == "b");
}

}  // namespace
}  // namespace davit::test
