// Holds davit's verdicts on real custom resources against Argo CD's. docs/readiness.md has the figures.
#include "base/environment.hpp"
#include "source/files.hpp"
#include "support/scenario.hpp"

namespace davit::test {
namespace {

struct Tally {
  int wrong = 0;
  int all = 0;
};

// With `as_unknown`, each gets a group for which there is no rule.
void check_samples(bool as_unknown, int most_percent_passing, int most_percent_waiting) {
  if (public_manifests("").empty()) return;
  std::vector<std::string> verdicts;
  std::string input;
  for (const std::string& line :
       split(trim(source::read_file(environment("DAVIT_TEST_DATA") + "/health/samples.jsonl")), '\n')) {
    Json sample = parse_json(line).value_or(Json());
    if (as_unknown) sample["object"]["apiVersion"] = "example.com/v1";
    verdicts.push_back(text_at(sample, "argo"));
    input += to_json(sample.at("object")) + "\n";
  }
  const Json judged = json_of(run(words(davit_program() + " health -o json -f -"), input)).at("objects");
  REQUIRE(judged.size() == verdicts.size());
  Tally healthy;
  Tally others;
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    Tally& tally = verdicts[i] == "Healthy" ? healthy : others;
    ++tally.all;
    tally.wrong += (text_at(judged[i], "state") == "ready") == (verdicts[i] == "Healthy") ? 0 : 1;
    if (text_at(judged[i], "state") == "failed") CHECK_MESSAGE(verdicts[i] == "Degraded", text_at(judged[i], "name"));
  }
  MESSAGE(others.wrong, " of ", others.all, " pass, and ", healthy.wrong, " of ", healthy.all, " healthy ones wait");
  REQUIRE(std::min(healthy.all, others.all) > 100);
  CHECK(100 * others.wrong <= most_percent_passing * others.all);
  CHECK(100 * healthy.wrong <= most_percent_waiting * healthy.all);
}

TEST_SUITE_BEGIN("real_health");

TEST_CASE("few samples that are not healthy pass, few healthy ones wait, and only degraded ones fail") {
  check_samples(false, 10, 3);
}
TEST_CASE("that holds, more loosely, by conventions alone") { check_samples(true, 25, 4); }

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
