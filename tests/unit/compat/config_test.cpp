// The parts of kapp's Config and flags that choose objects.
#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "compat/kapp/filters.hpp"
#include "compat/kapp/matchers.hpp"
#include "object/selector.hpp"
#include "support/manifests.hpp"

namespace davit::test {

TEST_CASE("each matcher chooses the objects that it describes") {
  const Objects all =
      objects(config_map("one/a, annotations: {x: '', z: ''}") + config_map("two/b, annotations: {x: ''}", "") +
              custom("Widget", "c", "list: []") + role("ClusterRole", "d", ""));
  const auto chosen = [&](const std::string& matchers) {
    const compat::Matcher matches = compat::read_matchers(compat::with_lower_keys(yaml("[" + matchers + "]")));
    std::string names;
    for (const Object& each : all) names += matches(each) ? each.id().name : "";
    return names;
  };
  CHECK(chosen("").empty());
  CHECK(chosen("{allMatcher: {}}") == "abcd");
  CHECK(
      chosen(
          "{apiGroupKindMatcher: {apiGroup: example.com, kind: Widget}}, {apiGroupKindMatcher: {kind: ClusterRole}}") ==
      "c");
  CHECK(chosen("{apiVersionKindMatcher: {apiVersion: v1, kind: ConfigMap}}") == "ab");
  CHECK(chosen("{kindNamespaceNameMatcher: {kind: ConfigMap, namespace: two, name: b}}") == "b");
  CHECK(chosen("{hasAnnotationMatcher: {keys: [x, z]}}") == "a");
  CHECK(chosen("{hasNamespaceMatcher: {}}") == "ab");
  CHECK(chosen("{hasNamespaceMatcher: {names: [two]}}") == "b");
  CHECK(chosen("{customResourceMatcher: {}}") == "c");
  CHECK(chosen("{emptyFieldMatcher: {path: [data]}}") == "bcd");
  CHECK(chosen("{notMatcher: {matcher: {anyMatcher: {matchers: [{customResourceMatcher: {}}, {hasNamespaceMatcher: "
               "{}}]}}}}") == "d");
  CHECK(chosen("{andMatcher: {matchers: [{hasNamespaceMatcher: {}}, {emptyFieldMatcher: {path: [data]}}]}}") == "b");
}

TEST_CASE("a label selector reads as the server reads it") {
  const Json labels = yaml("{tier: web, env: test}");
  for (const char* text : {"tier", "tier=web,env==test", "tier in (db, web),!legacy", "env notin (prod)", "zone!=a"}) {
    CHECK_MESSAGE(selects(parse_selector(text), labels), text);
  }
  for (const char* text : {"!tier", "tier=web,env!=test", "tier in (db)", "zone"}) {
    CHECK_MESSAGE(!selects(parse_selector(text), labels), text);
  }
  for (const char* text : {"", "a,", "=b", "a in b", "!a=b", "a b"}) CHECK_THROWS_AS(parse_selector(text), Error);
}

TEST_CASE("text is cut by characters, and a slip finds its word") {
  CHECK(cut_to("\xC3\xA9\xC3\xA9\xC3\xA9\xC3\xA9\xC3\xA9\xC3\xA9", 5) == "\xC3\xA9\xC3\xA9...");
  CHECK(cut_to("abcde", 5) == "abcde");
  CHECK(cut_to("abcde", 2) == "..");
  CHECK(nearest("shpo", {"store", "shop"}) == "shop");
  CHECK(nearest("db", {"web", "mq"}).empty());
}

TEST_CASE("an object is older than an age from the second in which it reaches it") {
  const Timestamp now = time_now();
  const Object live(Json{{"metadata", {{"creationTimestamp", format_timestamp(now - std::chrono::seconds(2))}}}});
  const auto passes = [&](const std::string& age) {
    return compat::Filter(R"({"resource":{"ages":[")" + age + R"("]}})", now).passes(live, &live);
  };
  CHECK(passes("2s+"));
  CHECK_FALSE(passes("2s-"));
  CHECK_FALSE(passes("3s+"));
}

}  // namespace davit::test
