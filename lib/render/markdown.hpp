// A plan as a comment for a pull request. No name or value can put markup into it.
#pragma once

#include "render/impact.hpp"

namespace davit::render {

// GitHub takes 65,536 characters.
constexpr std::size_t longest_comment = 65'000;

// The impact comes first, then what takes something away, then images and replicas; what comes last is cut first.
// `errors` say why it may not run.
std::string plan_markdown(const plan::Plan& plan, const std::string& title, const Diagnostics& errors,
                          std::size_t context);

// Several in one comment: a table of the apps, the findings about them all, the impact, and each app's detail in a
// fold. The comment says what it has left out, and the detail goes first.
std::string plans_markdown(const std::string& title, const std::vector<std::string>& conclusion,
                           const plan::Findings& findings, const Diagnostics& errors, const std::vector<AppPlan>& apps,
                           std::size_t context);

std::string errors_markdown(const Diagnostics& errors);

}  // namespace davit::render
