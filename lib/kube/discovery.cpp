#include "kube/discovery.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "kube/requests.hpp"

namespace davit::kube {
namespace {

constexpr const char* discovery_formats =
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,"
    "application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

bool has_verbs(const Json& resource, const char* one, const char* other) {
  const std::vector<std::string> verbs = texts_at(resource, "verbs");
  return is_among(one, verbs) && is_among(other, verbs);
}

// `listed` is the resource's entry in either form of discovery.
void add_resource(Discovery& discovery, ApiResource resource, const Json& listed) {
  resource.stored = has_verbs(listed, "list", "delete");
  for (std::string& name : texts_at(listed, "shortNames"))
    discovery.add_short_name(std::move(name), {resource.group, resource.kind});
  discovery.add(std::move(resource));
}

bool has_item(const Json& root, std::string_view pattern, const std::string& text) {
  return std::ranges::any_of(find_all(root, pattern), [&](const Json* each) { return text_of(*each) == text; });
}

// Two resources can share a kind, and the first one added counts. OpenShift's processedtemplates can only be created.
std::vector<const Json*> applicable_first(const Json& list) {
  std::vector<const Json*> resources = find_all(list, "resources[]");
  std::ranges::stable_partition(resources, [](const Json* resource) { return has_verbs(*resource, "get", "patch"); });
  return resources;
}

// One after the other, which keeps them in order of preference.
void read_versions(Batch& batch, Discovery& discovery, const std::string& group, std::vector<std::string> versions) {
  if (versions.empty()) return;
  const std::string version = versions.front();
  versions.erase(versions.begin());
  // A dead aggregated server answers 503 for as long as it is asked.
  const Request request{
      .path = (group.empty() ? "/api/" : "/apis/" + percent_encode(group) + "/") + percent_encode(version),
      .attempts = 3};
  batch.send(request, [&batch, &discovery, group, version, versions](const Reply& reply) {
    if (is_fatal(reply.error)) throw error_from(reply.error, "discover the cluster's APIs");
    if (reply.error && !reply.error.absent()) discovery.add_unavailable(group);
    for (const Json* each : applicable_first(reply.body)) {
      const std::string& plural = text_at(*each, "name");
      if (contains(plural, "/")) continue;
      ApiResource resource{group, version, text_at(*each, "kind"), plural, true_at(*each, "namespaced")};
      resource.has_status = has_item(reply.body, "resources[].name", plural + "/status");
      add_resource(discovery, std::move(resource), *each);
    }
    read_versions(batch, discovery, group, versions);
  });
}

void read_root(Batch& batch, Discovery& discovery, const Reply& reply) {
  if (reply.error) throw error_from(reply.error, "discover the cluster's APIs");
  read_aggregated(reply.body, discovery);
  read_versions(batch, discovery, "", texts_at(reply.body, "versions"));
  for (const Json& group : list_at(reply.body, "groups")) {
    std::vector<std::string> versions{text_at(group, "preferredVersion.version")};
    for (const Json& version : list_at(group, "versions")) add_once(versions, text_at(version, "version"));
    read_versions(batch, discovery, text_at(group, "name"), std::move(versions));
  }
}

}  // namespace

// Versions come in order of preference.
void read_aggregated(const Json& list, Discovery& discovery) {
  for (const Json& group : list_at(list, "items")) {
    const std::string& name = text_at(group, "metadata.name");
    for (const Json& version : list_at(group, "versions")) {
      if (text_at(version, "freshness") == "Stale") {
        discovery.add_unavailable(name);
        continue;
      }
      for (const Json* each : applicable_first(version)) {
        ApiResource resource{name, text_at(version, "version"), text_at(*each, "responseKind.kind"),
                             text_at(*each, "resource"), text_at(*each, "scope") == "Namespaced"};
        resource.has_status = has_item(*each, "subresources[].subresource", "status");
        if (!resource.kind.empty()) add_resource(discovery, std::move(resource), *each);
      }
    }
  }
}

void discover(Batch& batch, Discovery& discovery) {
  for (const char* root : {"/api", "/apis"}) {
    batch.send({.path = root, .accept = discovery_formats},
               [&batch, &discovery](const Reply& reply) { read_root(batch, discovery, reply); });
  }
  batch.send({.path = "/version"}, [&discovery](const Reply& reply) {
    discovery.git_version = text_at(reply.body, "gitVersion");
    // Providers write the minor version as "34+".
    const std::string& minor = text_at(reply.body, "minor");
    if (!minor.empty())
      discovery.server_version = text_at(reply.body, "major") + "." + minor.substr(0, minor.find('+'));
  });
}

void identify_caller(Batch& batch, std::optional<rbac::Principal>& caller) {
  const Json review = {{"apiVersion", "authentication.k8s.io/v1"}, {"kind", "SelfSubjectReview"}};
  batch.send(post("/apis/authentication.k8s.io/v1/selfsubjectreviews", review), [&batch, &caller](const Reply& reply) {
    if (reply.error.is(Reason::transient)) throw error_from(reply.error, "find out who you are");
    caller = rbac::Principal{text_at(reply.body, "status.userInfo.username"),
                             texts_at(reply.body, "status.userInfo.groups")};
    if (reply.error) caller = batch.client().cluster().identity_in_credentials();
  });
}

}  // namespace davit::kube
