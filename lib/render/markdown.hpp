// A plan as a comment for a pull request. No name or value can put markup into it.
#pragma once

#include "plan/plan.hpp"

namespace davit::render {

// GitHub takes 65,536 characters.
constexpr std::size_t longest_comment = 65'000;

// What takes something away comes first, and is the last to be cut.
std::string plan_markdown(const plan::Plan& plan, const std::string& title, std::size_t context);

std::string errors_markdown(const Diagnostics& errors);

}  // namespace davit::render
