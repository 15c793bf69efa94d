// The plans of many apps on one screen: a line for each app, and then the impact of all.
#pragma once

#include "render/impact.hpp"
#include "render/plan_text.hpp"

namespace davit::render {

// '+' for an app that is new, '-' for one that goes, and '~'.
char sign_of(const AppPlan& app);

// An overview lists no record of Helm or kapp, so these are not counted among the objects that are deleted.
class StepCounts {
 public:
  void add(const plan::Step& step);
  [[nodiscard]] std::string summary() const;

 private:
  std::map<plan::Action, std::size_t> by_action_;
  std::size_t records_ = 0;
};

// "3 to update, 1 to delete".
std::string changes_of(const plan::Plan& plan);

// An app that is new or goes has only its line. Any other also has its changes, in brief.
void print_overview(std::ostream& out, const std::string& title, const std::vector<AppPlan>& apps,
                    std::size_t unchanged, const PlanLayout& layout, bool with_objects, Style style);

}  // namespace davit::render
