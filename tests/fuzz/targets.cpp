// libFuzzer targets for all that davit parses. DAVIT_FUZZ_TARGET chooses one; tests/fuzz/run runs them.
// An Error is a clean refusal. Anything else that escapes, and any broken invariant, is a finding.
#include <cstdlib>
#include <map>
#include <sys/mman.h>
#include <unistd.h>

#include "base/bytes.hpp"
#include "base/environment.hpp"
#include "deploy/order_preview.hpp"
#include "health/readiness.hpp"
#include "kube/api_errors.hpp"
#include "kube/cluster.hpp"
#include "kube/informer.hpp"
#include "manifest/objects.hpp"
#include "manifest/yaml_writer.hpp"
#include "state/record.hpp"
#include "state/stored_input.hpp"

namespace davit {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

// Whatever reads as objects must also survive planning, and being written out and read again.
void fuzz_manifest(const std::string& bytes) {
  const Objects objects = manifest::objects_in({{"input", bytes}}).objects;
  for (const Object& object : objects) manifest::objects_in({{"output", manifest::to_yaml(object.body())}});
  for (const plan::Goal goal : {plan::Goal::deploy, plan::Goal::delete_objects}) {
    const plan::Plan plan = deploy::plan_offline({.goal = goal, .app = {.ns = "default"}}, objects);
    require(plan.order.sorted().size() == plan.order.size());
  }
}

// It stops short of a request, which could run a credential plugin.
void fuzz_kubeconfig(const std::string& bytes) {
  static const int file = memfd_create("kubeconfig", 0);
  require(ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) >= 0);
  // A path in the input could name any file of this machine, so only inline credentials are tried.
  for (const char* key : {"certificate-authority", "client-certificate", "client-key"}) {
    for (std::size_t at = bytes.find(key); at != std::string::npos; at = bytes.find(key, at + 1)) {
      if (bytes.compare(at + std::string_view(key).size(), 5, "-data") != 0) return;
    }
  }
  const kube::Cluster connection(
      kube::load_config({.kubeconfig = "/proc/self/fd/" + std::to_string(file), .account_folder = "/nonexistent"}));
  static_cast<void>(connection.identity_in_credentials());
}

// The input is a stored revision; or the key "app" and the inventory, on either side of a newline.
void fuzz_record(const std::string& bytes) {
  if (const Json stored = parse_json(bytes).value_or(Json()); has(stored, "options")) {
    const std::string text = state::encode_input(state::decode_input(stored, "input"), Json::object());
    require(state::encode_input(state::decode_input(parse_json(text).value_or(Json()), "output"), Json::object()) ==
            text);
    return;
  }
  const std::size_t newline = bytes.find('\n');
  const std::string inventory = bytes.substr(newline + 1);
  Json body = state::encode({.app = {"ns", "app"}, .id = "id"}).head.body();
  body["data"]["app"] = bytes.substr(0, newline);
  body["binaryData"]["inventory"] = base64_encode(inventory.starts_with('[') ? gzip(inventory) : inventory);
  const Object head(body);
  state::Record record = state::decode_head(head);
  record.inventory = state::decode_inventory({head});
  const state::StoredRecord stored = state::encode(record, 64);
  require(state::decode_inventory(stored) == record.inventory);
  require(state::decode_head(stored.head).settings == record.settings &&
          state::decode_head(stored.head).revisions == record.revisions);
}

void fuzz_watch(const std::string& bytes) {
  const std::size_t piece = 1 + (bytes.size() % 7);
  kube::WatchStream stream;
  std::vector<Json> events;
  for (std::size_t at = 0; at < bytes.size(); at += piece) {
    std::ranges::move(stream.feed(bytes.substr(at, piece)), std::back_inserter(events));
  }
  require(events == kube::WatchStream().feed(bytes));
  for (const Json& event : events) {
    const Json& body = at(event, "object");
    const Object object = kube::object_from(body, {group_of(text_at(body, "apiVersion")), "v1", text_at(body, "kind")},
                                            kube::Detail::whole);
    health::readiness(object);
    health::deletion_blocker(object);
    kube::classify(static_cast<int>(int_at(body, "code") % 1000), body, "");
  }
}

}  // namespace
}  // namespace davit

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace davit;
  static const auto target = std::map<std::string, void (*)(const std::string&)>{
      {"manifest", fuzz_manifest},
      {"kubeconfig", fuzz_kubeconfig},
      {"record", fuzz_record},
      {"watch", fuzz_watch}}.at(environment("DAVIT_FUZZ_TARGET"));
  try {
    target({data, size});
  } catch (const Error& error) {
    require(!error.problems().empty());
  }
  return 0;
}
