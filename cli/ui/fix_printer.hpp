// What the doctor is going to change, and its progress.
#pragma once

#include "doctor/finalizers.hpp"
#include "doctor/fix.hpp"
#include "ui/deploy_printer.hpp"

namespace davit::cli {

class FixPrinter : public deploy::Reporter {
 public:
  explicit FixPrinter(Console& console) : console_(console), progress_({}, console) {}

  void on(const AppName& app, const deploy::Event& event) override;

  // In full, since a history may be forged.
  void print(const doctor::FixPlan& plan);
  void print(const std::vector<doctor::Removal>& removals, const CommandLine& flags);

 private:
  // Whoever is asked has to see the plan, and a JSON document comes only at the end.
  std::ostream& out() { return console_.format() == Format::text ? console_.out() : console_.err(); }
  void print(const std::string& title, const plan::Plan& plan);

  Console& console_;
  DeployPrinter progress_;
};

}  // namespace davit::cli
