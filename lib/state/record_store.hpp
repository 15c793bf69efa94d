// Reads and writes the ConfigMaps of app records.
#pragma once

#include "kube/client.hpp"
#include "state/record.hpp"

namespace davit::state {

kube::Request head_request(const AppName& app);

// Completes the reply to head_request(). Nothing if the app has no record.
std::optional<Record> record_from(kube::Client& client, const AppName& app, kube::Reply head);

// An empty `ns` stands for all. Records that cannot be read go to `warnings`.
std::vector<Record> list_records(kube::Client& client, const std::string& ns, Diagnostics& warnings);

// How a write makes sure that it replaces the record that it means to.
struct Precondition {
  std::string resource_version;  // If set, the record must not have changed.
  std::string lock_token;        // If set, this must hold the lock. With neither, there must be no record.

  [[nodiscard]] bool is_absence() const { return resource_version.empty() && lock_token.empty(); }
};

// Updates what `record` says of its stored form. A failed precondition is a conflict.
ApiError write_record(kube::Client& client, Record& record, const Precondition& precondition,
                      std::size_t page_bytes = inventory_page_bytes);

// The record owns these Secrets, so the cluster deletes with it any that the caller may not.
void delete_manifests(kube::Batch& batch, const AppName& app, const Revision& revision);

// With its history.
void delete_record(kube::Client& client, const Record& record);

}  // namespace davit::state
