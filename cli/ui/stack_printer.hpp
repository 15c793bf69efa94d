// What is printed of a stack before and after it runs: the one plan, the question, and how it ended.
#pragma once

#include "stack/commit.hpp"
#include "ui/deploy_printer.hpp"

namespace davit::cli {

class StackPrinter {
 public:
  StackPrinter(const stack::Plan& plan, const DisplayOptions& options, Console& console)
      : plan_(plan), options_(options), console_(console) {}

  // `errors` are those that keep it from running. They are printed too.
  void print_plan(bool asks, const Diagnostics& errors);
  // "2 of 5 apps change: 3 to create, 1 to delete".
  [[nodiscard]] std::string summary() const;
  [[nodiscard]] bool changes_objects() const;
  // Returns whether all went well.
  bool print_outcome(const stack::Outcome& outcome, Duration elapsed);
  // `outcome` is null if it has not run.
  void fill_document(const stack::Outcome* outcome);

 private:
  [[nodiscard]] DeployPrinter printer_for(const stack::App& app) const;
  [[nodiscard]] std::string unchanged_line() const;

  const stack::Plan& plan_;
  DisplayOptions options_;
  Console& console_;
};

}  // namespace davit::cli
