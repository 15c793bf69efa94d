#include "apply/diagnose.hpp"

#include <fmt/core.h>

#include "apply/stuck_watcher.hpp"
#include "base/text.hpp"
#include "diagnosis/deletions.hpp"
#include "health/failing_pods.hpp"
#include "kinds/builtin.hpp"
#include "kinds/workloads.hpp"
#include "observe/reads.hpp"

namespace davit::apply {
namespace {

void add_line(Diagnostic& failure, const std::string& line) {
  failure.hint += (failure.hint.empty() ? "" : "\n") + line;
}

void add_log(kube::Batch& batch, const Object& pod, int log_lines, Diagnostic& failure) {
  const std::vector<health::ContainerRun> runs = health::containers_of(pod);
  auto run = std::ranges::find_if(runs, &health::ContainerRun::failed);
  if (run == runs.end()) run = std::ranges::find_if(runs, &health::ContainerRun::running);
  if (run == runs.end()) return;
  kube::Request request =
      kube::log_of(pod.id(), {.container = run->name, .lines = log_lines, .previous = run->failed && run->running});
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

// The subject's recent warnings and, for a pod, then the end of its log.
void add_events(kube::Batch& batch, const Object& subject, int log_lines, Diagnostic& failure) {
  const kube::Collection events{.resource = kinds::resource_of(kinds::event),
                                .ns = subject.id().ns.empty() ? "default" : subject.id().ns,
                                .detail = kube::Detail::whole,
                                .field_selector = "type=Warning,involvedObject.uid=" + subject.uid()};
  kube::list(batch.client(), events, batch.expect([&batch, subject, log_lines, &failure](kube::Listing listing) {
    constexpr std::size_t most_events = 5;
    std::ranges::sort(listing.objects, {}, [](const Object& each) {
      return text_at(each.body(), "lastTimestamp") + text_at(each.body(), "eventTime");
    });
    for (std::size_t i = listing.objects.size() - std::min(listing.objects.size(), most_events);
         i < listing.objects.size(); ++i) {
      const Json& event = listing.objects[i].body();
      add_line(failure, fmt::format("event {}: {}", text_at(event, "reason"), trim(text_at(event, "message"))));
    }
    if (subject.is(kinds::pod)) add_log(batch, subject, log_lines, failure);
  }));
}

// Replicas fail alike, so each trouble is shown once, and one pod is looked into.
void describe_pods(kube::Batch& batch, const Object& workload, const Objects& pods, int log_lines,
                   Diagnostic& failure) {
  std::map<std::string, std::vector<std::string>> by_trouble;
  const Object* newest = nullptr;
  const auto created = [](const Object& pod) { return text_at(pod.body(), "metadata.creationTimestamp"); };
  for (const Object& pod : pods) {
    const std::string trouble = kinds::pod_trouble(pod);
    if (trouble.empty()) continue;
    by_trouble[trouble].push_back(pod.id().str(pod.id().ns));
    if (newest == nullptr || created(pod) > created(*newest)) newest = &pod;
  }
  for (const auto& [trouble, names] : by_trouble) {
    add_line(failure, fmt::format("{}: {}", some_of(names, 1), trouble));
  }
  add_events(batch, newest != nullptr ? *newest : workload, log_lines, failure);
}

}  // namespace

void diagnose(kube::Batch& batch, const plan::Step& step, const Object& last_seen, int log_lines, Diagnostic& failure) {
  if (step.object.is(kinds::pod)) {
    describe_pods(batch, last_seen, {last_seen}, log_lines, failure);
  } else if (kinds::is_workload(step.id()) && !step.leaves()) {
    const kube::Collection pods{kinds::resource_of(kinds::pod), step.id().ns, kube::Detail::whole,
                                kinds::pod_query(last_seen)};
    kube::list(batch.client(), pods, batch.expect([&batch, last_seen, log_lines, &failure](kube::Listing listing) {
      std::erase_if(listing.objects, [&](const Object& pod) { return !kinds::runs_pod(last_seen, pod); });
      describe_pods(batch, last_seen, listing.objects, log_lines, failure);
    }));
  } else if (!step.leaves()) {
    add_events(batch, last_seen, log_lines, failure);
  }
}

void diagnose_deletion(kube::Client& client, const Discovery& discovery, const Object& terminating,
                       Diagnostic& failure) {
  plan::ClusterState cluster{discovery};
  const diagnosis::Findings findings = observe::until_answered(client, cluster, [&] {
    diagnosis::Access access(cluster);
    return diagnosis::follow_deletions({terminating}, {}, access);
  });
  add_line(failure, std::string(trim(stuck_diagnostic(findings.front()).hint)));
}

}  // namespace davit::apply
