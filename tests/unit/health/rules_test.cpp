// The rules that users state.
#include "deploy/app_readiness.hpp"
#include "support/manifests.hpp"
#include "support/process.hpp"

namespace davit::test {
namespace {

std::string rule_document(const std::string& lines) {
  return "---\napiVersion: davit/v1\nkind: ReadinessRule\n" + lines + "\n";
}

// "state: detail (rule)" of the first object, or the error.
std::string judged(const std::string& manifests) {
  try {
    Diagnostics warnings;
    const status::Inspected row = deploy::judge(objects(manifests), warnings).front();
    return row.state + ": " + row.detail + " (" + row.rule + ")" + (warnings.empty() ? "" : " " + warnings[0].hint);
  } catch (const Error& error) {
    return error.problems()[0].where.str() + ": " + error.what() + " " + error.problems()[0].hint;
  }
}

TEST_CASE("a test is spelt as for kubectl wait") {
  const Json body = yaml(R"(
metadata: {generation: 2, labels: {example.com/tier: web}}
status:
  stage: Serving now
  count: 3
  up: false
  empty: []
  shards: [{name: a, state: up}, {name: b, state: down}]
  conditions: [{type: Up, status: 'True'}, {type: Degraded, status: 'False'}, {type: Old, status: 'True', observedGeneration: 1}])");
  for (const char* text :
       {"condition=Up", " condition=up=TRUE ", "condition=Degraded=False", "create",
        "jsonpath={.status.stage}=Serving now", "jsonpath='{.status.count}'=3", "'jsonpath={.status.up}=false'",
        "jsonpath=.status.count=3", "jsonpath={status.stage}", R"(jsonpath={.metadata.labels.example\.com/tier}=web)",
        "jsonpath={.metadata.labels['example.com/tier']}=web", "jsonpath={.status.shards[-1].name}=b",
        R"(jsonpath={.status.shards[?(@.name=="a")].state}=up)",
        "jsonpath={.status.shards[?(@.name!='b')].state}=up"}) {
    CHECK_MESSAGE(health::WaitTest(text).for_all(body).holds, std::string(text));
  }
  for (const char* text : {"condition=Degraded", "condition=Absent=False", "condition=Old", "jsonpath={.status.empty}",
                           "jsonpath={.status.stage}=serving now", "jsonpath={.status.shards[2]}",
                           "jsonpath={.status.shards[*].state}=up"}) {
    CHECK_FALSE_MESSAGE(health::WaitTest(text).for_all(body).holds, std::string(text));
  }
  CHECK(health::WaitTest("jsonpath={.status.shards[*].state}=down").for_any(body).holds);
  for (const char* text :
       {"", "Ready", "delete", "condition=", "condition=A,condition=B", "jsonpath={.a",
        "jsonpath={.a}=", "jsonpath={..a}", "jsonpath={.a[0:2]}", "jsonpath={.a}!=b", "jsonpath={.a[?(@.n>1)]}"}) {
    CHECK_THROWS_AS_MESSAGE(health::WaitTest{text}, Error, std::string(text));
  }
}

TEST_CASE("an object's own rule comes before its kind's, and one without a test for ready leaves that to the next") {
  const auto widget = [](const std::string& annotations) {
    return object("example.com/v1", "Widget", "one, annotations: {" + annotations + "}",
                  "status: {phase: Pending, stage: Serving}");
  };
  const std::string of_kind =
      rule_document("group: example.com\nkinds: [Widget]\nreadyWhen: jsonpath={.status.stage}=Serving");
  CHECK(judged(widget("")) == "pending: status.phase is Pending (conventions)");
  CHECK(judged(widget("") + of_kind) == "ready:  (the input's rule for example.com)");
  CHECK(judged(widget("davit/ready-when: condition=Up") + of_kind) ==
        "pending: no condition Up yet (davit/ready-when)");
  CHECK(judged(widget("davit/failed-when: condition=Down") + of_kind).starts_with("ready"));
  CHECK(judged(widget("davit/failed-when: 'jsonpath={.status.stage}'") + of_kind)
            .starts_with("failed: status.stage is Serving"));
  CHECK(judged(widget(R"(davit/ready-when: "create\ncondition=Up\n")")).starts_with("pending"));
}

TEST_CASE("a bad rule is an error with its line and its cause") {
  const auto problem = [](const std::string& lines) { return judged(custom("Widget", "one") + rule_document(lines)); };
  CHECK(says(problem("group: example.com\nreadyWhen: Ready"),
             "test.yaml:10: ReadinessRule: readyWhen: cannot read \"Ready\""));
  CHECK(says(problem("group: example.com\nreadywhen: create"), "Did you mean readyWhen?"));
  CHECK(says(problem("group: example.com\nreadyWhen: [{condition: Ready}]"), "must be a text"));
  CHECK(says(problem("group: example.com/v1\nreadyWhen: create"), "without a version"));
  CHECK(says(problem("group: example.com"), "it needs readyWhen"));
  CHECK(says(problem("group: example.com\nkinds: [widget]\nreadyWhen: create"), "Did you mean Widget of example.com?"));
  CHECK(
      says(judged(custom("Widget", "one, annotations: {davit/readyWhen: create}")), "There are davit/ready-when and"));
  CHECK(says(judged(custom("Widget", "one, annotations: {davit/ready-when: ''}")),
             "test.yaml:4: Widget/one: davit/ready-when is empty"));
  CHECK(says(problem("group: example.com\nreadyWhen:\n- create\n- condition=Up=Flase"),
             "test.yaml:12: ReadinessRule: readyWhen: a condition is never Flase"));
}

}  // namespace
}  // namespace davit::test
