#include "health/status_words.hpp"

#include <cctype>

#include "base/text.hpp"

namespace davit::health {
namespace {

using Words = std::vector<std::string>;

// Each list has a space before and after every word.
constexpr std::string_view good_words =
    " accepted admitted applied available complete completed configured deployed established healthy initialized"
    " installed programmed provisioned ready reconciled refs succeeded success successful synced valid ";
constexpr std::string_view good_phases = " active bound created green ok online operational running ";
constexpr std::string_view doubtful_phases = " unknown warn warning yellow ";
constexpr std::string_view busy_words =
    " applying bootstrapping building configuring creating deleting deploying expanding initialising initializing"
    " installing issuing migrating pending preparing processing progress progressing provisioning queued reconciling"
    " recovering resizing restarting restoring rolling scaling starting terminating unpacking updating upgrading "
    "waiting ";
constexpr std::string_view bad_words =
    " aborted broken degraded denied err error errored errors failed failing failure failures invalid red rejected"
    " stalled timeout unavailable unhealthy unreachable unready unrecoverable ";
constexpr std::string_view paused_words = " hibernated paused stopped suspended ";

// "example.com/app-ready", "AppReady" and "APP_READY" have the same.
Words words_of(std::string_view text) {
  constexpr std::size_t longest = 100;
  text = text.substr(text.rfind('/') + 1, longest);
  const auto is = [&](std::size_t i, int (*kind)(int)) {
    return i < text.size() && kind(static_cast<unsigned char>(text[i])) != 0;
  };
  Words words;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (!is(i, isalpha)) continue;
    if (!is(i - 1, isalpha) || (is(i, isupper) && (is(i - 1, islower) || is(i + 1, islower)))) words.emplace_back();
    words.back() += lower(text.substr(i, 1));
  }
  return words;
}

bool is_listed(const std::string& word, std::string_view list) { return contains(list, " " + word + " "); }

bool has_one_of(const Words& words, std::string_view list) {
  return std::ranges::any_of(words, [&](const std::string& word) { return is_listed(word, list); });
}

Sense sense_of(const Words& words) {
  if (words.empty() || words.front() == "no") return Sense::none;
  const bool is_good = is_listed(words.back(), good_words) || join(words, "").ends_with("uptodate");
  if (is_among("not", words) || is_among("partially", words))
    return is_good || is_listed(words.back(), good_phases) ? Sense::bad : Sense::none;
  if (has_one_of(words, bad_words)) return is_good ? Sense::none : Sense::bad;
  if (is_good) return Sense::good;
  if (is_listed(words.back(), paused_words)) return Sense::paused;
  // ScalingActive and ScalingLimited are about scaling, and do not say that it is under way.
  const bool is_busy =
      is_listed(words.back(), busy_words) ||
      (is_listed(words.front(), busy_words) && !words.back().ends_with("ed") && words.back() != "active");
  return is_busy ? Sense::busy : Sense::none;
}

}  // namespace

Sense sense_of_condition(std::string_view type) {
  const Words words = words_of(type);
  const Sense sense = sense_of(words);
  // BackupsSuspended is about a part.
  return sense == Sense::paused && words.size() > 1 && !words.front().starts_with("reconcil") ? Sense::none : sense;
}

Sense sense_of_phase(std::string_view phase) {
  const Words words = words_of(phase);
  if (const Sense sense = sense_of(words); sense != Sense::none) return sense;
  if (has_one_of(words, busy_words)) return Sense::busy;
  if (has_one_of(words, doubtful_phases)) return Sense::doubtful;
  return has_one_of(words, good_phases) || has_one_of(words, good_words) ? Sense::good : Sense::none;
}

bool is_one_word(std::string_view type) { return words_of(type).size() == 1; }

}  // namespace davit::health
