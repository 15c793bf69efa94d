// A stack: its targets, and its apps as each target has them.
#pragma once

#include <future>

#include "object/object.hpp"
#include "plan/history.hpp"
#include "plan/options.hpp"
#include "source/inputs.hpp"
#include "stack/variables.hpp"

namespace davit::stack {

// An app of one target.
struct Entry {
  enum class Origin : std::uint8_t { file, helmfile };
  // Only a release of a helmfile can be anything but installed.
  enum class State : std::uint8_t { installed, disabled, uninstalled };

  std::string target;
  AppName app;
  Json keys;  // Its options, by their stack keys. Null for an app that only the stack's record has.
  Location where;
  source::Inputs inputs;
  Json labels;
  std::vector<std::string> needs;  // Each is the name of an app, or its "namespace/name".
  std::vector<std::string> after;  // The same, but these give way in a loop.
  Origin origin = Origin::file;
  State state = State::installed;
  std::string context;                           // The one that it is meant for, if it names one.
  std::optional<plan::MemberRevision> revision;  // In a rollback, in the place of a source.
  Diagnostics refusals;                          // Of its release. They are errors of this app alone.

  // `options` as its keys change them. The flags that are `given` win.
  [[nodiscard]] plan::Options with_keys(plan::Options options, const std::set<std::string>& given = {}) const;
};
using Entries = std::vector<Entry>;

struct Target {
  std::string name;  // Empty for the one target of a file that names none.
  std::string context;
  std::string cluster;  // The UID that it is pinned to.
  std::string ns;       // Empty for that of the context.
  std::vector<std::string> needs;
  Variables variables;
  Diagnostics problems;  // They count only for a run that has this target.
  // A helmfile is evaluated when these are first asked for, since a pipeline often has only its own target's secrets.
  // An entry that names no namespace has none yet.
  std::shared_future<Entries> entries;

  // `usual_ns` is for where the stack names none. Throws if they cannot be told.
  [[nodiscard]] Entries entries_in(const std::string& usual_ns, Entry::State state = Entry::State::installed) const;
};

// For entries that are known already.
std::shared_future<Entries> known(Entries entries);

struct Stack {
  std::string name;
  std::vector<Target> targets;  // At least one, each after those that it needs.

  // Null if there is none.
  [[nodiscard]] const Target* find_target(const std::string& target) const;
};

}  // namespace davit::stack
