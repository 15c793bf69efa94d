// The roles and bindings before and after a plan: its own, and those of others that have been read.
#pragma once

#include "checks/impact.hpp"
#include "rbac/index.hpp"

namespace davit::checks {

class RbacState {
 public:
  explicit RbacState(Objects objects) : index_(std::move(objects)) {}

  [[nodiscard]] const Objects& objects() const { return index_.objects(); }
  [[nodiscard]] const rbac::Index& index() const { return index_; }
  // Of the subject itself.
  [[nodiscard]] const rbac::Grants& grants_of(const rbac::Subject& subject) const;
  // The `grants` that the subject has neither itself nor, if it is an account, through its groups.
  [[nodiscard]] rbac::Grants lacking(const rbac::Subject& subject, rbac::Grants grants) const;

 private:
  rbac::Index index_;
  mutable std::map<rbac::Subject, rbac::Grants> known_;
};

enum class When : std::uint8_t { before, after };

RbacState rbac_state(const Impact& impact, When when);

}  // namespace davit::checks
