#include "apply/waiter.hpp"

#include <fmt/core.h>

#include "apply/wait_state.hpp"
#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "kinds/workloads.hpp"

namespace davit::apply {
namespace {

using Clock = std::chrono::steady_clock;
using Ending = WaitResult::Kind;

using Presence = kube::Informer::Presence;

// A controller tries again after a failed clean-up, and the cause may just have been put right.
constexpr auto failed_delete_grace_period = std::chrono::seconds(15);

ObjectId kind_in_namespace(const ObjectId& id) { return {id.group, id.kind, id.ns, ""}; }

}  // namespace

struct Waiter::Wait {
  const plan::Step& step;
  SharedInformer& shared;
  Object known;
  Done done;
  std::function<WaitState(Wait&)> state_of;
  ObjectId subject;  // The object whose change would matter.
  std::string detail;
  Clock::time_point began = Clock::now();
  http::Transport::Id deadline = 0;
  http::Transport::Id reminder = 0;
  Duration timeout{};
  bool announcing = false;
  bool is_due = false;  // Its timeout has passed.
  bool over = false;

  void unlist() {
    for (auto [each, end] = shared.waits.equal_range(subject); each != end; ++each) {
      if (each->second.get() != this) continue;
      shared.waits.erase(each);
      return;
    }
  }

