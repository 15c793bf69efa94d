// Tells other people's objects from the app's, in a Namespace or under a CRD that is to be deleted.
#pragma once

#include "plan/cluster_state.hpp"
#include "plan/record_names.hpp"

namespace davit::plan {

class ForeignObjects {
 public:
  // `planned` are the candidates of a draft or the steps of a plan. The cluster's discovery must outlive this.
  ForeignObjects(const auto& planned, std::string app_id, const Discovery& discovery)
      : app_id_(std::move(app_id)), discovery_(discovery) {
    for (const auto& each : planned) {
      if (each.goes_with_app && each.live) deleted_uids_.insert(each.live->uid());
      if (!each.deletes()) continue;
      deleted_.insert(each.id());
      deleted_uids_.insert(each.object.uid());
    }
  }

  // The names of the objects that deleting `container` would take from someone else.
  [[nodiscard]] std::vector<std::string> in(const ObjectId& container, const Contents& contents) const;

  // Why the container must stay; empty if it may go.
  [[nodiscard]] std::string reason_to_keep(const ObjectId& container, const Contents& contents) const;
  // Whether the plan deletes the object, or its owner.
  [[nodiscard]] bool goes_with_plan(const Object& object) const;

 private:
  [[nodiscard]] bool is_harmless_in_namespace(const Object& object) const;

  std::string app_id_;
  const Discovery& discovery_;
  std::set<ObjectId> deleted_;
  std::set<std::string> deleted_uids_;
};

}  // namespace davit::plan
