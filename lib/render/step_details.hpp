// What a step changes, as lines for people to read.
#pragma once

#include "plan/plan.hpp"
#include "render/text.hpp"

namespace davit::render {

struct Detail {
  char mark = 0;  // '+', '-', ' ' or '@' inside a value of several lines; 0 for a line of its own.
  std::string text;
  Colour colour = Colour::none;
};

using Details = std::vector<Detail>;

// "  (last set by MANAGER)", or nothing for a field that was davit's.
std::string owner_note(const diff::Change& change);
// "BEFORE -> AFTER", with that note.
std::string values_in_line(const diff::Change& change);

// `context` is the number of unchanged lines around a changed one.
Details details_of(const diff::Change& change, std::size_t context);
// Every change, or all of a new object.
Details details_of(const plan::Step& step, std::size_t context);

// A line for each substep, in their order.
Details substep_details(const plan::Step& step);

// What the changes to a role's rules come to, however those are arranged.
Details rights_details(const plan::Step& step);

// A new object without its identity, and with its secret values masked.
Json content_of(const plan::Step& step);

// What there is to say of the step besides its changes. `ns` is the namespace that goes without saying.
std::string note_of(const plan::Plan& plan, graph::Node node, const std::string& ns);

// The steps that write, or would if they were not skipped, in the order in which they can run.
std::vector<graph::Node> steps_to_show(const plan::Plan& plan);

// The last line of a plan that is not run.
std::string conclusion_of(const plan::Plan& plan);

}  // namespace davit::render
