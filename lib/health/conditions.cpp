#include "health/conditions.hpp"

#include "base/text.hpp"

namespace davit::health {

bool observed(const Json& body) {
  return int_at(body, "status.observedGeneration", -1) >= int_at(body, "metadata.generation");
}

Condition::Condition(const Json& body, std::string_view type) {
  const std::int64_t generation = int_at(body, "metadata.generation");
  for (const Json& entry : list_at(body, "status.conditions")) {
    if (text_at(entry, "type") != type) continue;
    entry_ = &entry;
    stale_ = int_at(entry, "observedGeneration", generation) < generation;
  }
}

bool Condition::has_status(std::string_view status) const {
  return present() && !stale_ && text_at(*entry_, "status") == status;
}

std::string Condition::reason() const { return present() ? text_at(*entry_, "reason") : ""; }

std::string Condition::text() const {
  if (!present()) return {};
  const std::string message(trim(text_at(*entry_, "message")));
  if (reason().empty() && message.empty()) return text_at(*entry_, "type") + " is " + text_at(*entry_, "status");
  return reason().empty() || message.empty() ? reason() + message : reason() + ": " + message;
}

}  // namespace davit::health
