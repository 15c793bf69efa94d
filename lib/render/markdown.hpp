// A plan as a comment for a pull request. No name or value can put markup into it.
#pragma once

#include "plan/plan.hpp"

namespace davit::render {

// GitHub takes 65,536 characters.
constexpr std::size_t longest_comment = 65'000;

// The impact comes first, then what takes something away, then images and replicas; what comes last is cut first.
// `errors` say why it may not run.
std::string plan_markdown(const plan::Plan& plan, const std::string& title, const Diagnostics& errors,
                          std::size_t context, std::size_t longest = longest_comment);

struct TitledPlan {
  std::string title;
  const plan::Plan* plan = nullptr;
  std::string name;  // Stands for it if it does not fit.
};
// Several in one comment, under the findings about them all. Those that delete come first, and the last are cut.
std::string plans_markdown(const std::string& title, const std::vector<std::string>& conclusion,
                           const plan::Findings& findings, const Diagnostics& errors, std::vector<TitledPlan> plans,
                           std::size_t context);
std::string errors_markdown(const Diagnostics& errors);

}  // namespace davit::render
