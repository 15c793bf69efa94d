#include "deploy/reader.hpp"

#include "deploy/former_fields.hpp"
#include "migrate/helm_takeover.hpp"
#include "migrate/previous_owner.hpp"
#include "observe/reads.hpp"
#include "state/revisions.hpp"

namespace davit::deploy {
namespace {

class ClusterReader : public Reader {
 public:
  explicit ClusterReader(kube::Client& client) : client_(client) {}

  bool read(plan::ClusterState& cluster) override { return observe::read(client_, cluster); }
  void find_previous_owners(const observe::AppState& app, plan::DesiredState& want,
                            plan::ClusterState& cluster) override {
    migrate::find_previous_owners(client_, app, want, cluster);
  }
  Json retire_helm_releases(plan::DesiredState& want, plan::ClusterState& cluster) override {
    return migrate::retire_helm_releases(client_, want, cluster);
  }
  void read_former_fields(const observe::AppState& app, plan::Draft& draft) override {
    deploy::read_former_fields(client_, app, draft);
  }
  std::optional<state::Input> last_input(const state::Record& record, bool of_whole_app) override {
    return state::last_input(client_, record, of_whole_app);
  }
  kinds::SecretMask& secrets() override { return client_.secrets(); }

 private:
  kube::Client& client_;
};

}  // namespace

bool Reader::read(plan::ClusterState& cluster) {
  cluster.wanted = {};
  return false;
}

std::unique_ptr<Reader> reader_of(kube::Client& client) { return std::make_unique<ClusterReader>(client); }

}  // namespace davit::deploy
