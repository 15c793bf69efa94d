// The vocabulary that the readiness rules share.
#pragma once

#include "health/readiness.hpp"

namespace davit::health {

using ReadinessRule = Readiness (*)(const Json& body);

inline Readiness ready(std::string detail = {}) { return {Readiness::State::ready, std::move(detail)}; }
inline Readiness pending(std::string detail) { return {Readiness::State::pending, std::move(detail)}; }
inline Readiness failed(std::string detail) { return {Readiness::State::failed, std::move(detail)}; }
inline Readiness unobserved() { return pending("its controller has not seen this version yet"); }

inline Readiness decided_by(std::string rule, Readiness verdict) {
  verdict.rule = std::move(rule);
  return verdict;
}

// Whether `part` of the object, such as its status or a condition, says that it describes an earlier generation.
// `otherwise` if it does not say.
bool is_stale(const Json& part, const Json& body, bool otherwise = false);

// In lower case. Some controllers write a boolean.
std::string status_of(const Json& condition);

// "Reason: message", or what there is of that.
std::string text_of_condition(const Json& condition, const Json& body);

// "status.phase is Failed", with any message that stands beside that field in `parent`.
std::string text_of_field(const std::string& path, const Json& value, const Json& parent);

// Whether status.observedGeneration is there and current.
bool observed(const Json& body);

class Condition {
 public:
  Condition(const Json& body, std::string_view type);

  [[nodiscard]] bool present() const { return entry_ != nullptr; }
  // Whether it describes an earlier generation. Such a condition is neither true nor false.
  [[nodiscard]] bool stale() const { return stale_; }
  [[nodiscard]] bool is_true() const { return has_status("true"); }
  [[nodiscard]] bool is_false() const { return has_status("false"); }

  [[nodiscard]] std::string text() const { return present() ? text_of_condition(*entry_, *body_) : ""; }

 private:
  [[nodiscard]] bool has_status(std::string_view status) const;

  const Json* body_;
  const Json* entry_ = nullptr;
  bool stale_ = false;
};

}  // namespace davit::health
