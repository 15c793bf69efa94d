#include "state/record.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include "manifest/objects.hpp"
#include "state/revisions.hpp"
#include "support/manifests.hpp"

namespace davit::state {
namespace {

Object stored_in_format_1() {
  for (const Object& object : test::objects_at("tests/fixtures/format-1/stored.yaml")) {
    if (object.id().name == "davit.fixture") return object;
  }
  return {};
}

TEST_CASE("a record of format 1 opens whole, and loses nothing when it is written again") {
  const Object head = stored_in_format_1();
  Record record = decode_head(head);
  record.inventory = decode_inventory({head});
  CHECK(record.app.str() == "fixture/fixture");
  CHECK(record.inventory.size() == 4);
  CHECK(record.inventory.at({"batch", "Job", "fixture", "once"}).finished.size() == 32);
  CHECK(record.settings.accounts.at({"", "ServiceAccount", "fixture", "robot"}).annotations.at("team") == "blue");
  CHECK(record.revisions.at(0).outcome == plan::outcome_succeeded);
  CHECK(decode_head(encode(record).head).settings == record.settings);
  CHECK(decode_head(encode(record).head).revisions == record.revisions);
  CHECK(decode_inventory(encode(record, 20)) == record.inventory);
}

TEST_CASE("a damaged record is an error, never an empty app") {
  for (const char* part : {"/binaryData/inventory", "/data/app", "/data/format"}) {
    Json body = stored_in_format_1().body();
    body[Json::json_pointer(part)] = "H4sI";
    const Object head(body);
    CHECK_THROWS_AS((decode_head(head), decode_inventory({head})), Error);
  }
  StoredRecord paged =
      encode({.app = {"ns", "app"}, .id = "id", .inventory = decode_inventory({stored_in_format_1()})}, 20);
  paged.pages.pop_back();
  CHECK_THROWS_AS(decode_inventory(paged), Error);
}

TEST_CASE("a rollback that is not finished keeps its target, also beyond the length of the history") {
  Record record{.app = {"ns", "app"},
                .id = "id",
                .revisions = {{.number = 1, .outcome = "succeeded"}, {.number = 2, .outcome = "succeeded"}}};
  CHECK(last_good_before_current(record).number == 1);
  for (const char* outcome : {"running", "failed", "interrupted"}) {
    record.revisions.push_back({.number = record.revisions.back().number + 1, .outcome = outcome, .rollback_to = 1});
    trim_history(record.revisions, 1);
    record = decode_head(encode(record).head);
    CHECK(last_good_before_current(record).number == 1);
  }
}

}  // namespace
}  // namespace davit::state
