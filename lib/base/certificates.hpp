// What ties certificates and private keys to each other.
#pragma once

#include <string>
#include <vector>

namespace davit {

// For each certificate and key in the text, the keys that it has or is signed with. Two texts share one of these if a
// certificate in one has its key, or its issuer, in the other. Empty for a text without PEM.
std::vector<std::string> key_ids_in(const std::string& text);

}  // namespace davit
