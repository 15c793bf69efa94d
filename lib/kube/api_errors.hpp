// The one place that reads the API server's errors, and decides when to try again.
#pragma once

#include "base/json.hpp"
#include "http/transport.hpp"
#include "object/api_error.hpp"

namespace davit::kube {

// `status` is the body if it is JSON, and `text` the body as it came.
ApiError classify(int code, const Json& status, std::string_view text, bool has_retry_after = false);

// `answered_before`: a server that stops answering is probably restarting; one that never did is probably not there.
ApiError classify_failure(const http::Response& response, const std::string& server, bool answered_before);

// Whether the error is of an address or port that another Service holds.
bool is_address_taken(const ApiError& error);
// Whether a create fails only because of what an object of its name may hold: that name, an address, or quota.
bool is_held_by_existing(const ApiError& error);

// What a Retry-After header asks for, within reason; zero if it is missing.
Duration pause_asked(std::string_view retry_after);

// The pause after failed attempt number `attempt`, from 1. `jitter` lies in [0, 1).
Duration back_off(int attempt, std::string_view retry_after, double jitter);

// The text of a "Warning: 299 - "..."" header.
std::string warning_text(std::string_view header);

}  // namespace davit::kube
