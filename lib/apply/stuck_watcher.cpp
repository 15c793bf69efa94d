#include "apply/stuck_watcher.hpp"

#include "diagnosis/deletions.hpp"
#include "observe/reads.hpp"

namespace davit::apply {
namespace {

// Most finalizers have finished by then.
constexpr std::chrono::seconds first_look{2};
constexpr std::chrono::seconds longest_pause{60};
constexpr std::size_t most_held = 10;

}  // namespace

void StuckWatcher::look(const Waiter& waiter) {
  const Clock::time_point now = Clock::now();
  if (is_looking_ || now - asked_ < std::chrono::milliseconds(500)) return;
  asked_ = now;
  std::vector<Waiter::Held> due;
  Objects objects;
  for (Waiter::Held& each : waiter.held(first_look)) {
    auto& [when, pause] = next_looks_.try_emplace(each.object.id(), now, first_look).first->second;
    if (when > now || due.size() == most_held || (told_.size() >= most_held && !told_.contains(each.object.id())))
      continue;
    pause = std::min<Duration>(2 * pause, longest_pause);
    when = now + pause;
    objects.push_back(each.object);
    due.push_back(std::move(each));
  }
  if (due.empty()) return;
  is_looking_ = true;
  cluster_ = {discovery_};
  const auto findings = std::make_shared<diagnosis::Findings>();
  const auto diagnose = [this, findings, objects] {
    diagnosis::Access access(cluster_);
    *findings = diagnosis::follow_deletions(objects, diagnosis::usual_stuck_after, access);
  };
  observe::gather(batch_, cluster_, diagnose, [this, due, findings] {
    is_looking_ = false;
    report(due, *findings);
  });
}

void StuckWatcher::report(const std::vector<Waiter::Held>& held, const diagnosis::Findings& findings) {
  for (const diagnosis::Finding& finding : findings) {
    if (finding.severity != plan::Severity::error) continue;
    std::string causes = "stuck";
    for (const diagnosis::Link* link : diagnosis::links_in(finding.chain)) causes += link->cause ? link->text : "";
    if (std::exchange(told_[finding.object], causes) == causes) continue;
    const auto its = std::ranges::find(held, finding.object, [](const Waiter::Held& each) { return each.object.id(); });
    on_stuck_(*its->step, stuck_diagnostic(finding));
  }
}

}  // namespace davit::apply
