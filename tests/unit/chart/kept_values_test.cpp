// What is kept of the values that differ between renders.
#include "chart/kept_values.hpp"

#include <random>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "chart/template_functions.hpp"
#include "support/manifests.hpp"
#include "support/process.hpp"

namespace davit::test {
namespace {

struct Rerender {
  // In `rendered`, @ stands for a random word, which is "fresh" in the first render.
  [[nodiscard]] chart::Kept keep(const std::string& rendered, const std::string& live) const {
    return keep({objects(replace_all(rendered, "@", "fresh")), objects(replace_all(rendered, "@", "query"))}, live);
  }

  [[nodiscard]] chart::Kept keep(const std::vector<Objects>& renders, const std::string& live) const {
    const std::vector<chart::Field> fields = chart::fields_in(renders, now);
    chart::Keeping own = keeping;
    own.earlier = chart::stored_versions(renders.front(), fields, objects(live));
    own.earlier.front().regenerated = regenerated;
    return chart::keep_values(renders.front(), fields, own);
  }

  [[nodiscard]] std::string kept(const std::string& rendered, const std::string& live) const {
    std::string text;
    for (const Object& each : keep(rendered, live).documents) text += to_json(each.body());
    return text;
  }

  // Of a Secret with one field.
  [[nodiscard]] std::string kept_text(const Words& samples, const std::string& live) const {
    const auto with = [](const std::string& text) { return secret("a", "text: " + to_json(Json(text))); };
    const chart::Kept result =
        keep(mapped(samples, [&](const std::string& each) { return objects(with(each)); }), with(live));
    return result.is_in_doubt ? "in doubt" : text_at(result.documents.front().body(), "stringData.text");
  }

