#include "console.hpp"

#include <fstream>
#include <iostream>
#include <unistd.h>

#include "base/environment.hpp"
#include "base/text.hpp"

namespace davit::cli {

void Console::choose_colour(const std::string& when) {
  if (!is_among(when, {"auto", "always", "never", "true", "false"})) {
    throw Error("--color: expected auto, always or never, not \"" + when + "\"");
  }
  const bool follows_terminal =
      is_among(when, {"auto", "true"}) && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
  out_style_.colour = when == "always" || (follows_terminal && isatty(STDOUT_FILENO) == 1);
  err_style_.colour = when == "always" || (follows_terminal && isatty(STDERR_FILENO) == 1);
}

void Console::notice(const std::string& text) const { std::cerr << err_style_(text) + "\n"; }

void Console::warn(const Diagnostic& warning) const { render::print_warning(std::cerr, warning, err_style_); }

void Console::warn(const Diagnostics& warnings) const {
  for (const Diagnostic& warning : warnings) warn(warning);
}

void Console::error(const Diagnostics& problems) const {
  for (const Diagnostic& problem : problems) render::print_error(std::cerr, problem, err_style_);
}

bool Console::confirm(const std::string& question, bool input_is_taken) const {
  std::ifstream terminal;
  if (input_is_taken && isatty(STDERR_FILENO) == 1) terminal.open("/dev/tty");
  if (!terminal.is_open() && (input_is_taken || isatty(STDIN_FILENO) != 1)) {
    throw Error("there is no terminal to ask for approval on", "Pass --yes to go ahead without asking.");
  }
  std::cerr << err_style_(question) << " [y/N] ";
  std::string answer;
  if (!std::getline(terminal.is_open() ? terminal : std::cin, answer)) std::cerr << '\n';
  return is_among(lower(trim(answer)), {"y", "yes"});
}

}  // namespace davit::cli
