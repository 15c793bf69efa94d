// The cluster as a chart is to see it, and the answers to Helm's requests.
#pragma once

#include "plan/cluster_state.hpp"

namespace davit::chart {

// One round of what a ClusterState has been asked. Returns whether anything was read.
using Read = std::function<bool(plan::ClusterState&)>;

// What a lookup found, as a revision remembers it.
struct LookupResult {
  std::string digest;
  bool is_own = false;  // All that it found is the app's, or its Helm release's.
  bool operator==(const LookupResult&) const = default;
};
using Lookups = std::map<plan::Query, LookupResult>;

struct Response {
  int status = 200;
  Json body;
};

// Each object is read once, so every render sees the same.
class ClusterView {
 public:
  // `planned` is what the other apps of a stack are going to write, and may be null.
  ClusterView(Read read, plan::ClusterState cluster, std::shared_ptr<const plan::StackObjects> planned, AppName app,
              AppName release);

  // The kinds that these objects define are served from now on.
  void add_kinds_of(const Objects& objects);
  [[nodiscard]] const Discovery& discovery() const { return discovery_; }

  // To a GET, with the path that it has on an API server.
  Response respond(const std::string& path);
  // What the same lookups find now. They are read together.
  Lookups look_up_again(const Lookups& earlier);
  // An answer for each. An id without a name is passed over.
  std::vector<plan::Listed> read_objects(const std::vector<ObjectId>& ids, bool whole);

  [[nodiscard]] const Lookups& lookups() const { return lookups_; }
  [[nodiscard]] const Objects& found_secrets() const { return secrets_; }
  [[nodiscard]] const Diagnostics& refusals() const { return refusals_; }

 private:
  std::pair<Objects, ApiError> find(const plan::Query& query);
  [[nodiscard]] bool is_own(const Object& object) const;
  [[nodiscard]] LookupResult result_of(const Objects& found) const;
  Response respond_to_lookup(const ApiResource& resource, const std::string& ns, const std::string& name);

  Read read_;
  plan::ClusterState cluster_;
  std::shared_ptr<const plan::StackObjects> planned_;
  AppName app_;
  AppName release_;
  Discovery discovery_;
  Lookups lookups_;
  Objects secrets_;
  Diagnostics refusals_;
};

// Whether `whole` has every field that `part` has, with the same value.
bool has_fields_of(const Json& whole, const Json& part);

}  // namespace davit::chart
