// What an app remembers of each of its objects. docs/safety.md says what follows from it.
#pragma once

#include "object/object.hpp"

namespace davit::plan {

struct InventoryEntry {
  std::string finished;  // For a hook, or a Job that deletes itself: the digest of the manifest that ran.
  bool adopted = false;
  std::string uid;
  std::string digest;   // Of the manifest that was last applied; never that of a secret one.
  std::string version;  // A state of the object that is known to be what that manifest asks for; may be empty.
  bool moved = false;   // The object was taken from another app or tool, so a rollback does not delete it.
  bool copied = false;  // A Secret may hold a copy of the workload, to make it anew from.
  std::string left_by;  // For a ReplicaSet that is in no manifest: the name of the Deployment that was replaced.

  // With what the object tells, which is not where it came from.
  void renew(InventoryEntry seen) {
    seen.moved = moved;
    *this = std::move(seen);
  }
  bool operator==(const InventoryEntry&) const = default;
};

// Every object that the app has, or may have, made.
using Inventory = std::map<ObjectId, InventoryEntry>;

struct PlannedObject;

// For an object that has just been written, or compared in full and found unchanged. It leaves `finished` empty.
InventoryEntry entry_for(const PlannedObject& planned, const Object& current);

// Whether neither the object nor its manifest has changed since the entry was made, which spares the dry run.
bool is_as_recorded(const PlannedObject& planned, const Object& live, const InventoryEntry& entry);

// Whether they differ in nothing that could not be read from the objects again.
bool same_members(const Inventory& a, const Inventory& b);

}  // namespace davit::plan
