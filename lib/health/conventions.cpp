#include "health/conventions.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "health/conditions.hpp"
#include "health/status_words.hpp"

namespace davit::health {
namespace {

// What one condition or field says.
struct Sign {
  Sense sense = Sense::none;
  std::string text;
  bool of_whole = false;  // The sign speaks for the whole resource, in a usual way.
};

using Signs = std::vector<Sign>;

// Of two conditions of one type the later counts, since some controllers only append.
std::map<std::string, const Json*> conditions_in(const Json& part) {
  std::map<std::string, const Json*> by_type;
  for (const Json& each : list_at(part, "conditions")) by_type[text_at(each, "type")] = &each;
  return by_type;
}

Sign sign_of_condition(const Json& condition, const Json& body) {
  const std::string& type = text_at(condition, "type");
  const std::string& reason = text_at(condition, "reason");
  const bool holds = status_of(condition) == "true";
  Sign sign{sense_of_condition(type), text_of_condition(condition, body)};
  // What is meant to go on running is never Complete.
  sign.of_whole =
      (is_one_word(type) && !type.starts_with("Complete")) || type == "NotReady" || sign.sense == Sense::paused;
  if (!is_one_word(type) && !sign.text.starts_with(type))
    sign.text = fmt::format("{} is {}: {}", type, text_at(condition, "status"), sign.text);
  if (sign.sense == Sense::none || !has(condition, "status")) return {};
  if (is_stale(condition, body)) {
    return sign.sense == Sense::good ? Sign{Sense::busy, unobserved().detail, type == "Ready"} : Sign{};
  }
  // As on a Deployment, Progressing may stay true at the end, and turn false on a failure.
  if (type == "Progressing") {
    const Sense of_reason = reason == "ProgressDeadlineExceeded" ? Sense::bad : sense_of_phase(reason);
    if (status_of(condition) == "unknown") return {Sense::doubtful, sign.text};
    if (holds ? of_reason != Sense::good : of_reason == Sense::bad)
      return {holds ? Sense::busy : Sense::bad, sign.text, !holds};
    return {Sense::good};
  }
  if (sign.sense == Sense::good) {
    if (!holds) sign.sense = Sense::busy;
    return sign;
  }
  return holds ? sign : Sign{sign.sense == Sense::bad ? Sense::good : Sense::none};
}

// "2/3".
Sense sense_of_fraction(const std::string& text) {
  const std::vector<std::string> parts = split(text, '/');
  const auto have = parse_integer(parts.front());
  const auto want = parse_integer(parts.back());
  if (parts.size() != 2 || !have || !want) return Sense::none;
  return *have < *want ? Sense::busy : Sense::good;
}

Sense sense_of_field(const std::string& key, const Json& value, bool is_top) {
  if (value.is_boolean() && is_among(key, {"ready", "readyToUse", "healthy", "available"}))
    return value == true ? Sense::good : Sense::busy;
  if (!value.is_string()) return Sense::none;
  const bool is_phase = is_among(key, {"phase", "state", "status", "health"}) ||
                        (is_top && (key.ends_with("Phase") || key.ends_with("State") || key.ends_with("Status") ||
                                    key.ends_with("Health")));
  if (is_phase) return sense_of_phase(text_of(value));
  if (is_top && is_among(key, {"error", "errorMessage", "failureMessage"}) && !text_of(value).empty())
    return Sense::doubtful;
  return contains(lower(key), "ready") || contains(lower(key), "replicas") ? sense_of_fraction(text_of(value))
                                                                           : Sense::none;
}

// The status, and what it holds on listeners, parents, shards or components.
void add_signs(Signs& signs, const Json& part, const std::string& path, const Json& body, int depth) {
  constexpr int deepest = 2;
  const bool is_top = depth == 0;
  // Beside a Ready that vouches for this very generation, a phase tells of something else, such as a test's result.
  const bool is_outweighed =
      is_top && Condition(body, "Ready").is_true() && has(*conditions_in(part).at("Ready"), "observedGeneration");
  for (const auto& [type, condition] : conditions_in(part)) {
    Sign& sign = signs.emplace_back(sign_of_condition(*condition, body));
    if (!is_top) sign = {sign.sense, path + ": " + sign.text};
  }
  for_each_member(part, "", [&](const std::string& key, const Json& value) {
    // What is past says nothing of the present.
    if (key == "conditions" || key.starts_with("last") || key.starts_with("previous") ||
        contains(lower(key), "history"))
      return;
    const std::string below = fmt::format("{}.{}", path, key);
    if (const Sense sense = sense_of_field(key, value, is_top); sense != Sense::none) {
      const bool is_usual = (is_top && (is_one_word(key) || value.is_boolean())) || key == "statusReplicas";
      if (!is_outweighed) signs.push_back({sense, text_of_field(below, value, part), is_usual});
    }
    if (depth == deepest) return;
    if (value.is_object()) add_signs(signs, value, below, body, depth + 1);
    for (const Json& item : list_at(value, "")) add_signs(signs, item, below + "[]", body, depth + 1);
  });
}

std::int64_t first_number(const Json& body, std::initializer_list<const char*> paths, std::int64_t otherwise) {
  const auto* found = std::ranges::find_if(paths, [&](const char* path) { return at(body, path).is_number_integer(); });
  return found == paths.end() ? otherwise : int_at(body, *found);
}

void add_counts(Signs& signs, const Json& body) {
  const std::int64_t expected = first_number(
      body,
      {"status.desiredReplicas", "status.expectedNodes", "status.expectedMachines", "status.desiredNumberScheduled"},
      -1);
  const std::int64_t wanted = first_number(body, {"spec.replicas", "spec.instances"},
                                           expected < 0 ? int_at(body, "status.replicas", -1) : expected);
  if (wanted < 0) return;
  // A count of zero is often left out.
  const std::int64_t have = first_number(body,
                                         {"status.readyReplicas", "status.availableReplicas", "status.readyInstances",
                                          "status.availableNodes", "status.currentHealthy", "status.numberReady"},
                                         expected >= 0 || has(body, "status.updatedReplicas") ? 0 : -1);
  const bool is_usual = has(body, "spec.replicas") && has(body, "status.readyReplicas");
  if (have >= 0)
    signs.push_back({have < wanted ? Sense::busy : Sense::good, fmt::format("{} of {} ready", have, wanted), is_usual});
  const std::int64_t updated = int_at(body, "status.updatedReplicas", -1);
  const std::int64_t all = std::max(wanted, int_at(body, "status.replicas"));
  if (updated >= 0 && updated < all) signs.push_back({Sense::busy, fmt::format("{} of {} updated", updated, all)});
}

Readiness guess(std::string detail) {
  return {.state = Readiness::State::pending,
          .detail = std::move(detail),
          .is_guess = true,
          .rule = "a guess from conventions"};
}

Readiness by_signs(const Signs& signs, const Json& body) {
  const auto is_against = [](const Sign& sign) {
    return sign.sense != Sense::none && sign.sense != Sense::good && sign.sense != Sense::paused;
  };
  // Against the controller's own summary, all else is weak.
  const bool says_ready = Condition(body, "Ready").is_true();
  for (const Sense sense : {Sense::bad, Sense::busy}) {
    const auto firm =
        std::ranges::find_if(signs, [&](const Sign& sign) { return sign.of_whole && sign.sense == sense; });
    if (firm != signs.end() && !says_ready) return pending(firm->text);
  }
  if (const auto weak = std::ranges::find_if(signs, is_against); weak != signs.end()) return guess(weak->text);
  const bool has_begun = !find_all(body, "status.conditions[]").empty();
  if (has_begun && std::ranges::count(signs, Sense::good, &Sign::sense) == 0)
    return guess("none of its conditions says that it is ready");
  return at(body, "status").empty() ? Readiness{.detail = "no status", .is_for_want_of_status = true} : ready();
}

Readiness by_usual_fields(const Json& body) {
  for (const char* field : {"spec.paused", "spec.pause", "spec.suspend", "spec.suspended"}) {
    if (true_at(body, field)) return ready(contains(field, "pause") ? "paused" : "suspended");
  }
  Signs signs;
  add_signs(signs, at(body, "status"), "status", body, 0);
  add_counts(signs, body);
  if (is_stale(at(body, "status"), body)) return unobserved();
  const auto is_paused = [](const Sign& sign) { return sign.sense == Sense::paused && sign.of_whole; };
  if (std::ranges::any_of(signs, is_paused)) return ready("paused");
  if (const Condition stalled(body, "Stalled"); stalled.is_true()) return failed(stalled.text());
  if (const Condition reconciling(body, "Reconciling"); reconciling.is_true()) return pending(reconciling.text());
  if (const Condition is_ready(body, "Ready"); is_ready.is_false()) return pending(is_ready.text());
  return by_signs(signs, body);
}

}  // namespace

Readiness by_convention(const Json& body) {
  Readiness verdict = by_usual_fields(body);
  if (verdict.rule.empty()) verdict.rule = "conventions";
  return verdict;
}

std::string test_that_holds(const Json& body) {
  const std::string& phase = text_at(body, "status.phase");
  if (is_stale(at(body, "status"), body)) return "create";
  if (Condition(body, "Ready").is_true()) return "condition=Ready";
  if (sense_of_phase(phase) == Sense::good) return "jsonpath={.status.phase}=" + phase;
  for (const auto& [type, condition] : conditions_in(at(body, "status"))) {
    const Sense sense = sense_of_condition(type);
    if (Condition(body, type).is_true() && (sense == Sense::good || sense == Sense::none) && is_label_key(type))
      return "condition=" + type;
  }
  return "create";
}

}  // namespace davit::health
