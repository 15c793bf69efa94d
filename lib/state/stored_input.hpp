// The input of a run, and the form in which revisions and saved plans store it. docs/state.md describes the form; every
// released version of it must stay readable.
#pragma once

#include "object/object.hpp"
#include "plan/options.hpp"

namespace davit::state {

// The chart that some of the documents were rendered from.
struct RenderedChart {
  std::string name;
  std::string version;
  std::string digest;         // Of its files.
  std::string values_digest;  // Of the values files and flags, as they were given.
  Json values;                // What those come to, without the chart's own.
  Json secret_fields;         // Those of `values` that were encrypted; see kinds/secrets.hpp.
  std::string release_name;
  std::int64_t release_revision = 0;
  Json rendering;  // See chart/rendering.hpp.
  Json defaults;   // The chart's own values, which a release of Helm has too. davit 0.3 did not store them.
  std::string app_version;
};

struct Input {
  plan::Options options;
  Objects documents;
  std::optional<RenderedChart> chart;
  Json helm_values;  // Of the Helm releases that the run takes over, by "namespace/name".
};

// As a JSON object that also has the members of `more`.
std::string encode_input(const Input& input, Json more);
// Throws if it is damaged, or of a newer format. `what` names it in messages.
Input decode_input(Json stored, const std::string& what);

}  // namespace davit::state
