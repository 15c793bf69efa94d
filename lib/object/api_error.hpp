// Why a request did not succeed. kube/api_errors.hpp tells the reasons apart; everything else only reads `reason`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace davit {

struct FieldError {
  std::string field;    // Such as spec.ports[0].name. Empty if it is about the whole object.
  std::string message;  // With the field's name.
  std::string hint;

  bool operator==(const FieldError&) const = default;
};

using FieldErrors = std::vector<FieldError>;

struct ApiError {
  enum class Reason : std::uint8_t {
    none,
    not_found,
    namespace_missing,
    conflict,
    expired,          // A resource version or continue token is too old.
    unauthenticated,  // The credentials were not accepted.
    denied,           // The caller lacks the right.
    escalation,       // A role or binding grants more than the caller holds.
    not_admitted,     // By an admission plugin, policy or webhook.
    webhook_down,     // An admission or conversion webhook could not be called.
    immutable,        // It would be accepted as a new object, but is not as an update. Only a dry run of both tells.
    invalid,
    stale_managers,  // An entry of managedFields is of an API version that the object cannot be converted to.
    transient,       // Throttling, a server in trouble or a broken connection: worth another try.
    unreachable,     // A bad address or certificate: not worth one.
    withheld,        // Not sent, because the run is stopping.
  };

  // Who has refused a pod, where that does not depend on who asks; or that a policy or webhook has, where it may.
  enum class Refuser : std::uint8_t { none, pod_security, limit_range, quota_demand, full_quota, validation, policy };

  Reason reason = Reason::none;
  std::string message;
  std::string hint;
  FieldErrors fields;  // The fields that the server's validation, or a CRD's rule, objects to.
  Refuser refuser = Refuser::none;

  explicit operator bool() const { return reason != Reason::none; }
  [[nodiscard]] bool is(Reason other) const { return reason == other; }
  [[nodiscard]] bool absent() const { return is(Reason::not_found) || is(Reason::namespace_missing); }
  [[nodiscard]] bool exceeds_quota() const { return refuser == Refuser::full_quota; }
  // Whether trying again later, with nothing changed, can help.
  [[nodiscard]] bool may_pass() const {
    return is(Reason::conflict) || is(Reason::transient) || is(Reason::unreachable) || is(Reason::webhook_down);
  }
};

using Reason = ApiError::Reason;

}  // namespace davit
