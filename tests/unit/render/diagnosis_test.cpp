// The doctor's findings as text and as JSON.
#include "render/diagnosis.hpp"

#include <sstream>

#include "support/manifests.hpp"
#include "support/process.hpp"

namespace davit::test {
namespace {

struct DiagnosisShown {
  void add_cause(diagnosis::Code code, diagnosis::Certainty certainty, const std::string& name) {
    found.chain.below.push_back({.text = "lacks " + name,
                                 .cause = diagnosis::Cause{code, certainty},
                                 .advice = {{"Make it:", {{"make", name}}, {{"unmake", name}}}}});
  }
  [[nodiscard]] std::string text() const {
    std::ostringstream out;
    render::print_finding(out, found, {"--context=far"}, {});
    return out.str();
  }

  diagnosis::Finding found{.object = {"", "ConfigMap", "ns", "a"}, .chain = {"it hangs"}};
};

TEST_CASE_FIXTURE(DiagnosisShown, "each advised command ends in the flags that reach the same cluster") {
  add_cause(diagnosis::Code::account_gone, diagnosis::Certainty::certain, "x");
  CHECK(text().starts_with("it hangs\n  lacks x\n\n  Make it:\n    make x --context=far\n"));
  CHECK(says(text(), "    unmake x --context=far\n"));
  CHECK(render::finding_json(found, {"--context=far"}).at("advice") ==
        yaml("[{text: 'Make it:', commands: [make x --context=far], afterwards: [unmake x --context=far]}]"));
}

TEST_CASE_FIXTURE(DiagnosisShown, "a delete that is too young to be stuck gets no advice") {
  add_cause(diagnosis::Code::no_controller, diagnosis::Certainty::likely, "x");
  found.severity = plan::Severity::note;
  CHECK(says(text(), "too early"));
  CHECK(omits(text(), "make x"));
}

TEST_CASE_FIXTURE(DiagnosisShown, "of much advice, the text keeps the first and the last, and the JSON all") {
  for (int i = 0; i < 9; ++i) add_cause(diagnosis::Code::no_backend, diagnosis::Certainty::certain, std::to_string(i));
  CHECK(occurrences(text(), " make ") == 6);
  for (const char* part : {" make 0", " make 8", "all 9 pieces"}) CHECK(says(text(), part));
  CHECK(render::finding_json(found, {}).at("advice").size() == 9);
}

TEST_CASE_FIXTURE(DiagnosisShown, "a finding has the code of its surest cause, and lists the others") {
  add_cause(diagnosis::Code::no_controller, diagnosis::Certainty::likely, "x");
  add_cause(diagnosis::Code::role_gone, diagnosis::Certainty::certain, "y");
  const Json entry = render::finding_json(found, {});
  CHECK(entry.at("code") == "role-gone");
  CHECK(entry.at("causes").at(0).at("code") == "no-controller");
  CHECK(entry.at("causes").at(0).at("certain") == false);
}

}  // namespace
}  // namespace davit::test
