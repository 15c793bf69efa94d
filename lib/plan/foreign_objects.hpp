// Tells other people's objects from the app's, in a Namespace or under a CRD that is to be deleted.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "plan/plan.hpp"

namespace davit::plan {

// The objects that store an app carry one of these labels, with the app's id as its value.
constexpr std::string_view record_label = "davit/record";
constexpr std::string_view inventory_label = "davit/inventory";
constexpr std::string_view revision_label = "davit/revision";

class ForeignObjects {
 public:
  ForeignObjects(const Plan& plan, const Discovery& discovery);

  // The names of the objects that deleting `container` would take from someone else.
  [[nodiscard]] std::vector<std::string> in(const ObjectId& container, const Contents& contents) const;

  // Whether the plan deletes the object, or its owner.
  [[nodiscard]] bool goes_with_plan(const Object& object) const;

 private:
  [[nodiscard]] bool is_harmless_in_namespace(const Object& object) const;

  const Plan& plan_;
  const Discovery& discovery_;
  std::set<ObjectId> deleted_;
  std::set<std::string> deleted_uids_;
};

// Why a Namespace with these contents must stay; empty if it may go.
std::string reason_to_keep(const std::vector<std::string>& foreign, const Contents& contents);

}  // namespace davit::plan
