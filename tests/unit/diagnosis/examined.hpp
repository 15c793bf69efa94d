// A cluster that is a list of objects, and what the diagnosis finds in it. The namespace is "ns".
#pragma once

#include <doctest/doctest.h>

#include "base/text.hpp"
#include "diagnosis/scan.hpp"
#include "kinds/builtin.hpp"
#include "support/manifests.hpp"
#include "support/process.hpp"

namespace davit::test {

class Examined {
 public:
  Examined() { exists(name_space("ns")); }

  // Each names its namespace. Its UID is "uid-NAME".
  void exists(const std::string& manifests) {
    for (Object& each : objects(manifests)) {
      each.edit([](Json& body) { body["metadata"]["uid"] = "uid-" + text_at(body, "metadata.name"); });
      discovery_ = kinds::with_assumed_kinds(discovery_, {each});
      stored_.insert_or_assign(each.id(), each);
    }
  }

  // Objects are named "Kind/name".
  [[nodiscard]] ObjectId id(const std::string& name) const {
    const auto found = std::ranges::find(stored_, name, [](const auto& each) { return each.first.str(each.first.ns); });
    REQUIRE_MESSAGE(found != stored_.end(), name);
    return found->first;
  }
  void edit(const std::string& name, const Json& merge_patch) {
    stored_.at(id(name)).edit([&](Json& body) { body.merge_patch(merge_patch); });
  }
  void erase(const std::string& name) { stored_.erase(id(name)); }
  // It has been Terminating for that long.
  void deleted(const std::string& name, std::chrono::seconds ago = std::chrono::minutes(1)) {
    edit(name, {{"metadata", {{"deletionTimestamp", format_timestamp(now_ - ago)}}}});
  }

  // What `ask` returns once all its questions to the cluster have been answered.
  [[nodiscard]] auto answered(const auto& ask) const {
    plan::ClusterState cluster{.discovery = discovery_, .now = now_};
    for (int round = 0; round < 20; ++round) {
      auto found = ask(cluster);
      if (cluster.wanted.queries.empty()) return found;
      for (const plan::Query& query : std::exchange(cluster.wanted.queries, {})) cluster.answers[query] = answer(query);
    }
    throw std::runtime_error("the diagnosis does not stop asking");
  }

  [[nodiscard]] diagnosis::Findings findings() const {
    return answered([&](const plan::ClusterState& cluster) { return diagnosis::scan(scope, cluster); });
  }

  // "SEVERITY CODE Kind/name", a line for each finding.
  [[nodiscard]] std::string verdicts() const {
    Words lines;
    for (const diagnosis::Finding& each : findings()) {
      lines.push_back(
          join({std::string(name_of(each.severity)), std::string(name_of(each.code())), each.object.str("ns")}, " "));
    }
    return join(lines, "\n");
  }

  [[nodiscard]] diagnosis::Finding only_finding() const {
    const diagnosis::Findings all = findings();
    REQUIRE(all.size() == 1);
    return all.front();
  }
  [[nodiscard]] std::string chain() const { return diagnosis::text_below(only_finding().chain); }
  // Those of all the advice.
  [[nodiscard]] Words commands() const {
    Words lines;
    for (const diagnosis::Advice& advice : only_finding().advice()) {
      for (const CommandLine& each : advice.commands) lines.push_back(shell_line(each));
    }
    return lines;
  }

  diagnosis::Scope scope{.ns = "ns"};
  std::set<std::string> denied_kinds;

 private:
  // Selectors are not applied.
  [[nodiscard]] plan::Answer answer(const plan::Query& query) const {
    if (denied_kinds.contains(query.kind.kind)) return {.error = {Reason::denied}};
    plan::Answer found;
    for (const auto& [id, each] : stored_) {
      if (id.group_kind() == query.kind && is_among(query.ns, {"", id.ns}) && is_among(query.name, {"", id.name}))
        found.objects.push_back(each);
    }
    return found;
  }

  std::map<ObjectId, Object> stored_;
  Discovery discovery_;
  Timestamp now_ = std::chrono::floor<std::chrono::seconds>(time_now());
};

}  // namespace davit::test
