// Why a request did not succeed. kube/api_errors.hpp tells the reasons apart; everything else only reads `reason`.
#pragma once

#include <cstdint>
#include <string>

namespace davit {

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
    immutable,
    invalid,
    transient,    // Throttling, a server in trouble or a broken connection: worth another try.
    unreachable,  // A bad address or certificate: not worth one.
    withheld,     // Not sent, because the run is stopping.
  };

  Reason reason = Reason::none;
  std::string message;
  std::string hint;

  explicit operator bool() const { return reason != Reason::none; }
  [[nodiscard]] bool is(Reason other) const { return reason == other; }
  [[nodiscard]] bool absent() const { return is(Reason::not_found) || is(Reason::namespace_missing); }
};

using Reason = ApiError::Reason;

}  // namespace davit
