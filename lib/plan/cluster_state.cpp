#include "plan/cluster_state.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "object/marks.hpp"
#include "plan/foreign_objects.hpp"

namespace davit::plan {
namespace {

// The objects are sorted, and of one kind.
std::span<const Object> part_for(const Query& query, std::span<const Object> objects) {
  if (!query.ns.empty())
    objects = std::ranges::equal_range(objects, query.ns, {},
                                       [](const Object& each) -> const std::string& { return each.id().ns; });
  if (query.name.empty()) return objects;
  return std::ranges::equal_range(objects, query.name, {},
                                  [](const Object& each) -> const std::string& { return each.id().name; });
}

}  // namespace

Listed ClusterState::list(const Query& query) const {
  if (discovery.preferred(query.kind) == nullptr)
    return {.is_known = !discovery.unavailable().contains(query.kind.group)};
  bool is_coming = false;
  if (query.labels.empty() && query.fields.empty() && query.version.empty() && query.limit == 0) {
    for (const Query& wider : {Query{query.kind, "", "", true},
                               {query.kind, query.ns, "", true},
                               {query.kind, "", "", query.whole},
                               {query.kind, query.ns, "", query.whole}}) {
      const auto found = answers.find(wider);
      if (found != answers.end() && !found->second.error) return {part_for(query, found->second.objects), true};
      is_coming = is_coming || wanted.queries.contains(wider);
    }
  }
  if (const auto found = answers.find(query); found != answers.end())
    return {found->second.objects, !found->second.error, found->second.error};
  if (!is_coming) wanted.queries.insert(query);
  return {};
}

Listed ClusterState::list(KindName kind, const std::string& ns, bool whole) const {
  return list({make_id(kind, "", "").group_kind(), ns, "", whole});
}

Found ClusterState::get(const ObjectId& id, bool whole) const {
  const ApiResource* resource = discovery.preferred(id.group_kind());
  if (!is_path_segment(id.name) || (resource != nullptr && resource->namespaced == id.ns.empty())) return {};
  const Listed listed = list({id.group_kind(), id.ns, id.name, whole});
  return listed.objects.empty() ? Found{.is_absent = listed.is_known} : Found{&listed.objects.front()};
}

const Answer* ClusterState::try_write(const Trial& trial) const {
  const std::string key = digest_of({static_cast<int>(trial.verb), trial.id.group, trial.id.str(), trial.body});
  const Answer* answer = find_in(trials, key);
  if (answer == nullptr) wanted.trials.emplace(key, trial);
  return answer;
}

std::vector<const Object*> ClusterState::everything_in(const std::string& ns, const std::string& labels) const {
  std::vector<const Object*> all;
  for (const ApiResource& resource : discovery.all_preferred()) {
    if (!resource.stored || kinds::is_transient(resource) || (!ns.empty() && !resource.namespaced)) continue;
    for (const Object& each : list({.kind = {resource.group, resource.kind}, .ns = ns, .labels = labels}).objects)
      all.push_back(&each);
  }
  return all;
}

bool ClusterState::takes_new_objects(const std::string& ns) const {
  const Found found = get(kinds::namespace_id(ns));
  return !found.is_absent && (found.object == nullptr || !found.object->terminating());
}

const OtherApp* ClusterState::record_of(const std::string& app) const {
  if (other_apps.contains(app)) return &other_apps.at(app);
  wanted.records.insert(app);
  return nullptr;
}

Listed ClusterState::namesakes_of(const AppName& app) const {
  const ObjectId id = record_id(app);
  return list({.kind = id.group_kind(), .labels = std::string(record_label), .fields = "metadata.name=" + id.name});
}

Diagnostics ClusterState::unseen() const {
  std::map<std::string, std::set<std::string>> denied;  // By where.
  std::map<std::string, std::string> failed;
  for (const auto& [query, answer] : answers) {
    if (!answer.error) continue;
    const ApiResource& resource = *discovery.preferred(query.kind);
    if (answer.error.is(Reason::denied)) {
      denied[query.ns.empty() ? "across the cluster" : "in " + query.ns].insert(resource.plural);
    } else {
      failed.emplace(resource.plural, answer.error.message);
    }
  }
  Diagnostics all;
  for (const auto& [where, plurals] : denied)
    all.push_back({fmt::format("not looked at, since you may not read them {}: {}", where,
                               join({plurals.begin(), plurals.end()}, ", "))});
  for (const auto& [plural, message] : failed) all.push_back({fmt::format("cannot read the {}: {}", plural, message)});
  for (const std::string& group : discovery.unavailable()) {
    // Metrics are not stored, so none can be stuck.
    if (!group.ends_with("metrics.k8s.io"))
      all.push_back({fmt::format("cannot read the resources of {}: its API server does not answer", group)});
  }
  return all;
}

std::vector<const StackObjects::Entry*> StackObjects::matching(const Query& query, const AppName& app) const {
  std::vector<const Entry*> found;
  for (auto each = objects.lower_bound({query.kind.group, query.kind.kind, query.ns, query.name});
       each != objects.end(); ++each) {
    const ObjectId& id = each->first;
    if (id.group_kind() != query.kind || !is_among(query.ns, {"", id.ns}) || !is_among(query.name, {"", id.name}))
      break;
    if (each->second.app != app.str()) found.push_back(&each->second);
  }
  return found;
}

}  // namespace davit::plan
