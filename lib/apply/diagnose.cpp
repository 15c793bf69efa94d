#include "apply/diagnose.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "checks/checks.hpp"
#include "health/failing_pods.hpp"
#include "kinds/accounts.hpp"
#include "kinds/builtin.hpp"
#include "kinds/workloads.hpp"
#include "kube/requests.hpp"

namespace davit::apply {
namespace {

void add_line(Diagnostic& failure, const std::string& line) {
  failure.hint += (failure.hint.empty() ? "" : "\n") + line;
}

void add_log(kube::Batch& batch, const Object& pod, Diagnostic& failure) {
  const std::vector<health::ContainerRun> runs = health::containers_of(pod);
  auto run = std::ranges::find_if(runs, &health::ContainerRun::failed);
  if (run == runs.end()) run = std::ranges::find_if(runs, &health::ContainerRun::running);
  if (run == runs.end()) return;
  kube::Request request =
      kube::log_of(pod.id(), {.container = run->name, .lines = 10, .previous = run->failed && run->running});
  request.timeout = std::chrono::seconds(10);
  const auto text = std::make_shared<std::string>();
  batch.client().open_stream(
      request, [text](std::string_view bytes) { text->append(bytes); },
      batch.expect([text, name = run->name, &batch, &failure](const kube::Reply&) {
        if (trim(*text).empty()) return;
        add_line(failure, fmt::format("last lines of container {}:", name));
        for (const std::string& line : split(batch.client().secrets().masked(trim(*text)), '\n')) {
          add_line(failure, "  " + cut_to(line.substr(line.find(' ') + 1), 300));
        }
      }));
}

// Its recent warnings and, for a pod, then the end of its log.
void add_events(kube::Batch& batch, const Object& subject, Diagnostic& failure) {
  const kube::Collection events{.resource = kinds::resource_of(kinds::event),
                                .ns = subject.id().ns.empty() ? "default" : subject.id().ns,
                                .detail = kube::Detail::whole,
                                .field_selector = "type=Warning,involvedObject.uid=" + subject.uid()};
  kube::list(batch.client(), events, batch.expect([&batch, subject, &failure](kube::Listing listing) {
    constexpr std::size_t most_events = 5;
    std::ranges::sort(listing.objects, {}, [](const Object& each) {
      return text_at(each.body(), "lastTimestamp") + text_at(each.body(), "eventTime");
    });
    for (std::size_t i = listing.objects.size() - std::min(listing.objects.size(), most_events);
         i < listing.objects.size(); ++i) {
      const Json& event = listing.objects[i].body();
      add_line(failure, fmt::format("event {}: {}", text_at(event, "reason"), trim(text_at(event, "message"))));
    }
    if (subject.is(kinds::pod)) add_log(batch, subject, failure);
  }));
}

// Replicas fail alike, so each trouble is shown once, and one pod is looked into.
void describe_pods(kube::Batch& batch, const Object& workload, const Objects& pods, Diagnostic& failure) {
  std::map<std::string, std::vector<ObjectId>> by_trouble;
  const Object* newest = nullptr;
  const auto created = [](const Object& pod) { return text_at(pod.body(), "metadata.creationTimestamp"); };
  for (const Object& pod : pods) {
    const std::string trouble = kinds::pod_trouble(pod);
    if (trouble.empty()) continue;
    by_trouble[trouble].push_back(pod.id());
    if (newest == nullptr || created(pod) > created(*newest)) newest = &pod;
  }
  for (const auto& [trouble, ids] : by_trouble) {
    const std::string others = ids.size() > 1 ? fmt::format(" and {} more", ids.size() - 1) : "";
    add_line(failure, fmt::format("{}{}: {}", ids.front().str(ids.front().ns), others, trouble));
  }
  add_events(batch, newest != nullptr ? *newest : workload, failure);
}

}  // namespace

void diagnose(kube::Batch& batch, const plan::Step& step, const Object& last_seen, Diagnostic& failure) {
  if (step.object.is(kinds::pod)) {
    describe_pods(batch, last_seen, {last_seen}, failure);
  } else if (kinds::is_workload(step.id()) && !step.leaves()) {
    const kube::Collection pods{kinds::resource_of(kinds::pod), step.id().ns, kube::Detail::whole,
                                kinds::pod_query(last_seen)};
    kube::list(batch.client(), pods, batch.expect([&batch, last_seen, &failure](kube::Listing listing) {
      std::erase_if(listing.objects, [&](const Object& pod) { return !kinds::runs_pod(last_seen, pod); });
      describe_pods(batch, last_seen, listing.objects, failure);
    }));
  } else if (!step.leaves() && !last_seen.terminating()) {
    add_events(batch, last_seen, failure);
  } else if (kinds::is_custom(step.id()) && last_seen.terminating()) {
    for (const kinds::AccountUse& use : kinds::accounts_named_by(last_seen)) {
      if (use.account.ns.empty()) continue;
      batch.send(kube::get(kinds::resource_of(kinds::service_account), use.account, kube::Detail::metadata),
                 [last_seen, use, &failure](const kube::Reply& reply) {
                   if (!reply.error.absent()) return;
                   const Diagnostic stuck = checks::account_gone(last_seen, use.account);
                   add_line(failure, stuck.message + ".\n" + stuck.hint);
                 });
    }
  }
}

}  // namespace davit::apply
