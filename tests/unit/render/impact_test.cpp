// How the findings of a plan's impact become lines. unit/checks has what raises each.
#include "render/impact.hpp"

#include <sstream>

#include "render/plan_text.hpp"
#include "support/process.hpp"
#include "unit/plan/hand_made.hpp"

namespace davit::test {
namespace {

std::string impact_text(const plan::Plan& plan, const render::PlanLayout& layout = {}) {
  std::ostringstream out;
  render::print_impact(out, plan, layout, {});
  return out.str();
}

struct ImpactShown {
  void add(plan::Code code, int count = 1) {
    for (int i = 0; i < count; ++i) {
      const std::string name = "Thing/t" + std::to_string(i);
      shown.findings.all.push_back({plan::Severity::warning, code, {}, {name + " is hit"}, true, name});
    }
  }
  [[nodiscard]] Words labels(render::Extent extent = render::Extent::brief) const {
    Words all;
    for (const render::ImpactLine& line : render::impact_lines(shown, extent)) all.push_back(line.label);
    return all;
  }

  plan::Plan shown;
};

TEST_CASE_FIXTURE(ImpactShown, "a finding that is only a remark prints no impact, not even the heading") {
  add(plan::Code::missing_reference);
  CHECK(impact_text(shown) == "Impact\n  missing  Thing/t0 is hit\n\n");
  shown.findings.all.front().is_impact = false;
  CHECK(impact_text(shown).empty());
}

TEST_CASE_FIXTURE(ImpactShown, "the gravest impact comes first, and all restarts share the last line") {
  add(plan::Code::restart, 3);
  add(plan::Code::exposure);
  add(plan::Code::downtime);
  add(plan::Code::data_loss);
  CHECK(labels() == Words{"data loss", "downtime", "exposure", "restarts"});
  CHECK(says(impact_text(shown), "Thing/t0, Thing/t1, Thing/t2\n"));
}

TEST_CASE_FIXTURE(ImpactShown, "many findings of a kind are cut, but never a loss of data") {
  add(plan::Code::data_loss, 9);
  add(plan::Code::downtime, 9);
  CHECK(occurrences(impact_text(shown), "data loss  Thing/") == 9);
  CHECK(occurrences(impact_text(shown), "downtime   Thing/") == 5);
  CHECK(says(impact_text(shown), "and 4 more"));
  CHECK(labels(render::Extent::every_finding).size() == 18);
}

TEST_CASE_FIXTURE(ImpactShown, "the rights and exposure of a first deploy share a line") {
  add(plan::Code::rights_gained, 2);
  add(plan::Code::exposure);
  CHECK(labels().size() == 3);
  shown.is_first = true;
  CHECK(impact_text(shown) == "Impact\n  new app  exposes Thing/t0; grants rights to 2 subjects\n\n");
}

TEST_CASE_FIXTURE(ImpactShown, "an impact is wrapped to the width, but its advice stays in one piece") {
  add(plan::Code::downtime);
  const std::string sentence = join(Words(20, "word"), " ");
  shown.findings.all.front().text = {.message = sentence, .hint = "run " + sentence};
  const std::string text = impact_text(shown, {.width = 50});
  CHECK(says(text, "run " + sentence + "\n"));
  for (const std::string& line : split(text, '\n')) CHECK((line.size() <= 50 || contains(line, "run ")));
}

TEST_CASE_FIXTURE(HandMade, "a restart is not advised where new pods would lack a key") {
  const std::string reader =
      workload("web", {.container = "env: [{name: A, valueFrom: {configMapKeyRef: {name: conf, key: a}}}]"});
  deployed(config_map("conf", "a: x") + reader);
  CHECK(says(impact_text(plan_for(config_map("conf", "a: z") + reader)), "rollout restart"));
  accepts("ConfigMap/conf", "data: {a: null, b: z}");
  const std::string without = impact_text(plan_for(config_map("conf", "b: z") + reader));
  CHECK(says(without, "nothing restarts it"));
  CHECK(omits(without, "rollout restart"));
}

}  // namespace
}  // namespace davit::test
