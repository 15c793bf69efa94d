// What the words in a condition's type, or in a phase, say about readiness.
#pragma once

#include <cstdint>
#include <string_view>

namespace davit::health {

enum class Sense : std::uint8_t {
  none,
  good,      // Ready, ResolvedRefs, Running
  doubtful,  // yellow, HEALTH_WARN
  busy,      // RollingUpdate, PROVISIONING
  bad,       // NotReady, InvalidSpec
  paused,
};

Sense sense_of_condition(std::string_view type);
Sense sense_of_phase(std::string_view phase);

// Whether it is one word, as Available is and BackupAvailable is not. Such a condition speaks for the whole resource.
bool is_one_word(std::string_view type);

}  // namespace davit::health
