// What was deployed last: by davit, or by Helm before a takeover.
#pragma once

#include "chart/rendering.hpp"
#include "state/stored_input.hpp"

namespace davit::chart {

struct EarlierRelease {
  std::string name;
  bool exists = false;
  bool has_succeeded = false;  // In its last deploy.
  std::int64_t revision = 1;   // As the chart saw it then.
  std::int64_t next_revision = 1;
  // These are known only where a revision, or Helm's record, can be read.
  std::optional<Objects> documents;
  std::optional<state::RenderedChart> chart;  // Helm's has no digests.
  std::optional<Rendering> rendering;
};

// `stored` is the input of the app's last deploy, of which `other_documents` are not the chart's.
EarlierRelease release_of_app(const plan::RecordState& record, const std::optional<state::Input>& stored,
                              const Objects& other_documents);

// Asks for the records of a Helm release, which are Secrets or else ConfigMaps.
plan::Answer helm_records(const plan::ClusterState& cluster, const AppName& release);
const Object& latest_of(const Objects& records);
// Null if the record cannot be read.
Json release_in(const Object& record);
// Nothing if they cannot be read.
std::optional<Objects> objects_of_release(const Json& release, bool with_hooks);

// `records` may be empty.
EarlierRelease release_of_helm(const Objects& records);

}  // namespace davit::chart
