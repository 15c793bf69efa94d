#include "chart/lookups.hpp"

#include <ranges>

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "kinds/crd.hpp"
#include "kinds/field_tree.hpp"
#include "kinds/normalize.hpp"
#include "object/marks.hpp"
#include "object/other_tools.hpp"

namespace davit::chart {
namespace {

// By API version, the preferred one of a group first.
std::vector<std::pair<std::string, std::vector<ApiResource>>> resources_in(const Discovery& discovery) {
  std::map<std::string, std::vector<ApiResource>> all;
  std::set<std::string> preferred;
  for (const std::string& name : discovery.api_versions()) {
    const std::string api = name.substr(0, name.rfind('/'));
    const GroupKind kind{group_of(api), name.substr(name.rfind('/') + 1)};
    if (const ApiResource* resource = discovery.find(kind, version_of(api))) {
      all[api].push_back(*resource);
      preferred.insert(discovery.preferred(kind)->api_version());
    }
  }
  std::vector<std::pair<std::string, std::vector<ApiResource>>> ordered(all.begin(), all.end());
  std::ranges::stable_partition(ordered, [&](const auto& each) { return preferred.contains(each.first); });
  return ordered;
}

Json aggregated_discovery(const Discovery& discovery, bool of_core) {
  std::map<std::string, Json> groups;
  for (const auto& [api, resources] : resources_in(discovery)) {
    if (group_of(api).empty() != of_core) continue;
    Json& group = groups[group_of(api)];
    group["metadata"]["name"] = group_of(api);
    Json& version = group["versions"].emplace_back(Json{{"version", version_of(api)}});
    for (const ApiResource& each : resources) {
      version["resources"].push_back(
          {{"resource", each.plural},
           {"scope", each.namespaced ? "Namespaced" : "Cluster"},
           {"responseKind", {{"group", each.group}, {"version", each.version}, {"kind", each.kind}}}});
    }
  }
  return {{"apiVersion", "apidiscovery.k8s.io/v2"}, {"kind", "APIGroupDiscoveryList"}, {"items", values_of(groups)}};
}

Response failure(int status, const char* reason, const std::string& message) {
  return {status,
          {{"apiVersion", "v1"},
           {"kind", "Status"},
           {"status", "Failure"},
           {"code", status},
           {"reason", reason},
           {"message", message}}};
}

}  // namespace

bool has_fields_of(const Json& whole, const Json& part) {
  return kinds::field_tree(part, whole,
                           [](const Json& own, const Json& other) { return !own.is_null() && own != other; })
      .is_null();
}

ClusterView::ClusterView(Read read, plan::ClusterState cluster, std::shared_ptr<const plan::StackObjects> planned,
                         AppName app, AppName release)
    : read_(std::move(read)),
      cluster_(std::move(cluster)),
      planned_(planned ? std::move(planned) : std::make_shared<plan::StackObjects>()),
      app_(std::move(app)),
      release_(std::move(release)),
      discovery_(cluster_.discovery) {
  add_kinds_of(planned_->definitions);
}

void ClusterView::add_kinds_of(const Objects& objects) { kinds::add_defined_kinds(discovery_, objects); }

bool ClusterView::is_own(const Object& object) const {
  return object.label(app_label) == cluster_.app_id || helm_release_of(object) == release_.str();
}

std::pair<Objects, ApiError> ClusterView::find(const plan::Query& query) {
  while (!cluster_.list(query).is_known && read_(cluster_)) {
  }
  const plan::Listed listed = cluster_.list(query);
  std::map<ObjectId, Json> found;
  for (const Object& each : listed.objects) {
    Json& body = found[each.id()] = each.body();
    if (!is_own(each)) continue;
    // Charts know their own objects by these.
    body["metadata"]["labels"]["app.kubernetes.io/managed-by"] = "Helm";
    body["metadata"]["annotations"]["meta.helm.sh/release-name"] = release_.name;
    body["metadata"]["annotations"]["meta.helm.sh/release-namespace"] = release_.ns;
  }
  for (const plan::StackObjects::Entry* each : planned_->matching(query, app_)) {
    Json& body = found[each->manifest.id()];
    if (!has_fields_of(body, each->manifest.body())) body.merge_patch(each->manifest.body());
  }
  Objects objects;
  for (Json& body : found | std::views::values) objects.emplace_back(std::move(body));
  return {std::move(objects), listed.error};
}

// Without what changes although nobody has changed the object.
LookupResult ClusterView::result_of(const Objects& found) const {
  std::string all;
  for (const Object& each : found) {
    Json body = each.body();
    for (const char* key : {"managedFields", "resourceVersion"}) body["metadata"].erase(key);
    all += to_json(body);
  }
  return {sha256_hex(all), std::ranges::all_of(found, [this](const Object& each) { return is_own(each); })};
}

Response ClusterView::respond_to_lookup(const ApiResource& resource, const std::string& ns, const std::string& name) {
  plan::Query query{{resource.group, resource.kind}, resource.namespaced ? ns : "", name, true};
  // As on a server, an object of a namespace is not found without that.
  if (resource.namespaced && ns.empty() && !name.empty()) return failure(404, "NotFound", "not found");
  const ApiResource* preferred = cluster_.discovery.preferred(query.kind);
  if (preferred != nullptr && preferred->version != resource.version &&
      cluster_.discovery.find(query.kind, resource.version) != nullptr)
    query.version = resource.version;
  const auto [found, error] = find(query);
  if (error) {
    refusals_.push_back({error.message});
    return failure(403, "Forbidden", error.message);
  }
  lookups_[query] = result_of(found);
  Json items = Json::array();
  for (const Object& each : found) {
    items.push_back(each.body());
    if (each.is(kinds::secret)) secrets_.push_back(each);
  }
  if (name.empty())
    return {200, {{"apiVersion", resource.api_version()}, {"kind", resource.kind + "List"}, {"items", items}}};
  return found.empty() ? failure(404, "NotFound", "not found") : Response{200, items.front()};
}

Response ClusterView::respond(const std::string& path) {
  static const RE2 form("/(?:api/(v1)|apis/([^/]+/[^/]+))(?:(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?)?");
  if (path == "/version") {
    const std::vector<std::string> parts = split(discovery_.server_version, '.');
    return {200, {{"gitVersion", discovery_.git_version}, {"major", parts.front()}, {"minor", parts.back()}}};
  }
  if (path == "/api" || path == "/apis") return {200, aggregated_discovery(discovery_, path == "/api")};
  std::string core;
  std::string api;
  std::string ns;
  std::string plural;
  std::string name;
  if (!RE2::FullMatch(path, form, &core, &api, &ns, &plural, &name)) return failure(404, "NotFound", "not found");
  if (discovery_.unavailable().contains(group_of(api))) {
    refusals_.push_back({fmt::format("the API server for {} does not answer", group_of(api))});
    return failure(403, "Forbidden", refusals_.back().message);
  }
  Json resources;
  for (const auto& [each_api, all] : resources_in(discovery_)) {
    for (const ApiResource& each : each_api == core + api ? all : std::vector<ApiResource>()) {
      if (each.plural == plural) return respond_to_lookup(each, ns, name);
      resources.push_back({{"name", each.plural}, {"kind", each.kind}, {"namespaced", each.namespaced}});
    }
  }
  if (resources.is_null() || !plural.empty())
    return failure(404, "NotFound", "the server could not find the requested resource");
  return {200,
          {{"apiVersion", "v1"}, {"kind", "APIResourceList"}, {"groupVersion", core + api}, {"resources", resources}}};
}

Lookups ClusterView::look_up_again(const Lookups& earlier) {
  for (const plan::Query& each : earlier | std::views::keys) cluster_.list(each);
  Lookups now;
  for (const plan::Query& each : earlier | std::views::keys) {
    if (const auto [found, error] = find(each); !error) now[each] = result_of(found);
  }
  return now;
}

std::vector<plan::Listed> ClusterView::read_objects(const std::vector<ObjectId>& ids, bool whole) {
  std::vector<plan::Listed> all;
  do {
    all.clear();
    for (const ObjectId& id : ids)
      all.push_back(id.name.empty() ? plan::Listed() : cluster_.list({id.group_kind(), id.ns, id.name, whole}));
  } while (read_(cluster_));
  return all;
}

}  // namespace davit::chart
