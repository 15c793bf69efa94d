#include "state/record_store.hpp"

#include <fmt/core.h>

#include "kinds/builtin.hpp"
#include "kube/requests.hpp"
#include "plan/foreign_objects.hpp"

namespace davit::state {
namespace {

using kube::Detail;

ApiResource config_maps() { return kinds::resource_of(kinds::config_map); }
Object whole(kube::Reply reply) { return kube::object_from(std::move(reply.body), config_maps(), Detail::whole); }

kube::Request replacement(const Object& head, const Precondition& precondition) {
  if (precondition.is_absence()) {
    return kube::apply(config_maps(), head.body(), "", Detail::metadata);
  }
  Json operations = Json::array();
  if (precondition.lock_token.empty()) {
    operations.push_back(
        {{"op", "replace"}, {"path", "/metadata/resourceVersion"}, {"value", precondition.resource_version}});
  } else {
    operations.push_back({{"op", "test"}, {"path", "/data/lock"}, {"value", precondition.lock_token}});
  }
  for (const std::string part : {"data", "binaryData"}) {
    operations.push_back({{"op", "add"}, {"path", "/" + part}, {"value", at(head.body(), part)}});
  }
  for_each_member(head.labels(), "", [&](const std::string& key, const Json& value) {
    operations.push_back(
        {{"op", "add"}, {"path", (Json::json_pointer("/metadata/labels") / key).to_string()}, {"value", value}});
  });
  return kube::json_patch(config_maps(), head.id(), operations);
}

// Also those that a run left behind when it was killed before it could switch the record over to them.
void delete_pages_except(kube::Client& client, const Record& record, const std::vector<std::string>& kept) {
  std::set<ObjectId> pages =
      ids_of(kube::list_now(client, {.resource = config_maps(),
                                     .ns = record.app.ns,
                                     .label_selector = fmt::format("{}={}", plan::inventory_label, record.id)})
                 .objects);
  for (const std::string& name : record.pages) pages.insert(make_id(kinds::config_map, record.app.ns, name));
  kube::Batch batch(client);
  for (const ObjectId& page : pages) {
    if (!is_among(page.name, kept)) batch.send(kube::remove(config_maps(), page, ""), [](const kube::Reply&) {});
  }
  batch.wait();
}

}  // namespace

kube::Request head_request(const AppName& app) { return kube::get(config_maps(), plan::record_id(app), Detail::whole); }

std::optional<Record> record_from(kube::Client& client, const AppName& app, kube::Reply head) {
  // A page can be replaced between reading the head and reading it.
  for (int attempt = 1;; ++attempt) {
    if (head.error.absent()) return std::nullopt;
    if (head.error) throw kube::error_from(head.error, "read the app's record");
    StoredRecord stored{.head = whole(std::move(head))};
    Record record = decode_head(stored.head);
    for (const std::string& name : record.pages) {
      kube::Reply page = client.call(kube::get(config_maps(), make_id(kinds::config_map, app.ns, name), Detail::whole));
      if (page.error && !page.error.absent()) throw kube::error_from(page.error, "read the app's inventory");
      if (!page.error) stored.pages.push_back(whole(std::move(page)));
    }
    if (stored.pages.size() == record.pages.size() || attempt == 3) {
      record.inventory = decode_inventory(stored);
      return record;
    }
    head = client.call(head_request(app));
  }
}

std::vector<Record> list_records(kube::Client& client, const std::string& ns, Diagnostics& warnings) {
  const kube::Listing listing =
      kube::list_now(client, {config_maps(), ns, Detail::whole, std::string(plan::record_label)});
  if (listing.error) throw kube::error_from(listing.error, "list the apps");
  std::vector<Record> records;
  for (const Object& head : listing.objects) {
    try {
      if (auto record = record_from(client, decode_head(head).app, {.body = head.body()})) {
        records.push_back(std::move(*record));
      }
    } catch (const Error& error) {
      warnings.push_back(error.problems().front());
    }
  }
  return records;
}

ApiError write_record(kube::Client& client, Record& record, const Precondition& precondition, std::size_t page_bytes) {
  const StoredRecord stored = encode(record, page_bytes);
  std::vector<std::string> pages;
  for (const Object& page : stored.pages) {
    pages.push_back(page.id().name);
    const ApiError error = client.call(kube::apply(config_maps(), page.body(), "", Detail::metadata)).error;
    if (error && !error.is(Reason::conflict)) return error;
  }

  kube::Reply reply = client.call(replacement(stored.head, precondition));
  if (reply.error.is(Reason::invalid) || reply.error.is(Reason::conflict) || reply.error.is(Reason::not_found)) {
    // A failed test says only that the patch was rejected. And the record may differ because of this very write,
    // if the reply to an earlier attempt was lost.
    kube::Reply now = client.call(head_request(record.app));
    if (now.error && !now.error.absent()) return now.error;
    if (at(now.body, "data") == at(stored.head.body(), "data")) {
      reply = std::move(now);
    } else if ((now.error && !precondition.is_absence()) ||
               (!precondition.lock_token.empty() && text_at(now.body, "data.lock") != precondition.lock_token)) {
      reply.error = {Reason::conflict, "another run has changed it"};
    }
  }
  if (reply.error) return reply.error;

  // Once the lock is given up, another run may be writing pages that the record does not name yet.
  if (pages != record.pages && !record.lock.token.empty()) delete_pages_except(client, record, pages);
  record.pages = pages;
  record.uid = text_at(reply.body, "metadata.uid");
  record.resource_version = text_at(reply.body, "metadata.resourceVersion");
  return {};
}

void delete_manifests(kube::Batch& batch, const AppName& app, const Revision& revision) {
  for (const ObjectId& part : parts_of(app, revision)) {
    batch.send(kube::remove(kinds::resource_of(kinds::secret), part, ""), [](const kube::Reply&) {});
  }
}

void delete_record(kube::Client& client, const Record& record) {
  kube::Batch batch(client);
  for (const Revision& revision : record.revisions) delete_manifests(batch, record.app, revision);
  for (const Revision& copy : copies_in(record)) delete_manifests(batch, record.app, copy);
  batch.wait();
  const ApiError error = client.call(kube::remove(config_maps(), plan::record_id(record.app), record.uid)).error;
  if (error && !error.absent() && !error.is(Reason::conflict)) throw kube::error_from(error, "delete the app's record");
  if (!record.pages.empty()) delete_pages_except(client, record, {});
}

}  // namespace davit::state
