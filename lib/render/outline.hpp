// A plan in brief. What repeats is shown once, with a count; what differs keeps its line.
#pragma once

#include "render/step_details.hpp"

namespace davit::render {

struct Row {
  plan::Action action{};
  std::string name;  // Of the object, or "38 objects".
  std::string note;
  Details details;
  std::size_t essential = 0;        // How many of the first details are of images or replicas, and so are never cut.
  std::optional<graph::Node> node;  // None for changes that several objects share.
};

// The shared changes, then a row for each step that has anything besides, in the order in which they can run. A line is
// made shorter where it would pass `width`.
std::vector<Row> outline(const plan::Plan& plan, std::size_t context, std::size_t width);

// A row for each step, with all that it changes.
std::vector<Row> rows_in_full(const plan::Plan& plan, std::size_t context);

}  // namespace davit::render
