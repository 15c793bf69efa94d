#include "status/logs.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "health/failing_pods.hpp"
#include "kinds/builtin.hpp"
#include "kinds/names.hpp"
#include "kinds/workloads.hpp"

namespace davit::status {

LogChoice pods_of(const Objects& objects) {
  LogChoice choice;
  Objects cron_jobs;
  for (const Object& object : objects) {
    if (!object.id().ns.empty() && (kinds::is_workload(object.id()) || kinds::is_custom(object.id()))) {
      choice.namespaces.insert(object.id().ns);
    }
    if (object.is(kinds::cron_job)) cron_jobs.push_back(object);
  }
  choice.wants = [ids = ids_of(objects), cron_jobs](const Object& pod, const std::string&, bool) {
    return ids.contains(pod.id()) || ids.contains(kinds::workload_of(pod)) ||
           std::ranges::any_of(cron_jobs, [&](const Object& each) { return kinds::runs_pod(each, pod); });
  };
  return choice;
}

LogReader::LogReader(kube::Client& client, LogChoice choice, std::function<void(LogLine)> on_line,
                     std::function<void(const Diagnostic&)> on_error)
    : client_(client), choice_(std::move(choice)), on_line_(std::move(on_line)), on_error_(std::move(on_error)) {
  for (const std::string& ns : choice_.namespaces) {
    informers_[ns] = std::make_unique<kube::Informer>(
        client, kube::Collection{kinds::resource_of(kinds::pod), ns, kube::Detail::whole},
        [this, ns](const ObjectId& pod) { on_change(ns, pod); });
  }
  client.loop().run_until([this] { return listed_.size() == informers_.size(); });
}

LogReader::~LogReader() {
  for (const auto& [key, stream] : streams_)
    if (stream.id) client_.close_stream(*stream.id);
}

void LogReader::on_change(const std::string& ns, const ObjectId& pod) {
  const kube::Informer& informer = *informers_.at(ns);
  const bool at_start = listed_.insert(ns).second;
  if (at_start && (!informer.complete() || informer.last_error())) {
    on_error_({.message = fmt::format("cannot list the pods of {}: {}", ns,
                                      informer.last_error() ? informer.last_error().message : "you may not")});
  }
  if (!at_start && !choice_.follow) return;
  const auto [first, last] = pod.name.empty() ? std::pair(informer.objects().begin(), informer.objects().end())
                                              : informer.objects().equal_range(pod);
  for (auto each = first; each != last; ++each) consider(each->second, at_start);
}

void LogReader::consider(const Object& pod, bool at_start) {
  if (at_start) old_pods_.insert(pod.uid());
  for (const health::ContainerRun& run : health::containers_of(pod)) {
    const bool has_log = run.running || run.ended || run.failed;
    if (!has_log || !choice_.wants(pod, run.name, !old_pods_.contains(pod.uid()))) continue;
    if (const auto earlier = streams_.find({pod.uid(), run.name, run.restarts - 1}); earlier != streams_.end()) {
      earlier->second.ended = true;
    }
    const auto [entry, is_new] = streams_.try_emplace(
        {pod.uid(), run.name, run.restarts},
        Stream{.last = {pod.id(), run.name},
               .query = {.container = run.name, .lines = at_start ? choice_.lines : -1, .follow = choice_.follow}});
    entry->second.ended = entry->second.ended || !run.running;
    if (is_new) queue_.push_back(&entry->second);
  }
  pump();
}

// A stream that is followed may never end, so none can wait for another.
void LogReader::pump() {
  while (!queue_.empty() && (choice_.follow || open_ == 0 || client_.has_room_for_stream())) {
    Stream& stream = *queue_.front();
    queue_.pop_front();
    ++open_;
    stream.id = client_.open_stream(
        kube::log_of(stream.last.pod, stream.query), [this, &stream](std::string_view bytes) { take(stream, bytes); },
        [this, &stream](const kube::Reply& reply) { closed(stream, reply.error); });
  }
}

void LogReader::take(Stream& stream, std::string_view bytes) {
  constexpr std::size_t longest_line = std::size_t{1} << 20U;
  std::vector<std::string> lines = split(stream.rest.append(bytes), '\n');
  stream.rest.clear();
  if (lines.back().size() < longest_line) {
    stream.rest = std::move(lines.back());
    lines.pop_back();
  }
  for (std::string& line : lines) {
    if (line.ends_with('\r')) line.pop_back();
    const std::string time = line.substr(0, line.find(' '));
    const bool stamped = parse_timestamp(time).has_value();
    // A stream that is opened again starts at a whole second.
    if (stamped && time <= stream.query.since) continue;
    if (stamped) stream.last.time = time;
    stream.last.text = client_.secrets().masked(line.substr(stamped ? std::min(line.size(), time.size() + 1) : 0));
    stream.failures = 0;
    on_line_(stream.last);
  }
}

void LogReader::closed(Stream& stream, const ApiError& error) {
  constexpr int most_failures = 5;
  stream.id.reset();
  if (!error && !stream.rest.empty()) take(stream, "\n");
  stream.rest.clear();
  const bool again =
      error ? error.is(Reason::transient) && ++stream.failures < most_failures : choice_.follow && !stream.ended;
  if (again) {
    stream.query.since = stream.last.time;
    if (!stream.query.since.empty()) stream.query.lines = -1;
    client_.loop().after(std::chrono::seconds(1), lifetime_.wrap([this, &stream, broke = static_cast<bool>(error)] {
      --open_;
      if (broke || !stream.ended) queue_.push_back(&stream);
      pump();
    }));
    return;
  }
  --open_;
  if (error && !error.absent()) on_error_(Object(stream.last.pod).problem("cannot read its log: " + error.message));
  pump();
}

void LogReader::drain() {
  for (const std::string& ns : choice_.namespaces) {
    for (const Object& pod :
         kube::list_now(client_, {kinds::resource_of(kinds::pod), ns, kube::Detail::whole}).objects) {
      consider(pod, false);
    }
  }
  const auto began = std::chrono::steady_clock::now();
  client_.loop().run_until([&] {
    const auto waited = std::chrono::steady_clock::now() - began;
    return std::ranges::none_of(streams_, [&](const auto& each) {
      const Stream& stream = each.second;
      return stream.id &&
             waited < std::chrono::seconds(stream.ended ? 5 : static_cast<int>(stream.last.time.empty()) * 2);
    });
  });
}

}  // namespace davit::status
