// A plan as text, as Markdown and as JSON.
#include <sstream>

#include "render/json.hpp"
#include "render/live_view.hpp"
#include "render/markdown.hpp"
#include "render/plan_text.hpp"
#include "support/process.hpp"
#include "unit/plan/hand_made.hpp"

namespace davit::test {
namespace {

struct Rendered : HandMade {
  [[nodiscard]] std::string text(const std::string& manifests, const render::PlanLayout& layout = {},
                                 render::Style style = {}) const {
    const Planned planned = plan_for(manifests);
    REQUIRE(planned.is_sound());
    std::ostringstream out;
    render::print_plan(out, planned, layout, style);
    return out.str();
  }
  [[nodiscard]] std::string comment(const std::string& manifests) const {
    return render::plan_markdown(plan_for(manifests), "app", {}, 2);
  }
};

std::string numbered_maps(int count, const std::string& data = "a: b") {
  std::string manifests;
  for (int i = 0; i < count; ++i) manifests += config_map("c" + std::to_string(i), data);
  return manifests;
}

std::string labelled_release(const std::string& version) {
  const std::string label = ", labels: {chart: shop-" + version + "}";
  std::string text = versioned_definition(
      "Cart", {{"v1", "description: v" + version + ", properties: {f" + version + ": {type: string}}"}});
  for (int i = 0; i < 40; ++i)
    text += config_map("map-" + std::to_string(i) + label, i == 7 ? "a: v" + version : "a: b");
  for (const std::string name : {"a", "b", "c"}) {
    text += workload(name + label, {.image = "app:" + version, .spec = "replicas: 0"}) +
            secret(name, "key: secret-" + version);
  }
  return text;
}

TEST_CASE_FIXTURE(Rendered, "an outline shortens checksums and long base64, and the full plan does not") {
  const auto with = [](char digit) {
    return config_map("sums", "sum: " + std::string(64, digit) + ", bundle: " + std::string(300, digit));
  };
  deployed(with('a'));
  for (const plan::Step& step : plan_for(with('b')).steps) accepts(step.id().str("ns"), to_json(step.object.body()));
  for (const std::string& outline : {text(with('b')), comment(with('b'))}) {
    CHECK(says(outline, "data.sum: aaaaaaaa... -"));
    CHECK(says(outline, "data.bundle: (long base64) -"));
  }
  CHECK(says(text(with('b'), {.in_full = true}), std::string(300, 'b')));
}

TEST_CASE_FIXTURE(Rendered, "a change that many objects share is shown once, and what differs never is") {
  deployed(labelled_release("1"));
  const std::string next = labelled_release("2");
  // The dry runs give what was sent.
  for (const plan::Step& step : plan_for(next).steps) accepts(step.id().str("ns"), to_json(step.object.body()));
  const std::string brief = text(next);
  CHECK(says(brief, "43 objects  label chart: shop-1 -> shop-2\n"));
  CHECK(says(brief, "1 field added, 1 removed; descriptions changed"));
  CHECK(occurrences(brief, "ConfigMap/") == 1);
  CHECK(says(brief, "data.a: v1 -> v2"));
  CHECK(occurrences(brief, "image: app:1 -> app:2") == 3);
  CHECK(occurrences(brief, "Secret/") == 3);
  CHECK(occurrences(text(next, {.in_full = true}), "shop-1 -> shop-2") == 43);
  CHECK(says(comment(next), "| 43 objects |"));
  CHECK(omits(comment(next), "ConfigMap/map-1"));
}

TEST_CASE_FIXTURE(Rendered, "more than thirty new objects are counted by kind, but deletes are always named") {
  CHECK(occurrences(text(numbered_maps(30)), "+ create   ConfigMap/") == 30);
  CHECK(says(text(numbered_maps(30) + account("robot")), "+ create   30 ConfigMap, 1 ServiceAccount\n"));
  CHECK(occurrences(text(numbered_maps(40), {.in_full = true}), "+ create   ConfigMap/") == 40);
  deployed(numbered_maps(40));
  CHECK(occurrences(text(account("robot")), "- delete   ConfigMap/") == 40);
}

TEST_CASE_FIXTURE(Rendered, "the outline cuts a long list of changes, and says how much is left out") {
  const auto twelve_keys = [](const std::string& value) {
    Words entries;
    for (int i = 0; i < 12; ++i) entries.push_back("k" + std::to_string(i) + ": " + value);
    return config_map("a", join(entries, ", "));
  };
  deployed(twelve_keys("old"));
  CHECK(occurrences(text(twelve_keys("new")), "old -> new") == 8);
  CHECK(says(text(twelve_keys("new")), "... 4 more lines; -c shows them"));
  CHECK(occurrences(text(twelve_keys("new"), {.in_full = true}), "old -> new") == 12);
}

TEST_CASE_FIXTURE(Rendered, "the only escape sequences in a plan are the colours that were asked for") {
  const std::string clears = config_map("a", R"(k: "\e[2J")");
  CHECK(says(text(clears, {.in_full = true}), "[2J"));
  CHECK(omits(text(clears, {.in_full = true}), "\x1b"));
  const std::string coloured = text(clears, {.in_full = true}, {.colour = true});
  CHECK(says(coloured, "\x1b[32m+ create"));
  CHECK(omits(coloured, "\x1b[2J"));
}

TEST_CASE_FIXTURE(Rendered, "no format shows the value of a Secret") {
  deployed(secret("old", "key: hunter11"));
  const std::string next = secret("old", "key: hunter22") + secret("new", "key: hunter33");
  for (const std::string& shown : {text(next), text(next, {.in_full = true}), comment(next),
                                   to_json(render::plan_json(plan_for(next), nullptr))}) {
    CHECK(says(shown, "(hidden, changed)"));
    for (const char* value : {"hunter", "aHVudGVy"}) CHECK(omits(shown, value));
  }
}

TEST_CASE_FIXTURE(Rendered, "a comment puts what is destructive first, fits, and lets no value out of its block") {
  deployed(config_map("z-going"));
  const std::string hostile = config_map("a", R"(k: "```\n</details>\n````\n@team")") + role("Role", "'x|<b>`y'", "");
  const std::string shown = comment(hostile + numbered_maps(300, "a: " + std::string(400, 'x')));
  CHECK(shown.size() <= 65'000);
  CHECK(shown.size() > 55'000);
  CHECK(shown.find("| **delete** | <code>ConfigMap/z-going") < shown.find("| create |"));
  CHECK(says(shown, "\n`````diff\n"));
  CHECK(says(shown, "x&#124;&#60;b&#62;&#96;y"));
  CHECK(occurrences(shown, "\n<details>") == occurrences(shown, "\n</details>\n"));
  CHECK(says(shown, "did not fit"));
}

TEST_CASE_FIXTURE(Rendered, "in a comment on many plans, one that deletes comes first, and those cut are named") {
  const Planned adds = plan_for(numbered_maps(20, "a: " + std::string(400, 'x')));
  deployed(config_map("going"));
  const Planned deletes = plan_for(account("robot"));
  std::vector<render::AppPlan> plans(999, {"adding", "adding", "1.0.0", &adds});
  plans.push_back({"deleting", "deleting", "", &deletes});
  const std::string shown = render::plans_markdown("stack", {}, {}, {}, plans, 2);
  CHECK(shown.size() <= render::longest_comment);
  CHECK(shown.starts_with("## stack\n\n| | App | Chart | Changes |\n"));
  CHECK(shown.find("<details><summary><b>deleting") == shown.find("<details>"));
  CHECK(says(shown, " more | | |"));
  CHECK(says(shown, "The detail of adding"));
}

TEST_CASE_FIXTURE(Rendered, "the JSON counts every object, and lists those that change with their fields") {
  deployed(config_map("same") + config_map("changed"));
  const Json document = render::plan_json(plan_for(config_map("same") + config_map("changed", "a: c")), nullptr);
  CHECK(document.at("app") == yaml("{name: app, namespace: ns}"));
  CHECK(document.at("summary").at("unchanged") == 1);
  CHECK(document.at("summary").at("take-over") == 0);
  REQUIRE(document.at("changes").size() == 1);
  const Json& change = document.at("changes").at(0);
  CHECK(change.at("action") == "update");
  CHECK(change.at("fields") == yaml("[{path: data.a, before: b, after: c}]"));
  CHECK_FALSE(change.contains("result"));
}

TEST_CASE_FIXTURE(Rendered, "after a run, the JSON says how far each change came") {
  using apply::State;
  const apply::Outcome outcome{.steps = {{State::settled}, {State::failed}, {State::blocked}}};
  const Json document = render::plan_json(plan_for(numbered_maps(3)), &outcome);
  Words results;
  for (const Json& each : document.at("changes")) results.push_back(text_at(each, "result"));
  CHECK(results == Words{"done", "failed", "not-started"});
}

TEST_CASE("a finding in JSON has its code, its severity, its object and its line") {
  plan::Findings findings;
  findings.warn(plan::Code::hand_edits, objects(config_map("ns/a")).at(0), "odd", "Look.");
  Json entry = render::findings_json(findings).at(0);
  CHECK(says(text_at(entry, "message"), "odd"));
  entry.erase("message");
  CHECK(entry == yaml("{code: hand-edits, severity: warning, group: '', kind: ConfigMap, namespace: ns, name: a, "
                      "hint: Look., file: test.yaml, line: 2}"));
}

TEST_CASE_FIXTURE(HandMade, "a reason to wait is whole on 80 columns, unless the screen has no line left") {
  const Planned plan = plan_for(workload("web"));
  const std::string image = "registry.example.com/a-team/a-rather-long-name:1.2.3";
  render::LiveView view(plan);
  apply::Event event{};
  event.kind = apply::Event::Kind::waiting;
  event.detail = "0 of 1 updated replicas available; ImagePullBackOff (image " + image + ")";
  view.take(event);
  const Words lines = view.frame({}, 80, 24, {});
  CHECK(says(join(lines, " "), image));
  for (const std::string& line : lines) CHECK(line.size() < 80);
  CHECK(view.frame({}, 80, 4, {}).size() == 2);
}

}  // namespace
}  // namespace davit::test