  chart::Keeping keeping;
  std::set<std::string> regenerated;
  std::optional<Timestamp> now;
};

std::string web(const std::string& container) { return workload("web", {.container = container}); }

TEST_CASE_FIXTURE(Rerender, "a value is found again although items have been put before it") {
  CHECK(
      says(kept(web("env: [{name: NEW, value: x}, {name: KEY, value: '@'}]"), web("env: [{name: KEY, value: older}]")),
           R"("value":"older")"));
  CHECK(says(kept(web("args: [-v, '--key=@']"), web("args: ['--key=older']")), R"(["-v","--key=older"])"));
  CHECK(says(kept(web("args: [-v, --key, '@']"), web("args: [--key, older]")), R"(["-v","--key","older"])"));
}

TEST_CASE_FIXTURE(Rerender, "what merely stands in the same place is not taken for a generated value") {
  CHECK(says(kept(web("env: [{name: KEY, value: '@'}]"), web("env: [{name: LEVEL, value: debug}]")), "fresh"));
  CHECK(says(kept(web("args: ['--key=@']"), web("args: [--verbose]")), "--key=fresh"));
}

TEST_CASE_FIXTURE(Rerender, "a new field gets the value that an old one keeps, also in base64") {
  const std::string result =
      kept(secret("a", "password: '@'") + config_map("b", "url: 'db://@/x'"), secret("a", "password: older"));
  CHECK(says(result, "db://older/x"));
  CHECK(omits(result, "fresh"));
  const auto both = [](const std::string& word) { return word + " Basic " + base64_encode("user:" + word); };
  CHECK(kept_text({both("fresh"), both("query")}, "older and so on") == both("older"));
}

TEST_CASE_FIXTURE(Rerender, "regenerating one object renews its value in the others, and leaves their own") {
  regenerated = {"stringData.password"};
  const auto with = [](const std::string& one, const std::string& two) {
    return secret("a", "password: " + one) + config_map("b", "both: " + one + " and " + two);
  };
  const chart::Kept result =
      keep({objects(with("fresh", "spring")), objects(with("query", "autumn"))}, with("older", "winter"));
  CHECK(text_at(result.documents.back().body(), "data.both") == "fresh and winter");
}

TEST_CASE("a list in another order holds nothing random") {
  CHECK(chart::fields_in({objects(web("args: [a, b]")), objects(web("args: [b, a]"))}, std::nullopt).empty());
}

TEST_CASE_FIXTURE(Rerender, "only the spans of a text are kept, each in its own place") {
  CHECK(kept_text({"new=fresh\nkey=brand\nn=12", "new=query\nkey=shiny\nn=12"}, "key=older\nn=1") == "in doubt");
  CHECK(kept_text({"n=12\na=fresh\nb=brand", "n=12\na=query\nb=shiny"}, "b=stale\na=older\nn=1") ==
        "n=12\na=older\nb=stale");
  CHECK(kept_text({"7 3 * * *", "41 3 * * *"}, "25 2 * * *") == "25 3 * * *");
}

TEST_CASE_FIXTURE(Rerender, "a live value that the chart cannot have made is renewed, and that is said") {
  for (const char* live : {"longer", "OLDER", "12345"}) {
    const chart::Kept result = keep(secret("a", "password: '@'"), secret("a", "password: '" + std::string(live) + "'"));
    CHECK(text_at(result.documents.front().body(), "stringData.password") == "fresh");
    CHECK(result.renewals.size() == 1);
  }
}

TEST_CASE_FIXTURE(Rerender, "a password that the user gave is not kept once the chart is to make one") {
  keeping.given_before = {"older"};
  CHECK(kept_text({"fresh", "query"}, "older") == "fresh");
  keeping = {.generated = std::vector<chart::GeneratedField>()};
  CHECK(kept_text({"fresh", "query"}, "older") == "fresh");
}

TEST_CASE_FIXTURE(Rerender, "a hash is kept if it verifies the password, and follows one that is kept") {
  const auto hash = [](const std::string& password, char salt) {
    return chart::bcrypt(password, "$2a$04$" + std::string(21, salt) + ".");
  };
  keeping.evidence.passwords = {"other", "given"};
  const Words samples{"admin:" + hash("given", 'a'), "admin:" + hash("given", 'b')};
  CHECK(kept_text(samples, "root:" + hash("given", 'c')) == "admin:" + hash("given", 'c'));
  CHECK(kept_text(samples, "admin:" + hash("before", 'c')) == samples.front());
  CHECK(kept_text({"fresh " + hash("fresh", 'a'), "query " + hash("query", 'b')}, "older " + hash("stale", 'c')) ==
        "older " + hash("older", 'a'));
}

TEST_CASE_FIXTURE(Rerender, "a digest or a ciphertext is computed again from the token that is kept") {
  keeping.evidence.traits = {.encrypts = true, .hashes = true};
  const auto made = [](const std::string& key, const std::string& text, char vector) {
    return key + " " + chart::sha_sum(key, 64) + " " +
           chart::encrypt_aes(key, text, base64_encode(std::string(32, vector)));
  };
  CHECK(kept_text({made("fresh", "new", 'a'), made("query", "new", 'z')}, made("older", "old", 'c')) ==
        made("older", "new", 'a'));
}

TEST_CASE_FIXTURE(Rerender, "a digest of something unknown is renewed with the tokens beside it") {
  keeping.evidence.traits.hashes = true;
  const auto salted = [](const std::string& salt) { return salt + " " + chart::sha_sum(salt + "value", 64); };
  CHECK(kept_text({salted("fresh"), salted("query")}, salted("older")) == salted("fresh"));
  keeping.evidence.inputs = chart::Evidence::Inputs::same;
  CHECK(kept_text({salted("fresh"), salted("query")}, salted("older")) == salted("older"));
}

TEST_CASE_FIXTURE(Rerender, "a time is kept only while the inputs are the same") {
  now = parse_timestamp("2030-05-06T07:08:09Z");
  for (const auto& [fresh, older] :
       {std::pair{"1904281689", "1804281689"}, {"2030-05-06T07:08:09Z", "2029-01-02T03:04:05Z"}}) {
    keeping.evidence.inputs = chart::Evidence::Inputs::same;
    CHECK(kept_text({fresh, fresh}, older) == older);
    keeping.evidence.inputs = chart::Evidence::Inputs::changed;
    CHECK(kept_text({fresh, fresh}, older) == fresh);
  }
}

TEST_CASE_FIXTURE(Rerender, "a restart mark changes when what its pods read does") {
  const auto app = [](const std::string& mark, const std::string& read, const std::string& other) {
    return workload("web", {.pod_metadata = "annotations: {rollme: '" + mark + "'}",
                            .container = "envFrom: [{secretRef: {name: read}}]"}) +
           secret("read", "a: " + read) + secret("other", "a: " + other);
  };
  CHECK(says(kept(app("@", "one", "two"), app("older", "one", "one")), "older"));
  CHECK(says(kept(app("@", "two", "one"), app("older", "one", "one")), "fresh"));
}

TEST_CASE_FIXTURE(Rerender, "a password's hash, a salt and a given commit are no restart marks") {
  const auto with_variable = [](const std::string& name, const std::string& value, const std::string& setting) {
    return workload("web", {.container = "env: [{name: " + name + ", value: '" + value +
                                         "'}], envFrom: [{secretRef: {name: a}}]"}) +
           secret("a", "a: " + setting);
  };
  CHECK(says(kept(with_variable("HASH_SALT", "@", "two"), with_variable("HASH_SALT", "older", "one")), "older"));

  const auto with_hash = [&](const std::string& password, char salt) {
    return with_variable("PASSWORD_HASH", chart::bcrypt(password, "$2a$04$" + std::string(21, salt) + "e"), "one");
  };
  keeping.evidence.passwords = {"given"};
  const Objects fresh = objects(with_hash("given", 'a'));
  CHECK(keep({fresh, objects(with_hash("given", 'b'))}, with_hash("before", 'c')).documents.front().body() ==
        fresh.front().body());

  const auto at_commit = [](const std::string& id) {
    return workload("web", {.pod_metadata = "annotations: {commit: " + id + "}"});
  };
  keeping.may_checksums_be_stale = true;
  keeping.given = {"def5678"};
  CHECK(says(kept(at_commit("def5678"), at_commit("abc1234")), "def5678"));
}

TEST_CASE_FIXTURE(Rerender, "whatever its alphabet, a token is never mistaken, and the text around it always arrives") {
  std::mt19937 random(1);
  std::string ascii;
  for (char c = '!'; c <= '~'; ++c) ascii += c;
  const std::string letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  for (int round = 0; round < 600; ++round) {
    const std::string alphabet =
        Words{"0123456789", "0123456789abcdef", letters + "0123456789", letters + "0123456789+/", ascii}[round % 5];
    const auto token = [&] {
      std::string text(16, ' ');
      for (char& c : text) c = alphabet[random() % alphabet.size()];
      return text;
    };
    const std::string old = token();
    Words samples{"password: " + token() + " workers: 20"};
    std::string result = "in doubt";
    while (result == "in doubt" && samples.size() < 8) {
      samples.push_back("password: " + token() + " workers: 20");
      result = kept_text(samples, "password: " + old + " workers: 1");
    }
    REQUIRE(result == "password: " + old + " workers: 20");
  }
}

}  // namespace
}  // namespace davit::test
