// What `davit doctor` finds, and what `--fix` could do about it. It writes nothing.
#pragma once

#include "diagnosis/restoration.hpp"
#include "doctor/records.hpp"

namespace davit::doctor {

struct Options {
  diagnosis::Scope scope;
  std::optional<diagnosis::History> files;  // To restore from, before any app's history.
  std::vector<std::string> paths;           // Of those, as they were given.
};

struct Examination {
  Discovery discovery;
  diagnosis::Findings findings;
  Diagnostics unseen;
  std::vector<diagnosis::Restoration> restorations;
  std::set<ObjectId> awaited;  // What is to go once the restorations are made.
  Repairs repairs;

  [[nodiscard]] bool has_trouble() const {
    return std::ranges::any_of(findings,
                               [](const diagnosis::Finding& each) { return each.severity != plan::Severity::note; });
  }
};

// From KIND/NAME, as kubectl takes it. Throws unless there is such an object, and the caller may read it.
Object object_named(kube::Client& client, const Discovery& discovery, const std::string& text, const std::string& ns);

// `on_notice` hears of a wait.
Examination examine(kube::Client& client, const Discovery& discovery, const Options& options, const Notice& on_notice);

}  // namespace davit::doctor
