// How a run tells whoever started it what is happening.
#pragma once

#include "apply/outcome.hpp"
#include "status/logs.hpp"

namespace davit::deploy {

struct Notice {
  std::string text;
};

struct Warning {
  Diagnostic text;
};

// This is what the run would do. It comes again if that changes.
struct Planned {
  const plan::Plan& plan;
};

// The plan has errors, which are thrown next.
struct Refused {
  const plan::Findings& findings;
};

// While it is writing, an interruption should go through the stop token rather than end the process.
struct Writing {
  bool begins = true;
};

// Between these two come the events of the steps, and a tick at least ten times a second. The plan outlives them.
struct Started {
  const plan::Plan& plan;
};
struct Finished {};
struct Tick {};
// A plan has been run or only shown. A rollback, or the hooks for a failure, may follow.
struct Run;
struct Ended {
  const Run& run;
};

using Event = std::variant<Notice, Warning, Planned, Refused, Writing, Started, Finished, Tick, Ended, apply::Event,
                           status::LogLine>;

class Reporter {
 public:
  virtual ~Reporter() = default;
  // Called on the app's own thread.
  virtual void on(const AppName& app, const Event& event) = 0;
};

}  // namespace davit::deploy
