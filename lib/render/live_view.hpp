// Where a run stands: as the lines of a terminal's live view, or as one line for a log.
#pragma once

#include "apply/outcome.hpp"
#include "render/text.hpp"

namespace davit::render {

// The plan must outlive it.
class LiveView {
 public:
  explicit LiveView(const plan::Plan& plan);

  void take(const apply::Event& event);
  [[nodiscard]] const std::string& usual_ns() const { return ns_; }

  // A progress bar, what is in flight, and what waits for that. No line is as wide as `width`.
  [[nodiscard]] std::vector<std::string> frame(Duration elapsed, std::size_t width, std::size_t height,
                                               Style style) const;

  [[nodiscard]] std::string heartbeat(Duration elapsed) const;
  // "3/8  Deployment/web (0 of 2 ready)".
  [[nodiscard]] std::string brief() const;

 private:
  struct Row {
    std::string label;
    Colour colour;
    std::string name;
    std::string detail;
  };

  [[nodiscard]] bool counts(graph::Node node) const { return plan_.steps[node].writes() || plan_.steps[node].wait; }
  [[nodiscard]] std::vector<std::string> names_in_flight() const;
  [[nodiscard]] Row row_in_flight(graph::Node node) const;
  void add_blocked(std::vector<Row>& rows, graph::Node by, graph::Node from, std::size_t most,
                   std::set<graph::Node>& listed) const;

  const plan::Plan& plan_;
  std::string ns_;
  std::vector<bool> started_;
  std::set<graph::Node> writing_;
  std::map<graph::Node, std::string> waiting_;  // For what.
  std::size_t total_ = 0;
  std::size_t done_ = 0;
  std::size_t failed_ = 0;
};

}  // namespace davit::render
