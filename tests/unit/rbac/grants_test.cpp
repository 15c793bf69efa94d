#include "rbac/grants.hpp"

#include <algorithm>
#include <random>

#include <doctest/doctest.h>

namespace davit::rbac {
namespace {

TEST_CASE("rules cover rights as the API server has it") {
  CHECK(covers({"*", "*", "", "*"}, {"apps", "deployments/scale", "web", "get"}));
  CHECK(covers({"apps", "*/scale", "", "get"}, {"apps", "deployments/scale", "", "get"}));
  CHECK(covers({"", "/api/*", "", "get"}, {"", "/api/v1", "", "get"}));
  CHECK_FALSE(covers({"", "pods", "", "get"}, {"", "pods/log", "", "get"}));
  CHECK_FALSE(covers({"", "pods", "one", "get"}, {"", "pods", "", "get"}));
  CHECK_FALSE(covers({"", "pods", "", "get"}, {"", "pods", "", "*"}));
  CHECK_FALSE(covers({"*", "*", "", "*"}, {"", "/metrics", "", "get"}));
}

TEST_CASE("property: generated roles grant what was asked, and nothing more") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto pick = [&](const std::vector<std::string>& options) { return options[random() % options.size()]; };
    Grants asked;
    for (int i = 0; i < 15; ++i) {
      asked.insert(
          {pick({"", "a", "b"}),
           {pick({"", "apps"}), pick({"x", "z", "z/status"}), pick({"", "one", "two"}), pick({"get", "patch", "*"})}});
    }
    asked.insert({"", {"", pick({"/*", "/metrics"}), "", "get"}});

    Grants granted;
    for (const Object& object : roles_granting(asked, "someone", "name")) {
      for (const Right& right : rights_of(object)) granted.insert({object.id().ns, right});
    }
    CHECK(std::ranges::includes(asked, granted));
    for (const Grant& grant : asked) {
      CHECK(std::ranges::any_of(granted, [&](const Grant& each) {
        return (each.ns.empty() || each.ns == grant.ns) && covers(each.right, grant.right);
      }));
    }
  }
}

}  // namespace
}  // namespace davit::rbac
