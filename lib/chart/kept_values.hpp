// Puts into a fresh render the generated values that keep what they were.
#pragma once

#include "chart/generated_fields.hpp"
#include "chart/generated_values.hpp"

namespace davit::chart {

// What there was of one document before this run.
struct EarlierVersions {
  std::optional<Object> live;
  std::optional<Object> stored;  // By the last revision, or by Helm.
  bool is_unreadable = false;
  std::set<std::string> regenerated;  // The names of the fields that are to be new.
};

// A field that was generated, as a revision remembers it.
struct GeneratedField {
  std::string object;  // "Kind/name".
  std::string field;
  std::string value;  // Empty for a restart mark, and in a hook: their live values do not count.
  // For a checksum that no longer varies, since the chart finds its own Secret: what the chart gave in its place.
  std::string rendered;

  bool operator==(const GeneratedField&) const = default;
};

struct Keeping {
  Evidence evidence;
  std::vector<EarlierVersions> earlier;                  // For each document.
  std::optional<std::vector<GeneratedField>> generated;  // Last time. None if that is not known.
  std::set<std::string> given;                           // The texts among the values and the chart's defaults.
  std::set<std::string> given_before;                    // The texts among last time's values.
  bool may_checksums_be_stale = false;                   // No input of theirs has changed, or none that is known.
};

struct Renewal {
  std::size_t document = 0;
  std::string field;
  std::string why;
};

struct Kept {
  Objects documents;
  std::vector<GeneratedField> generated;
  std::vector<Renewal> renewals;
  std::set<std::string> secrets;  // The generated passwords and keys, both fresh and kept.
  std::optional<Timestamp> renew_at;
  bool is_in_doubt = false;  // A live value is unlike the samples, which may be too few to tell.
};

// For each document, the one that `stored` has for it, even if its name is random or generated.
std::vector<EarlierVersions> stored_versions(const Objects& documents, const std::vector<Field>& fields,
                                             const Objects& stored);

Kept keep_values(Objects documents, const std::vector<Field>& fields, const Keeping& keeping);

// "Secret/login".
inline std::string kind_and_name(const Object& object) { return object.id().str(object.id().ns); }

}  // namespace davit::chart
