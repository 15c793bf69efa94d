// The vocabulary that the readiness rules share.
#pragma once

#include "health/readiness.hpp"

namespace davit::health {

using ReadinessRule = Readiness (*)(const Json& body);

inline Readiness ready(std::string detail = {}) { return {Readiness::State::ready, std::move(detail)}; }
inline Readiness pending(std::string detail) { return {Readiness::State::pending, std::move(detail)}; }
inline Readiness failed(std::string detail) { return {Readiness::State::failed, std::move(detail)}; }
inline Readiness unobserved() { return pending("its controller has not seen this version yet"); }

// Whether status.observedGeneration is there and current.
bool observed(const Json& body);

class Condition {
 public:
  Condition(const Json& body, std::string_view type);

  [[nodiscard]] bool present() const { return entry_ != nullptr; }
  // Whether it describes an earlier generation. Such a condition is neither true nor false.
  [[nodiscard]] bool stale() const { return stale_; }
  [[nodiscard]] bool is_true() const { return has_status("True"); }
  [[nodiscard]] bool is_false() const { return has_status("False"); }
  [[nodiscard]] std::string reason() const;
  // "Reason: message", or what there is of that.
  [[nodiscard]] std::string text() const;

 private:
  [[nodiscard]] bool has_status(std::string_view status) const;

  const Json* entry_ = nullptr;
  bool stale_ = false;
};

}  // namespace davit::health
