#include "kube/api_errors.hpp"

#include <iomanip>
#include <sstream>

#include <fmt/core.h>

#include "base/text.hpp"

namespace davit::kube {
namespace {

bool mentions(std::string_view message, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return contains(message, phrase); });
}

// The server's message repeats the object's name, and can embed whole values: kilobytes, for a pod template.
std::string describe(const Json& cause) {
  constexpr std::size_t longest = 300;
  std::string text = text_at(cause, "message");
  text = text.substr(0, text.find('\n'));
  if (text.size() > longest || text.starts_with("Invalid value: {") || text.starts_with("Invalid value: core.")) {
    const std::size_t last = text.rfind(": ");
    text = text.starts_with("Invalid value") && last != std::string::npos ? text.substr(last + 2)
                                                                          : text.substr(0, longest) + "...";
  }
  const std::string& field = text_at(cause, "field");
  return is_among(field, {"", "<nil>"}) ? text : field + ": " + text;
}

ApiError invalid(const Json& status, const std::string& message) {
  ApiError error{.reason = Reason::invalid, .refuser = ApiError::Refuser::validation};
  std::vector<std::string> causes;
  for (const Json& cause : list_at(status, "details.causes")) {
    // A wrong uid has the same shape, but means that the object was replaced.
    if (text_at(cause, "field") == "metadata.uid") {
      return {Reason::conflict, "it was deleted and made again by someone else"};
    }
    std::string text = describe(cause);
    if (is_among(text, causes)) continue;
    error.fields.push_back({text_at(cause, "field"), text});
    causes.push_back(std::move(text));
  }
  error.message = causes.empty() ? message : join(causes, "; ");
  if (is_address_taken(error)) {
    error.hint =
        "If a Service that this deploy prunes holds it, put that delete first with a change rule: upsert after "
        "deleting GROUP.";
  }
  return error;
}

ApiError::Refuser admission_plugin_in(const std::string& message) {
  using enum ApiError::Refuser;
  if (contains(message, "violates PodSecurity")) return pod_security;
  if (mentions(message, {" usage per Container", " usage per Pod", " max limit to request ratio per "}))
    return limit_range;
  if (contains(message, "failed quota: ") && contains(message, "must specify")) return quota_demand;
  return contains(message, "exceeded quota") ? full_quota : none;
}

ApiError forbidden(const std::string& message) {
  if (contains(message, "attempting to grant RBAC permissions not currently held"))
    return {Reason::escalation, message};
  const bool by_authorizer = message.ends_with("is forbidden: ") || message.starts_with("forbidden: User") ||
                             (contains(message, "is forbidden: User \"") && contains(message, "\" cannot "));
  if (by_authorizer) return {Reason::denied, message};
  return {.reason = Reason::not_admitted, .message = message, .refuser = admission_plugin_in(message)};
}

// A manifest that does not fit its schema is a 500 as well, and the same on every try.
ApiError server_error(const Json& status, const std::string& message) {
  if (contains(message, "failed to create typed patch object")) {
    const std::size_t detail = message.find("): ");
    return {Reason::invalid, detail == std::string::npos ? message : message.substr(detail + 3)};
  }
  if (mentions(message,
               {"request to convert CR to an invalid group/version", "failed to convert merged object",
                "failed to convert pruned object", "failed to convert live object", "failed to convert new object",
                "failed to convert old object", "failed to update ManagedFields", "field not declared in schema"}))
    return {Reason::stale_managers, message};
  const bool passing = !status.is_object() || is_among(text_at(status, "reason"), {"ServerTimeout", "Timeout"}) ||
                       mentions(message, {"etcdserver:", "rpc error", "context deadline exceeded", "context canceled",
                                          "connection refused", "connection reset", "shutting down",
                                          "resource quota evaluation timed out"});
  return {passing ? Reason::transient : Reason::invalid, message};
}

}  // namespace

ApiError classify(int code, const Json& status, std::string_view text, bool has_retry_after) {
  constexpr std::size_t longest_text = 200;
  if (code / 100 == 2) return {};
  std::string message =
      status.is_object() ? text_at(status, "message") : std::string(trim(text.substr(0, longest_text)));
  if (message.empty()) message = fmt::format("HTTP status {}", code);

  if (contains(message, "failed calling webhook") ||
      (contains(message, "conversion webhook for") && contains(message, "failed"))) {
    return {Reason::webhook_down, message};
  }
  if (mentions(message, {"admission webhook \"", "ValidatingAdmissionPolicy '"}))
    return {.reason = Reason::not_admitted, .message = message, .refuser = ApiError::Refuser::policy};
  switch (code) {
    case 401:
      return {Reason::unauthenticated, "the cluster did not accept your credentials",
              "They may have expired. Log in again, or check the user in your kubeconfig."};
    case 403: return forbidden(message);
    case 404: {
      const bool of_namespace = text_at(status, "details.kind") == "namespaces";
      return {of_namespace ? Reason::namespace_missing : Reason::not_found, message};
    }
      // Admission charges the quota with an update of its own, which can lose a race.
    case 409:
      return {contains(message, "fulfilled on resourcequotas") && !contains(message, "Precondition") ? Reason::transient
                                                                                                     : Reason::conflict,
              message};
    case 410: return {Reason::expired, message};
    case 422: return invalid(status, message);
    case 500: return has_retry_after ? ApiError{Reason::transient, message} : server_error(status, message);
    case 408:
    case 429:
    case 502:
    case 503:
    case 504: return {Reason::transient, message};
    default: return {Reason::invalid, message};
  }
}

ApiError classify_failure(const http::Response& response, const std::string& server, bool answered_before) {
  const std::string message = fmt::format("cannot reach {}: {}", server, response.error);
  switch (response.failure) {
    case http::Failure::untrusted_server:
      return {Reason::unreachable, fmt::format("cannot trust {}: {}", server, response.error),
              "Check certificate-authority-data and tls-server-name in your kubeconfig; the cluster may have been "
              "recreated."};
    case http::Failure::bad_setup:
      return {Reason::unreachable, message, "Check the server, certificates and key in your kubeconfig."};
    default:
      return {answered_before || response.failure == http::Failure::broken ? Reason::transient : Reason::unreachable,
              message,
              "Check that the cluster is running, that this is the right context, and your network, VPN or proxy."};
  }
}

bool is_address_taken(const ApiError& error) { return contains(error.message, "is already allocated"); }

bool is_held_by_existing(const ApiError& error) {
  return error.is(Reason::conflict) || is_address_taken(error) || error.exceeds_quota();
}

Duration pause_asked(std::string_view retry_after) {
  return std::chrono::seconds(std::clamp(parse_integer(retry_after).value_or(0), 0LL, 60LL));
}

Duration back_off(int attempt, std::string_view retry_after, double jitter) {
  using std::chrono::seconds;
  const Duration doubled =
      std::min<Duration>(std::chrono::milliseconds(50) * (1LL << std::min(attempt, 10)), seconds(4));
  return std::max(pause_asked(retry_after), doubled / 2) + std::chrono::duration_cast<Duration>(doubled * jitter / 2);
}

std::string warning_text(std::string_view header) {
  const std::size_t open = header.find('"');
  if (open == std::string_view::npos) return std::string(header);
  std::string text;
  std::istringstream(std::string(header.substr(open))) >> std::quoted(text);
  return text;
}

}  // namespace davit::kube
