#include "kinds/secrets.hpp"

#include "diff/fields.hpp"
#include "support/manifests.hpp"
#include "support/process.hpp"

namespace davit::test {
namespace {

std::string masked_for(const std::string& manifests, const std::string& text) {
  kinds::SecretMask mask;
  for (const Object& each : objects(manifests)) mask.learn(each);
  return mask.masked(text);
}

TEST_CASE("a Secret's value is masked however a message spells it") {
  const std::string login = object("v1", "Secret", "login", "data: {key: aHVudGVyMjI=}");
  CHECK(masked_for(login, "denied hunter22, or aHVudGVyMjI=") == "denied (hidden), or (hidden)");
  CHECK(masked_for(login, "[104 117 110 116 101 114 50 50]") == "[(hidden)]");
  const std::string awkward = secret("login", R"(key: 'a"b <c> d')");
  CHECK(masked_for(awkward, R"(a\"b <c> d, a\"b \u003cc\u003e d, a%22b%20%3Cc%3E%20d)") ==
        "(hidden), (hidden), (hidden)");
  const std::string lines = secret("login", R"(key: "the first line\nand a second, longer line")");
  CHECK(masked_for(lines, "at: the first line") == "at: (hidden)");
  CHECK(masked_for(lines, "at: and a second, long...") == "at: (hidden)...");
}

TEST_CASE("names, keys and ordinary words stay, whatever a Secret holds") {
  const std::string manifests =
      secret("login", "user: login, password: password, short: a, word: read") + workload("login-web");
  const std::string message = "Secret login: data.password is already a key of login-web";
  CHECK(masked_for(manifests, message) == message);
}

TEST_CASE("a Secret is shown without its values, their copies or its digest") {
  const std::string shown = to_json(diff::shown_whole(
      objects(object("v1", "Secret",
                     "login, annotations: {davit/digest: abc123, tool/copy: 'key=hunter22', team: blue}",
                     "data: {key: aHVudGVyMjI=}\nstringdata: {other: mistyped}"))
          .front()));
  for (const char* hidden : {"abc123", "hunter22", "aHVudGVyMjI", "mistyped"}) CHECK(omits(shown, hidden));
  for (const char* kept : {"blue", "\"key\"", "\"other\"", "login"}) CHECK(says(shown, kept));
}

}  // namespace
}  // namespace davit::test
