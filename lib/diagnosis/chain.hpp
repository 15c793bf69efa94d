// What the doctor finds: a chain that leads from an object to the causes of its trouble, with advice.
#pragma once

#include "base/shell.hpp"
#include "plan/cluster_state.hpp"
#include "plan/finding.hpp"

namespace davit::diagnosis {

// docs/stuck.md lists them. Scripts rely on their names.
enum class Code : std::uint8_t {
  stuck,  // No cause is known.
  account_gone,
  binding_gone,
  role_gone,
  no_controller,
  no_backend,
  claim_in_use,
  blocking_dependents,
  iam_link,
  dead_lock,
  unfinished_run,
  unfinished_fix,
  missing_record,
  missing_revision,
};

std::string_view name_of(Code code);

enum class Certainty : std::uint8_t {
  passing,  // A healthy delete goes through this too.
  likely,
  certain,
};

// "kubectl", "-n NS" if there is one, and the arguments.
CommandLine kubectl(const std::string& ns, CommandLine arguments);
// As kubectl and the doctor take it: "bundle.example.com/site".
std::string argument_for(const ObjectId& id);
// `flags` follow the object and its namespace.
CommandLine doctor_command(const ObjectId& id, CommandLine flags = {});

struct Advice {
  std::string text;
  std::vector<CommandLine> commands;
  std::vector<CommandLine> afterwards;  // To take back what `commands` did.

  bool operator==(const Advice&) const = default;
};

struct Cause {
  Code code{};
  Certainty certainty = Certainty::certain;
  Object resource;   // The object that has the trouble.
  ObjectId lacking;  // The account or Service, if it is about one.
  Object caller;     // What makes the API server call that Service.
};

struct Link {
  std::string text;              // Empty if it only has advice.
  std::optional<Object> object;  // If it stands for one that the link above waits for.
  std::optional<Cause> cause;
  std::vector<Advice> advice;
  std::vector<Link> below;
};

// The link and all below it, from the top. The second is for changing them.
std::vector<const Link*> links_in(const Link& top);
void for_each_link(Link& top, const std::function<void(Link&)>& visit);

struct Line {
  std::size_t depth = 0;
  std::string text;
};

// Of many links that stand side by side, only the first few have lines.
std::vector<Line> lines_of(const Link& top, std::size_t most_side_by_side = 8);
// The lines below the top, indented.
std::string text_below(const Link& top);

struct Finding {
  plan::Severity severity = plan::Severity::error;  // A warning is of trouble to come, and a note of a young delete.
  ObjectId object;
  Link chain;

  // The code of the surest cause.
  [[nodiscard]] Code code() const;
  // Each piece once.
  [[nodiscard]] std::vector<Advice> advice() const;
};

using Findings = std::vector<Finding>;

// The chain of a finding, and where to ask how to get the object out.
Diagnostic stuck_diagnostic(const Finding& finding);

}  // namespace davit::diagnosis
