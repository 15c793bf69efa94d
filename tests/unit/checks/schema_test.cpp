// Resources against the schema of a CRD that is in the same plan.
#include "unit/plan/hand_made.hpp"

namespace davit::test {
namespace {

struct NewDefinition : HandMade {
  // Each as "message | hint".
  [[nodiscard]] std::string errors(const std::string& schema, const std::string& spec,
                                   const std::string& more = "") const {
    std::vector<std::string> lines;
    const Planned planned =
        plan_for(versioned_definition("Widget", {{"v1", schema}}) + custom("Widget", "w", spec) + more);
    for (const Diagnostic& each : planned.findings.of(plan::Severity::error)) {
      lines.push_back(replace_all(each.message, "Widget/w: spec", "") + (each.hint.empty() ? "" : " | " + each.hint));
    }
    return join(lines, "\n");
  }
  [[nodiscard]] std::string of_field(const std::string& schema, const std::string& value) const {
    return errors("properties: {a: {" + schema + "}}", "a: " + value);
  }
};

TEST_SUITE_BEGIN("schemas");

TEST_CASE_FIXTURE(NewDefinition, "each constraint refuses one value, and takes the next") {
  struct Row {
    const char *schema, *good, *bad, *error;
  };
  for (const auto& [schema, good, bad, error] : std::initializer_list<Row>{
           {"type: string", "'1'", "1", ".a: expected a string, but found an integer | Put it in quotes."},
           {"type: integer", "2.0", "2.5", ".a: expected an integer, but found a number"},
           {"type: array, items: {type: object}", "[{}]", "{b: c}",
            ".a: expected a list, but found a map | Begin each item with a dash."},
           {"x-kubernetes-int-or-string: true", "5%", "[]", ".a: expected an integer or a string, but found a list"},
           {"type: string, enum: [Always, Never]", "Never", "Alwys",
            ".a: must be one of Always, Never | Did you mean Always?"},
           {"type: number, minimum: 1", "1", "0.5", ".a: must be at least 1"},
           {"type: integer, maximum: 3, exclusiveMaximum: true", "2", "3", ".a: must be less than 3"},
           {"type: integer, multipleOf: 2", "4", "3", ".a: must be a multiple of 2"},
           {"type: string, maxLength: 2", "éé", "abc", ".a: must have at most 2 characters"},
           {"type: string, pattern: '[0-9]s$'", "in 5s", "5m", ".a: must match [0-9]s$"},
           {"type: array, minItems: 1", "[1]", "[]", ".a: must have at least 1 item"},
           {"type: array, x-kubernetes-list-type: set", "[1, 2]", "[1, 1]", ".a[1]: repeats an earlier item"},
           {"type: array, x-kubernetes-list-map-keys: [k]", "[{k: 1}, {k: 2}]", "[{k: 1}, {k: 1, v: 2}]",
            ".a[1]: has the k of an earlier item"},
           {"type: object, additionalProperties: {type: boolean}", "{b: true}", "{b: 'true'}",
            ".a.b: expected true or false, but found a string"},
           {"type: object, required: [b, c], properties: {b: {type: string}, c: {default: 1}}", "{b: x}", "{b: null}",
            ".a.b: is required"},
           {"type: object, oneOf: [{required: [b]}, {required: [c]}]", "{c: 1}", "{}",
            ".a: fits none of the forms that it may have | spec.a.b: is required\nor spec.a.c: is required"},
           {"type: object, x-kubernetes-preserve-unknown-fields: true, properties: {b: {type: string}}", "{c: 1}",
            "{b: []}", ".a.b: expected a string, but found a list"},
           {"type: object, x-kubernetes-embedded-resource: true, properties: {spec: {}}",
            "{kind: A, metadata: {name: a}}", "{knd: A}", ".a.knd: unknown field"},
       }) {
    CAPTURE(schema);
    CHECK(of_field(schema, good).empty());
    CHECK(of_field(schema, bad) == error);
  }
}

TEST_CASE_FIXTURE(NewDefinition, "an unknown field gets the one that was probably meant, and is one error") {
  const std::string schema =
      "required: [size], properties: {size: {type: integer}, tls: {type: object, properties: {secret: {}}}}";
  CHECK(errors(schema, "sise: 1") == ".sise: unknown field | Did you mean size?");
  CHECK(errors(schema, "size: 1, tls: {}, secret: a") == ".secret: unknown field | Did you mean to put it under tls?");
  CHECK(errors(schema, "size: 1", custom("Widget", "x, lables: {}", "size: 1")) ==
        "Widget/x: metadata.lables: unknown field | Did you mean labels?");
  options.check_creates = false;
  CHECK(errors(schema, "sise: 1").empty());
}

TEST_CASE_FIXTURE(NewDefinition, "a changed CRD lets a value stay that was there, and a webhook may mend one") {
  const std::string loose = "properties: {a: {type: integer}, b: {type: integer}}";
  const std::string tight = "properties: {a: {type: integer, maximum: 1}, b: {type: integer}}";
  deployed(versioned_definition("Widget", {{"v1", loose}}) + custom("Widget", "w", "a: 5"));
  CHECK(errors(tight, "a: 5, b: 1").empty());
  CHECK(errors(tight, "a: 1", custom("Widget", "x", "a: 5")) == "Widget/x: spec.a: must be at most 1");
  const std::string webhook = object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "m",
                                     "webhooks: [{name: m.test, rules: [{apiGroups: ['*'], apiVersions: ['*'], "
                                     "resources: [widgets], operations: ['*']}]}]");
  CHECK(errors(tight, "a: 1", custom("Widget", "x", "a: 5") + webhook).empty());
}

TEST_CASE_FIXTURE(NewDefinition, "an error has the line of its field, in a List and in JSON too") {
  const std::string crd =
      versioned_definition("Widget", {{"v1", "properties: {list: {type: array, items: {type: string}}}"}});
  const auto line = [&](const std::string& text) {
    return plan_for(text + "\n" + crd).findings.of(plan::Severity::error).at(0).where.line;
  };
  const std::string head = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\n";
  CHECK(line("# note\n" + head + "spec:\n  list:\n  - a\n  - 2") == 8);
  CHECK(line("kind: List\nitems:\n- {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n- " +
             replace_all(head, "\n", "\n  ") + "spec:\n    lst: []") == 8);
  CHECK(line("{\"apiVersion\": \"example.com/v1\", \"kind\": \"Widget\",\n\t\"metadata\": {\"name\": "
             "\"w\"},\n\t\"spek\": {}}") == 3);
}

TEST_CASE_FIXTURE(NewDefinition,
                  "another app's webhook may fill in a required field, be it deployed or still to come") {
  const std::string schema = "required: [size], properties: {size: {type: integer}}";
  const Objects webhook = objects(object(
      "admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "m",
      "webhooks: [{name: m.test, rules: [{apiGroups: [example.com], resources: [widgets], operations: [CREATE]}]}]"));
  CHECK_FALSE(errors(schema, "").empty());
  SUBCASE("to come") { cluster.rest_of_stack.coming = webhook; }
  SUBCASE("deployed") {
    cluster.discovery = kinds::with_assumed_kinds(cluster.discovery, webhook);
    cluster.answers[{.kind = webhook.front().id().group_kind(), .whole = true}].objects = webhook;
  }
  CHECK(errors(schema, "").empty());
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
