#include "manifest/yaml_writer.hpp"
#include "support/awkward_values.hpp"
#include "support/scenario.hpp"

namespace davit::test {
namespace {

TEST_SUITE_BEGIN("yaml");

TEST_CASE("property: kubectl reads what is written as YAML back the same") {
  Json thing = {{"apiVersion", "example.com/v1"}, {"kind", "Thing"}, {"metadata", {{"name", "one"}}}};
  for (unsigned seed = 0; seed < 5000; ++seed) {
    std::mt19937 random(seed);
    thing["values"].push_back(awkward_value(random, 3));
  }
  // kubectl would take a document that opens with a brace for JSON.
  for (const std::string& text : {manifest::to_yaml(thing), "# YAML\n" + manifest::to_flow_yaml(thing)}) {
    const Json read = Json::parse(Cluster::shared().kubectl("label --local -o json -f - read=yes", text));
    CHECK(to_json(Json::diff(thing["values"], at(read, "values"))) == "[]");
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
