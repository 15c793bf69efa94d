// What the certificates and keys that a chart makes say, and what ties them to each other.
#pragma once

#include <optional>
#include <vector>

#include "base/time.hpp"

namespace davit::chart {

struct Pem {
  // Of a certificate: its subject, issuer, lifetime, public key and each extension. Of a key: its type and size.
  std::vector<std::string> properties;
  // The keys that it has or is signed with. A certificate shares one with its own key, and one with its issuer.
  std::vector<std::string> key_ids;
  std::optional<Timestamp> renew_at;  // 30 days before a certificate ends, or a third of its life if that is less.
};

// Empty for a block that is neither.
Pem read_pem(const std::string& block);

}  // namespace davit::chart
