// Decides which app of a stack has which object: the Namespaces, what two apps define, and what moves.
#pragma once

#include "stack/apps.hpp"

namespace davit::stack {

// One app's part of the stack's objects.
struct Share {
  Objects objects;
  std::set<ObjectId> owned_by_others;     // Which the app defines or lists all the same.
  std::set<ObjectId> moving_in;           // From other apps.
  std::map<ObjectId, std::size_t> moves;  // What the app gives to which other.
  bool is_renamed = false;                // The app is deleted, but lives on in others. So its delete hooks do not run.
};

struct Ownership {
  std::vector<Share> shares;  // In the positions of the apps.
  plan::Findings findings;
};

// The Namespaces of a record and of its apps, whose state ownership_of() needs.
std::set<std::string> namespaces_of(const Apps& apps, const StackRecord& record);

Ownership ownership_of(const Apps& apps, const StackRecords& records);

// For a run that writes no manifests.
Ownership as_defined(const Apps& apps);

}  // namespace davit::stack
