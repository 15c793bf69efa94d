// What preparing a plan may ask of a cluster.
#pragma once

#include "observe/app_state.hpp"
#include "plan/draft.hpp"

namespace davit::deploy {

// This one has no cluster, so all that it is asked stays unknown.
class Reader {
 public:
  virtual ~Reader() = default;

  // One round of what `cluster` has been asked. Returns whether anything was read.
  virtual bool read(plan::ClusterState& cluster);
  // Which objects without davit's marks are the app's all the same.
  virtual void find_previous_owners(const observe::AppState&, plan::DesiredState&, plan::ClusterState&) {}
  // Returns the values of the Helm releases that the run takes over.
  virtual Json retire_helm_releases(plan::DesiredState&, plan::ClusterState&) { return {}; }
  virtual void read_former_fields(const observe::AppState&, plan::Draft&) {}
  // See state::last_input().
  virtual std::optional<state::Input> last_input(const state::Record&, bool /*of_whole_app*/) { return {}; }
  virtual kinds::SecretMask& secrets() { return secrets_; }

  // Calls `decide` and reads what it has asked for, until it asks for no more. Returns its last result.
  auto until_answered(plan::ClusterState& cluster, const auto& decide) {
    for (;;) {
      if (auto result = decide(); !read(cluster)) return result;
    }
  }

 private:
  kinds::SecretMask secrets_;
};

// The client must outlive it.
std::unique_ptr<Reader> reader_of(kube::Client& client);

}  // namespace davit::deploy