  kube::Informer::CacheLookup look() {
    const kube::Informer::CacheLookup cached = shared.informer->look(known);
    if (cached.object != nullptr) known = *cached.object;
    return cached;
  }
};

Waiter::Waiter(kube::Client& client, const plan::Plan& plan, const WatchScopes& scopes, Duration timeout,
               Callbacks callbacks)
    : client_(client), plan_(plan), scopes_(scopes), timeout_(timeout), callbacks_(std::move(callbacks)) {
  for (const plan::Step& step : plan.steps) waiting_steps_[kind_in_namespace(step.id())] += step.wait ? 1 : 0;
}

Waiter::SharedInformer& Waiter::informer_for(const plan::Step& user, const kube::Collection& collection) {
  const std::string key =
      join({collection.resource.api_version(), collection.resource.kind, collection.ns, collection.label_selector,
            collection.only_name, collection.detail == kube::Detail::whole ? "whole" : ""},
           "|");
  SharedInformer& found = informers_[key];
  if (!found.informer) {
    found.informer = std::make_unique<kube::Informer>(client_, collection,
                                                      [this, &found](const ObjectId& id) { on_change(found, id); });
  }
  if (used_[&user].insert(key).second) ++found.users;
  idle_.erase(key);
  return found;
}

Waiter::SharedInformer& Waiter::informer_of(const plan::Step& step) {
  kube::Collection collection{step.resource, step.id().ns, kube::Detail::whole};
  // Only these say in their status what keeps them from going.
  if (step.leaves() && !kinds::is_custom(step.id()) && !step.object.is(kinds::name_space)) {
    collection.detail = kube::Detail::metadata;
  }
  const std::string scope = scopes_.scope_of(step.resource, collection.ns);
  // A watch of one name can be granted by resourceNames, which matters most for a Job that deletes itself.
  const bool alone = scope == collection.ns && waiting_steps_[kind_in_namespace(step.id())] <= 1;
  if (alone || step.action() == plan::Action::await || kinds::deletes_itself(step.object)) {
    collection.only_name = step.id().name;
    return informer_for(step, collection);
  }
  collection.ns = scope;
  const bool is_marked = step.writes() || (step.live && step.live->label(app_label) == plan_.app_id);
  if (!step.leaves() && step.action() != plan::Action::replace && is_marked &&
      !(step.live && step.live->terminating())) {
    collection.label_selector = fmt::format("{}={}", app_label, plan_.app_id);
  }
  return informer_for(step, collection);
}

Waiter::SharedInformer& Waiter::pods_of(const plan::Step& step) {
  const ApiResource pods = kinds::resource_of(kinds::pod);
  return informer_for(step, {pods, scopes_.scope_of(pods, step.id().ns)});
}

void Waiter::forget(const plan::Step& step) {
  const auto used = used_.extract(&step);
  if (!used) return;
  for (const std::string& key : used.mapped())
    if (--informers_.at(key).users == 0) idle_.insert(key);
}

void Waiter::drop_idle_informers() {
  // A watch costs nothing while it is idle, and spares a later step the list.
  std::erase_if(idle_, [this](const std::string& key) {
    const bool goes = informers_.at(key).informer->polls() || !client_.has_few_streams();
    return goes && informers_.erase(key) > 0;
  });
}

void Waiter::when_started(SharedInformer& shared, std::function<void(bool)> then) {
  if (shared.informer->started()) {
    then(shared.informer->complete() && !shared.informer->last_error());
  } else {
    shared.starting.push_back(std::move(then));
  }
}

void Waiter::watch_object(const plan::Step& step, std::function<void(bool)> then) {
  when_started(informer_of(step), std::move(then));
}
void Waiter::watch_pods(const plan::Step& step, std::function<void(bool)> then) {
  when_started(pods_of(step), std::move(then));
}

void Waiter::until_ready(const plan::Step& step, const Object& known, Done done) {
  // Most objects are ready in the reply to their write, and then need no watch.
  const auto has_controller_under_way = [this, &step] {
    return std::ranges::any_of(step.controllers, callbacks_.is_under_way);
  };
  if (const WaitState first = state_of_present(step, known, {.now = time_now()}); first.kind && !known.is_partial()) {
    done({*first.kind, first.detail, known, true, {}, first.hint});
    return;
  }
  const auto state_of = [has_controller_under_way, calm_since = Clock::now(),
                         verdict = std::string()](Wait& wait) mutable {
    const kube::Informer::CacheLookup cached = wait.look();
    if (cached.presence == Presence::gone) return state_of_vanished(wait.step, cached.object);
    if (wait.known.is_partial()) return WaitState{};
    const Clock::time_point now = Clock::now();
    const std::string detail = wait.step.readiness_of(wait.known).detail;
    if (std::exchange(verdict, detail) != detail || has_controller_under_way()) calm_since = now;
    return state_of_present(wait.step, wait.known, {now - wait.began, now - calm_since, time_now(), wait.is_due});
  };
  begin({step, informer_of(step), known, std::move(done), state_of, step.id()});
}

void Waiter::until_gone(const plan::Step& step, const Object& known, Done done) {
  const auto state_of = [](Wait& wait) -> WaitState {
    if (wait.look().presence == Presence::gone) return {Ending::done};
    const std::string blocker = health::deletion_blocker(wait.known);
    const Duration left = failed_delete_grace_period - (Clock::now() - wait.began);
    if (!health::delete_has_failed(wait.known)) return {std::nullopt, blocker};
    return left > Duration{} ? WaitState{std::nullopt, blocker, left}
                             : WaitState{Ending::failed, "its controller cannot clean up: " + blocker};
  };
  begin({step, informer_of(step), known, std::move(done), state_of, step.id()});
}

void Waiter::until_pods_gone(const plan::Step& step, Done done) {
  const auto state_of = [](Wait& wait) -> WaitState {
    for (const auto& [id, pod] : wait.shared.informer->objects_in(wait.step.id().ns)) {
      if (!kinds::runs_pod(wait.step.object, pod)) continue;
      wait.subject = id;
      return {std::nullopt, fmt::format("{} is {}", pod.id().str(pod.id().ns),
                                        pod.terminating() ? health::deletion_blocker(pod) : "still there")};
    }
    return {Ending::done};
  };
  begin({step, pods_of(step), step.object, std::move(done), state_of});
}

void Waiter::until_exists(const plan::Step& step, Duration timeout, Done done) {
  const auto state_of = [](Wait& wait) -> WaitState {
    const Object* found = find_in(wait.shared.informer->objects(), wait.subject);
    if (found == nullptr) return {std::nullopt, "nobody has made it yet"};
    wait.known = *found;
    return {Ending::done};
  };
  begin({step, informer_of(step), step.object, std::move(done), state_of, step.id()}, timeout);
}

std::vector<Waiter::Held> Waiter::held(Duration at_least) const {
  std::vector<Held> all;
  const Clock::time_point latest = Clock::now() - at_least;
  for (const auto& [key, shared] : informers_) {
    for (const auto& [subject, wait] : shared.waits) {
      if (wait->began > latest) continue;
      const Object* cached = find_in(shared.informer->objects(), subject);
      const Object& object = cached != nullptr ? *cached : wait->known;
      if (object.terminating() && health::is_held(object)) all.push_back({&wait->step, object});
    }
  }
  return all;
}

void Waiter::give_up(const plan::Step& step, const std::string& why) {
  for (auto [each, end] = informer_of(step).waits.equal_range(step.id()); each != end; ++each) {
    if (&each->second->step != &step) continue;
    finish(std::shared_ptr(each->second), Ending::failed, why);
    return;
  }
}

void Waiter::begin(Wait wanted, std::optional<Duration> timeout) {
  const auto wait = std::make_shared<Wait>(std::move(wanted));
  if (!wait->subject.name.empty()) wait->shared.informer->follow(wait->subject);
  wait->timeout = timeout.value_or(timeout_);
  wait->deadline = client_.loop().after(wait->timeout, lifetime_.wrap([this, wait] {
    const ApiError& last_error = wait->shared.informer->last_error();
    wait->is_due = !last_error;
    check(wait);
    finish(wait, Ending::timed_out, last_error ? "cannot read it: " + last_error.message : wait->detail);
  }));
  check(wait);
}

void Waiter::on_change(SharedInformer& shared, const ObjectId& id) {
  for (auto& then : std::exchange(shared.starting, {})) when_started(shared, std::move(then));
  std::vector<std::shared_ptr<Wait>> affected;
  const auto [first, last] =
      id.name.empty() ? std::pair(shared.waits.begin(), shared.waits.end()) : shared.waits.equal_range(id);
  for (auto each = first; each != last; ++each) affected.push_back(each->second);
  for (const auto& wait : affected) check(wait);
}

void Waiter::check(const std::shared_ptr<Wait>& wait) {
  if (wait->over) return;
  wait->unlist();
  const WaitState state = wait->state_of(*wait);
  if (state.kind) {
    finish(wait, *state.kind, state.detail, state.hint);
    return;
  }
  wait->shared.waits.emplace(wait->subject, wait);
  if (state.unblocks) callbacks_.on_unblock(wait->step);
  client_.loop().cancel(wait->reminder);
  if (state.look_again > Duration{}) {
    wait->reminder = client_.loop().after(state.look_again, lifetime_.wrap([this, wait] { check(wait); }));
  }
  if (std::exchange(wait->detail, state.detail) != state.detail) announce_later(wait);
}

// Most states pass too quickly to be worth a line.
void Waiter::announce_later(const std::shared_ptr<Wait>& wait) {
  if (std::exchange(wait->announcing, true)) return;
  client_.loop().after(std::chrono::seconds(1), lifetime_.wrap([this, wait] {
    wait->announcing = false;
    if (!wait->over) callbacks_.on_progress(wait->step, wait->detail);
  }));
}

void Waiter::finish(const std::shared_ptr<Wait>& wait, Ending kind, std::string detail, std::string hint) {
  if (std::exchange(wait->over, true)) return;
  wait->unlist();
  wait->shared.informer->unfollow(wait->subject);
  client_.loop().cancel(wait->deadline);
  client_.loop().cancel(wait->reminder);
  wait->done({kind, std::move(detail), wait->known, false, wait->timeout, std::move(hint)});
}

void Waiter::stop_all() {
  for (auto& [key, each] : informers_) {
    while (!each.waits.empty()) finish(std::shared_ptr(each.waits.begin()->second), Ending::stopped, "");
  }
}

}  // namespace davit::apply
