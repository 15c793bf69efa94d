// Decides which of a chart's values that differ on every render keep what they were. docs/sources.md has the rules.
#pragma once

#include "diff/unstable.hpp"

namespace davit::plan {

// What there was of one document before this run.
struct EarlierVersions {
  std::optional<Object> live;
  std::optional<Object> stored;  // By the last revision.
  bool is_unreadable = false;
  std::set<std::string> regenerated;  // The names of the fields that are to be new.
};

// For each document, the one that a revision has for it, even if its name is random or generated.
std::vector<EarlierVersions> stored_versions(const Objects& documents, const std::vector<diff::UnstableField>& fields,
                                             const Objects& stored);

struct KeptValues {
  Objects documents;
  std::vector<const diff::UnstableField*> kept;  // Those that may hide a change of the chart or its values.
  // Those that are new beside kept ones of their template, from which the chart may have computed them.
  std::vector<const diff::UnstableField*> added;
};

// `earlier` has an entry for each document. `is_new_input` if the chart or its values have changed.
KeptValues keep_values(Objects documents, const std::vector<diff::UnstableField>& fields,
                       std::vector<EarlierVersions> earlier, bool is_new_input);

}  // namespace davit::plan
