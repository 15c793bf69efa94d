// The requests that davit makes of objects and collections.
#pragma once

#include "kube/client.hpp"
#include "object/discovery.hpp"
#include "object/field_managers.hpp"

namespace davit::kube {

// How much of an object the reply should hold.
enum class Detail : std::uint8_t { metadata, whole };

struct Collection {
  ApiResource resource;
  std::string ns;  // Empty for every namespace.
  Detail detail = Detail::metadata;
  std::string label_selector;
  std::string only_name;
  std::string field_selector;  // Not together with `only_name`.
  int attempts = Request{}.attempts;
};

std::string path_of(const ApiResource& resource, const ObjectId& id);

Request get(const ApiResource& resource, const ObjectId& id, Detail detail);
Request post(std::string path, const Json& body);
// The OpenAPI document of the resource's group and version.
Request get_schemas(const ApiResource& resource);

Request create(const ApiResource& resource, const std::string& ns, const Json& body);

// With `uid` the object must be that one; without, it must not exist yet.
Request apply(const ApiResource& resource, Json body, const std::string& uid, Detail detail,
              std::string_view manager = field_manager);

Request merge_patch(const ApiResource& resource, const ObjectId& id, const Json& change,
                    std::string_view subresource = {});
Request json_patch(const ApiResource& resource, const ObjectId& id, const Json& operations,
                   Detail detail = Detail::metadata);

Request as_dry_run(Request request);

// Dependents are deleted too: after the object or, with `foreground`, before it goes.
Request remove(const ApiResource& resource, const ObjectId& id, const std::string& uid, bool foreground = false);

// These two fail with a conflict if the object has changed since it was read. The second leaves what the object owns.
Request remove_unchanged(const ApiResource& resource, const Object& live);
Request remove_alone(const ApiResource& resource, const Object& live);

// `token` is the last page's metadata.continue, or empty for the first page.
Request list_page(const Collection& collection, const std::string& token, std::size_t limit = 0);

Request watch(const Collection& collection, const std::string& since);

struct LogQuery {
  std::string container;
  std::int64_t lines = -1;  // From the end; negative for all.
  std::string since;        // A timestamp.
  bool follow = false;
  bool previous = false;  // Of the run before the last restart.
};

// Each line opens with its timestamp and a space. It is for Client::open_stream.
Request log_of(const ObjectId& pod, const LogQuery& query);

// The server leaves out, or replaces, the kind of list items and of metadata-only objects.
Object object_from(Json body, const ApiResource& resource, Detail detail);

struct Listing {
  Objects objects;
  std::string version;
  bool truncated = false;
  std::optional<std::size_t> remaining;  // How many objects the truncation left out, if the server says.
  ApiError error;
};

// Page by page. With a `limit`, only the first page, of that size.
void list(Client& client, Collection collection, std::function<void(Listing)> done, std::size_t limit = 0);
// Not for use inside a callback.
Listing list_now(Client& client, Collection collection);

}  // namespace davit::kube
