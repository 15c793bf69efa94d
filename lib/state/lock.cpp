#include "state/lock.hpp"

#include <array>
#include <unistd.h>

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/environment.hpp"
#include "kinds/builtin.hpp"
#include "kube/informer.hpp"
#include "plan/foreign_objects.hpp"
#include "state/record_store.hpp"

namespace davit::state {
namespace {

using std::chrono::seconds;

// Every run of an app must agree on this, so only tests may change it.
const Duration takeover_after = parse_duration(environment("DAVIT_TEST_LOCK_TAKEOVER")).value_or(seconds(15));
const Duration renewal_interval = takeover_after * 2 / 15;
// What remains until a takeover is the time that a write has to arrive.
const Duration write_limit = takeover_after * 2 / 3;
// How long a run holds its writes back for a server that does not answer.
constexpr auto give_up_after = seconds(90);

}  // namespace

LockState await_lock(kube::Client& client, const Record& record, Duration timeout, std::string_view flag) {
  using Clock = std::chrono::steady_clock;
  const ObjectId id = plan::record_id(record.app);
  const Object known(Json{
      {"apiVersion", "v1"},
      {"kind", id.kind},
      {"metadata",
       {{"namespace", id.ns}, {"name", id.name}, {"uid", record.uid}, {"resourceVersion", record.resource_version}}}});
  kube::Informer informer(client, {kinds::resource_of(kinds::config_map), id.ns, kube::Detail::whole, "", id.name},
                          [](const ObjectId&) {});
  informer.follow(id);

  // A write of a run that has just been killed may still arrive, and is no sign of life.
  const Clock::time_point deadline = Clock::now() + std::max(timeout, renewal_interval / 2);
  Clock::time_point changed = Clock::now();
  LockState seen = record.lock;
  client.loop().run_until([&] {
    const kube::Informer::CacheLookup cached = informer.look(known);
    if (cached.presence == kube::Informer::Presence::gone) return true;
    const LockState now = cached.object != nullptr && cached.object != &known ? lock_in(*cached.object) : seen;
    if (now.token.empty()) return true;
    if (now == seen) return Clock::now() - changed > takeover_after;
    if (Clock::now() >= deadline) {
      const std::string& name = record.app.name;
      const bool is_stack = name.starts_with(plan::stack_prefix);
      throw Error(fmt::format("the {} {} is locked by {}, since {}", is_stack ? "stack" : "app",
                              name.substr(is_stack ? plan::stack_prefix.size() : 0), now.holder, now.since),
                  fmt::format("Try again when that run is over, or queue behind it with {}.", flag));
    }
    seen = now;
    changed = Clock::now();
    return false;
  });
  return seen;
}

std::vector<const Record*> dead_locks(kube::Client& client, std::vector<const Record*> locked) {
  const auto deadline = std::chrono::steady_clock::now() + takeover_after;
  for (bool is_last = false; !locked.empty() && !is_last;) {
    const auto next = std::min(std::chrono::steady_clock::now() + renewal_interval / 2, deadline);
    client.loop().run_until([&] { return std::chrono::steady_clock::now() >= next; });
    is_last = next == deadline;
    kube::Batch batch(client);
    for (const Record* each : std::exchange(locked, {})) {
      batch.send(head_request(each->app), [&locked, each](kube::Reply reply) {
        if (!reply.error && lock_in(Object(std::move(reply.body))) == each->lock) locked.push_back(each);
      });
    }
    batch.wait();
  }
  return locked;
}

bool Lock::acquire(Record& record) {
  app_ = record.app;
  token_ = random_hex(16);
  record.lock = {token_, this_process(), format_timestamp(time_now()), "0"};
  confirmed_ = Clock::now();
  const ApiError error = write_record(client_, record, {.resource_version = record.resource_version});
  if (error.is(Reason::conflict)) return false;
  if (error) throw kube::error_from(error, "write the app's record");
  held_ = true;
  renew_later();
  return true;
}

ApiError Lock::unlock(Record& record) {
  held_ = false;
  record.lock = {};
  return write_record(client_, record, {.lock_token = token_});
}

kube::WriteGate Lock::gate() const {
  const auto age = Clock::now() - confirmed_;
  if (lost_ || age > give_up_after) return kube::WriteGate::never;
  return age < write_limit ? kube::WriteGate::now : kube::WriteGate::later;
}

void Lock::renew_later() {
  client_.loop().after(renewal_interval, lifetime_.wrap([this] { renew(); }));
}

void Lock::renew() {
  if (!held_) return;
  const Json operations = {
      {{"op", "test"}, {"path", "/data/lock"}, {"value", token_}},
      {{"op", "replace"}, {"path", "/data/lock-renewals"}, {"value", std::to_string(++renewals_)}}};
  kube::Request request = kube::json_patch(kinds::resource_of(kinds::config_map), plan::record_id(app_), operations);
  request.urgent = true;
  request.attempts = 1;
  request.timeout = write_limit / 2;
  client_.send(std::move(request), lifetime_.wrap([this, sent = Clock::now()](const kube::Reply& reply) {
    if (!reply.error) confirmed_ = sent;
    // Anything else, such as a webhook that is down for a moment, leaves the lock ours for now.
    lost_ = held_ && (reply.error.is(Reason::invalid) || reply.error.absent());
    vanished_ = lost_ && reply.error.absent();
    if (!lost_) renew_later();
  }));
}

Record lock_record(kube::Client& client, Lock& lock, const AppName& app, Duration timeout, LockState dead,
                   const std::function<void(Record&)>& edit) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  for (;;) {
    std::optional<Record> record = record_from(client, app, client.call(head_request(app)));
    if (!record) throw Error(fmt::format("the app {} has been deleted", app.name));
    if (!record->lock.token.empty() && record->lock != dead) {
      dead = await_lock(client, *record, deadline - std::chrono::steady_clock::now());
      continue;
    }
    if (edit) edit(*record);
    if (lock.acquire(*record)) return std::move(*record);
  }
}

std::string this_process() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const std::string user = environment("USER");
  return fmt::format("{}{}{} (pid {})", user, user.empty() ? "" : "@", host.data(), getpid());
}

}  // namespace davit::state
