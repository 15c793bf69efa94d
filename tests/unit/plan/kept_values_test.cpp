// What is kept of the values that differ between two renders.
#include "plan/kept_values.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "support/manifests.hpp"
#include "support/process.hpp"

namespace davit::test {
namespace {

// In `rendered`, @1 and @2 stand for random values. The result has the first render's as "fresh1" and "fresh2".
std::string kept(const std::string& rendered, const std::string& live, const std::string& regenerated = "") {
  const auto with = [&](const std::string& word) { return objects(replace_all(rendered, "@", word)); };
  const Objects first = with("fresh");
  const Objects others = objects(live);
  std::vector<plan::EarlierVersions> earlier(first.size());
  for (std::size_t i = 0; i < first.size(); ++i) {
    const auto found = std::ranges::find(others, first[i].id(), &Object::id);
    if (found != others.end()) earlier[i].live = *found;
    if (first[i].id().name == regenerated) earlier[i].regenerated = {"stringData.password"};
  }
  std::string text;
  const std::vector<diff::UnstableField> fields = diff::unstable_fields(first, with("other"));
  for (const Object& each : plan::keep_values(first, fields, earlier, true).documents) text += to_json(each.body());
  return text;
}

std::string web(const std::string& container) { return workload("web", {.container = container}); }

TEST_CASE("a value is found again although items have been put before it") {
  CHECK(says(kept(web("env: [{name: NEW, value: x}, {name: KEY, value: '@1'}]"), web("env: [{name: KEY, value: old}]")),
             R"("value":"old")"));
  CHECK(says(kept(web("args: [-v, '--key=@1']"), web("args: ['--key=old']")), R"(["-v","--key=old"])"));
  CHECK(says(kept(web("args: [-v, --key, '@1']"), web("args: [--key, old]")), R"(["-v","--key","old"])"));
}

TEST_CASE("what merely stands in the same place is not taken for it") {
  CHECK(says(kept(web("env: [{name: KEY, value: '@1'}]"), web("env: [{name: LEVEL, value: info}]")), "fresh1"));
  CHECK(says(kept(web("args: ['--key=@1']"), web("args: [--verbose]")), "--key=fresh1"));
}

TEST_CASE("a new field gets the value that an old one keeps") {
  const std::string result =
      kept(secret("a", "password: '@1'") + config_map("b", "url: 'db://@1/x'"), secret("a", "password: old"));
  CHECK(says(result, "db://old/x"));
  CHECK(omits(result, "fresh"));
}

TEST_CASE("so does one that holds it in base64") {
  const auto rendered = [](const std::string& word) {
    return objects(secret("a", "password: " + word + ", basic: " + base64_encode("user:" + word)));
  };
  const std::vector<diff::UnstableField> fields = diff::unstable_fields(rendered("fresh"), rendered("other"));
  const plan::KeptValues result =
      plan::keep_values(rendered("fresh"), fields, {{objects(secret("a", "password: old")).front()}}, true);
  CHECK(text_at(result.documents.front().body(), "stringData.basic") == base64_encode("user:old"));
  CHECK(result.added.empty());
}

TEST_CASE("regenerating one object renews its value in the others, and leaves their own") {
  const std::string result = kept(secret("a", "password: '@1'") + config_map("b", "both: '@1 and @2'"),
                                  secret("a", "password: first") + config_map("b", "both: 'first and second'"), "a");
  CHECK(says(result, "fresh1 and second"));
}

TEST_CASE("a list in another order holds nothing random") {
  CHECK(diff::unstable_fields(objects(web("args: [a, b]")), objects(web("args: [b, a]"))).empty());
}

}  // namespace
}  // namespace davit::test
