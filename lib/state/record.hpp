// An app's record, and its form as ConfigMaps. docs/state.md describes that form; every released version of it must
// stay readable.
#pragma once

#include "plan/cluster_state.hpp"
#include "plan/history.hpp"
#include "plan/settings.hpp"

namespace davit::state {

using plan::Revision;

constexpr int record_format = 3;

struct LockState {
  std::string token;  // Random for each run; empty when the lock is free.
  std::string holder;
  std::string since;
  std::string renewals;

  bool operator==(const LockState&) const = default;
};

struct Record {
  AppName app;
  std::string id;
  plan::Inventory inventory;
  plan::Settings settings;
  std::vector<Revision> revisions;  // The recent ones, oldest first.
  LockState lock;
  std::string renamed_to;  // "namespace/name", while a rename is under way.

  // Of the stored record; unset in one that is yet to be written.
  std::string uid;
  std::string resource_version;
  std::string created;
  std::size_t object_count = 0;
  std::vector<std::string> pages;  // The ConfigMaps that hold the rest of the inventory.

  std::map<std::string, std::vector<Revision>> stack_revisions;  // Only in the record of a stack; by target.
};

// In its last run.
inline bool has_succeeded(const Record& record) {
  return !record.revisions.empty() && record.revisions.back().outcome == plan::outcome_succeeded;
}

// The manifests that a stack keeps of deleted apps, each as a revision of the stack's own record.
std::vector<Revision> copies_in(const Record& record);

struct StoredRecord {
  Object head;
  Objects pages;  // Named after their content, so that writing one never harms a record that is in use.
};

// A ConfigMap holds 1 MiB.
constexpr std::size_t inventory_page_bytes = std::size_t{700} * 1024;

StoredRecord encode(const Record& record, std::size_t page_bytes = inventory_page_bytes);

// All but the inventory. Throws if the ConfigMap is not a record, is damaged, or is of a newer format.
Record decode_head(const Object& head);
plan::Inventory decode_inventory(const StoredRecord& stored);

LockState lock_in(const Object& head);

}  // namespace davit::state
