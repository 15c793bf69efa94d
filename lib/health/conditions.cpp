#include "health/conditions.hpp"

#include "base/text.hpp"

namespace davit::health {

bool observed(const Json& body) {
  return int_at(body, "status.observedGeneration", -1) >= int_at(body, "metadata.generation");
}

bool is_stale(const Json& part, const Json& body, bool otherwise) {
  const Json& said = member(part, "observedGeneration");
  const auto seen = said.is_number_integer() ? said.get<long long>() : parse_integer(text_of(said));
  return seen ? *seen < int_at(body, "metadata.generation") : otherwise;
}

std::string status_of(const Json& condition) {
  const Json& status = member(condition, "status");
  return status.is_boolean() ? to_json(status) : lower(text_of(status));
}

std::string text_of_condition(const Json& condition, const Json& body) {
  // Carvel's conditions only point to this.
  const std::string& useful = text_at(body, "status.usefulErrorMessage");
  if (!useful.empty() && text_at(condition, "type").ends_with("Failed")) return std::string(trim(useful));
  const std::string& reason = text_at(condition, "reason");
  const std::string message(trim(text_at(condition, "message")));
  if (reason.empty() && message.empty()) return text_at(condition, "type") + " is " + text_at(condition, "status");
  return reason.empty() || message.empty() ? reason + message : reason + ": " + message;
}

std::string text_of_field(const std::string& path, const Json& value, const Json& parent) {
  std::string text = path + " is " + cut_to(bare_text(value), 200);
  for (const char* key : {"message", "errorMessage", "failureMessage", "error.message", "phaseReason", "reason"}) {
    const std::string_view message = trim(text_at(parent, key));
    if (!message.empty() && &at(parent, key) != &value) return text.append(": ").append(message);
  }
  return text;
}

Condition::Condition(const Json& body, std::string_view type) : body_(&body) {
  for (const Json& entry : list_at(body, "status.conditions")) {
    if (text_at(entry, "type") != type) continue;
    entry_ = &entry;
    stale_ = is_stale(entry, body);
  }
}

bool Condition::has_status(std::string_view status) const {
  return present() && !stale_ && status_of(*entry_) == status;
}

}  // namespace davit::health
