#include "kube/requests.hpp"

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "manifest/yaml_writer.hpp"

namespace davit::kube {
namespace {

constexpr std::size_t page_size = 500;
constexpr auto watch_length = std::chrono::minutes(2);

// An aggregated server may not know the metadata form, hence the second choice.
std::string accept(Detail detail, std::string_view form = "PartialObjectMetadata") {
  if (detail == Detail::whole) return "application/json";
  return fmt::format("application/json;as={};g=meta.k8s.io;v=v1,application/json", form);
}

std::string path_of(const ApiResource& resource, const std::string& ns) {
  std::string path = resource.group.empty() ? "/api/" : "/apis/" + percent_encode(resource.group) + "/";
  path += percent_encode(resource.version);
  if (resource.namespaced && !ns.empty()) path += "/namespaces/" + percent_encode(ns);
  return path + "/" + percent_encode(resource.plural);
}

std::string query_of(const Collection& collection, const std::string& first) {
  std::string path = path_of(collection.resource, collection.ns) + "?" + first;
  if (!collection.label_selector.empty()) path += "&labelSelector=" + percent_encode(collection.label_selector);
  if (!collection.field_selector.empty()) path += "&fieldSelector=" + percent_encode(collection.field_selector);
  if (collection.only_name.empty()) return path;
  std::string name = collection.only_name;
  for (const std::string special : {"\\", ",", "="}) {
    name = replace_all(std::move(name), special, fmt::format("\\{}", special));
  }
  return path + "&fieldSelector=" + percent_encode("metadata.name=" + name);
}

Request patch(const ApiResource& resource, const ObjectId& id, std::string_view type, std::string body,
              std::string_view manager = field_manager, std::string_view subresource = {}) {
  return {.method = "PATCH",
          .path = fmt::format("{}{}{}?fieldManager={}", kube::path_of(resource, id), subresource.empty() ? "" : "/",
                              subresource, manager),
          .accept = accept(Detail::metadata),
          .content_type = fmt::format("application/{}", type),
          .body = std::move(body)};
}

// `path` and `refused` are in the server's spelling, without the indexes.
void erase_refused_nulls(Json& node, const std::string& path, const std::set<std::string>& refused) {
  for (auto each = node.begin(); node.is_structured() && each != node.end();) {
    const std::string below = node.is_array() ? path : path + "." + each.key();
    erase_refused_nulls(each.value(), below, refused);
    each = node.is_object() && each.value().is_null() && refused.contains(below) ? node.erase(each) : std::next(each);
  }
}

// Templates leave nulls behind. A create drops those that a custom resource's schema does not allow, but an apply is
// refused for them. The refusal says which they are, also to a caller who may not read the CRD.
std::optional<std::string> without_refused_nulls(const std::string& sent, const ApiError& error) {
  std::set<std::string> refused;
  for (const FieldError& each : error.fields) {
    std::string path = ".";
    for (const std::string& part : split(each.field, '[')) path += part.substr(part.find(']') + 1);
    refused.insert(path);
  }
  Json body = refused.empty() ? Json() : parse_json(sent).value_or(Json());
  const Json before = body;
  erase_refused_nulls(body, "", refused);
  return body == before ? std::nullopt : std::optional(manifest::to_yaml_safe_json(body));
}

Request deletion(const ApiResource& resource, const ObjectId& id, std::string_view policy, const Json& preconditions) {
  Json options = {{"apiVersion", "v1"}, {"kind", "DeleteOptions"}, {"propagationPolicy", policy}};
  if (!preconditions.is_null()) options["preconditions"] = preconditions;
  Request request = post(kube::path_of(resource, id), options);
  request.method = "DELETE";
  return request;
}

Json as_read(const Object& live) { return {{"uid", live.uid()}, {"resourceVersion", live.resource_version()}}; }

struct Paging {
  Collection collection;
  std::function<void(Listing)> done;
  std::size_t limit = 0;
  Listing listing;
  int restarts = 0;
};

void fetch_page(Client& client, const std::shared_ptr<Paging>& paging, const std::string& token) {
  client.send(list_page(paging->collection, token, paging->limit), [&client, paging](Reply reply) {
    auto& [collection, done, limit, listing, restarts] = *paging;
    if (reply.error) {
      listing = {};
      reply.error.is(Reason::expired) && restarts++ < 3 ? fetch_page(client, paging, "") : done({.error = reply.error});
      return;
    }
    for (Json& item : reply.body["items"])
      listing.objects.push_back(object_from(std::move(item), collection.resource, collection.detail));
    listing.version = text_at(reply.body, "metadata.resourceVersion");
    const std::string& next = text_at(reply.body, "metadata.continue");
    listing.truncated = !next.empty();
    if (const std::int64_t count = int_at(reply.body, "metadata.remainingItemCount", -1); limit > 0 && count >= 0)
      listing.remaining = count;
    listing.truncated&& limit == 0 ? fetch_page(client, paging, next) : done(std::move(listing));
  });
}

}  // namespace

std::string path_of(const ApiResource& resource, const ObjectId& id) {
  if (!is_path_segment(id.name)) throw Error(fmt::format("\"{}\" cannot be the name of a {}", id.name, id.kind));
  return path_of(resource, id.ns) + "/" + percent_encode(id.name);
}

Request get(const ApiResource& resource, const ObjectId& id, Detail detail) {
  return {.path = path_of(resource, id), .accept = accept(detail)};
}

Request get_schemas(const ApiResource& resource) {
  const std::string path = path_of(resource, "");
  return {.path = "/openapi/v3" + path.substr(0, path.rfind('/')), .attempts = 2};
}

Request post(std::string path, const Json& body) {
  return {.method = "POST", .path = std::move(path), .content_type = "application/json", .body = to_json(body)};
}

Request create(const ApiResource& resource, const std::string& ns, const Json& body) {
  Request request = post(fmt::format("{}?fieldManager={}", path_of(resource, ns), field_manager), body);
  request.accept = accept(Detail::metadata);
  return request;
}

Request apply(const ApiResource& resource, Json body, const std::string& uid, Detail detail, std::string_view manager) {
  const ObjectId id{resource.group, resource.kind, text_at(body, "metadata.namespace"), text_at(body, "metadata.name")};
  // A resource version is ignored when there is no object, and no object has the version 1.
  body["metadata"][uid.empty() ? "resourceVersion" : "uid"] = uid.empty() ? "1" : uid;
  Request request = patch(resource, id, "apply-patch+yaml", manifest::to_yaml_safe_json(body), manager);
  request.path += "&force=true";
  if (contains(request.body, ":null")) request.revise = without_refused_nulls;
  request.accept = accept(detail);
  return request;
}

Request merge_patch(const ApiResource& resource, const ObjectId& id, const Json& change, std::string_view subresource) {
  return patch(resource, id, "merge-patch+json", to_json(change), field_manager, subresource);
}

Request json_patch(const ApiResource& resource, const ObjectId& id, const Json& operations, Detail detail) {
  Request request = patch(resource, id, "json-patch+json", to_json(operations));
  request.accept = accept(detail);
  return request;
}

Request as_dry_run(Request request) {
  request.path += contains(request.path, "?") ? "&dryRun=All" : "?dryRun=All";
  if (request.method != "DELETE") return request;
  // The server reads the options of a delete from its body alone, and would carry it out.
  Json options = parse_json(request.body).value_or(Json::object());
  options["dryRun"] = Json::array({"All"});
  request.body = to_json(options);
  return request;
}

Request remove(const ApiResource& resource, const ObjectId& id, const std::string& uid, bool foreground) {
  return deletion(resource, id, foreground ? "Foreground" : "Background", uid.empty() ? Json() : Json{{"uid", uid}});
}

Request remove_unchanged(const ApiResource& resource, const Object& live) {
  return deletion(resource, live.id(), "Background", as_read(live));
}

Request remove_alone(const ApiResource& resource, const Object& live) {
  return deletion(resource, live.id(), "Orphan", as_read(live));
}

Request list_page(const Collection& collection, const std::string& token, std::size_t limit) {
  Request request{.path = query_of(collection, fmt::format("limit={}", limit == 0 ? page_size : limit)),
                  .accept = accept(collection.detail, "PartialObjectMetadataList"),
                  .attempts = collection.attempts};
  if (!token.empty()) request.path += "&continue=" + percent_encode(token);
  return request;
}

Request watch(const Collection& collection, const std::string& since) {
  const std::string query = fmt::format("watch=1&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}",
                                        std::chrono::seconds(watch_length).count(), percent_encode(since));
  return {.path = query_of(collection, query),
          .accept = accept(collection.detail),
          .timeout = watch_length + std::chrono::seconds(10)};
}

Request log_of(const ObjectId& pod, const LogQuery& query) {
  std::string path = fmt::format("{}/log?timestamps=true&container={}&follow={}&previous={}",
                                 path_of({"", "v1", pod.kind, "pods"}, pod), percent_encode(query.container),
                                 query.follow, query.previous);
  if (query.lines >= 0) path += fmt::format("&tailLines={}", query.lines);
  if (!query.since.empty()) path += "&sinceTime=" + percent_encode(query.since);
  return {.path = path,
          .accept = "application/json, */*",
          .timeout = query.follow ? std::optional(Duration{}) : std::nullopt};
}

Object object_from(Json body, const ApiResource& resource, Detail detail) {
  if (!body.is_object()) body = Json::object();
  body["apiVersion"] = resource.api_version();
  body["kind"] = resource.kind;
  return detail == Detail::whole ? Object(std::move(body)) : Object::partial(std::move(body));
}

void list(Client& client, Collection collection, std::function<void(Listing)> done, std::size_t limit) {
  fetch_page(client, std::make_shared<Paging>(Paging{std::move(collection), std::move(done), limit}), "");
}

Listing list_now(Client& client, Collection collection) {
  Listing result;
  Batch batch(client);
  list(client, std::move(collection), batch.expect([&](Listing listing) { result = std::move(listing); }));
  batch.wait();
  return result;
}

}  // namespace davit::kube
