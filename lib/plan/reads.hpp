// What pure code can ask to have read from the cluster. observe/reads answers all the questions of a round together.
#pragma once

#include "base/json.hpp"
#include "object/discovery.hpp"

namespace davit::plan {

struct Candidate;
struct Plan;

// One of many objects, which are sought with as few requests as will do.
struct Lookup {
  ObjectId id;
  ApiResource resource;
  bool whole = false;  // Otherwise the metadata is enough.
  bool alone = false;  // No list may stand in for the request, since a list would bring in other people's Secrets.
};

struct ListRequest {
  ApiResource resource;
  std::set<std::string> namespaces;
  bool everywhere = true;  // Then `namespaces` are only for a caller who may not list the whole cluster.
};

// Exactly one get or list.
struct Query {
  GroupKind kind;
  std::string ns;    // Empty for all.
  std::string name;  // Empty for a list.
  bool whole = false;
  std::string labels;
  std::string fields;
  std::string version;    // Empty for the preferred one.
  std::size_t limit = 0;  // If set, only that many of a list.

  auto operator<=>(const Query&) const = default;
};

// The dry run of a write that is not the apply of a manifest.
struct Trial {
  enum class Verb : std::uint8_t {
    create,  // The server admits it before it finds that the name is taken.
    apply,   // Of a new object.
    patch,
    remove,
  };

  Verb verb = Verb::create;
  ApiResource resource;
  ObjectId id;
  Json body;
};

struct Reads {
  std::vector<Lookup> lookups;
  std::set<Query> queries;
  std::vector<ListRequest> lists;
  std::vector<ListRequest> samples;  // A few objects of each kind, to see whether any has a status.
  std::set<ObjectId> contents;
  std::set<std::string> records;        // Of other apps, as "namespace/name".
  std::map<std::string, Trial> trials;  // By their digest.
  std::vector<const Candidate*> dry_runs;
  std::vector<const Candidate*> later_dry_runs;  // What these send depends on this round, so they are for the next.
  std::set<std::string> new_namespaces;          // Dry runs for these are made in another namespace.
  const Plan* missing_rights = nullptr;
  bool caller = false;
  bool administrator = false;

  [[nodiscard]] bool empty() const {
    return lookups.empty() && queries.empty() && lists.empty() && samples.empty() && contents.empty() &&
           records.empty() && trials.empty() && dry_runs.empty() && later_dry_runs.empty() &&
           missing_rights == nullptr && !caller && !administrator;
  }
};

}  // namespace davit::plan
