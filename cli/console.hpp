// The user's terminal or pipeline. Results go to standard output; progress and errors go to standard error.
#pragma once

#include <string>

#include "base/error.hpp"
#include "render/text.hpp"

namespace davit::cli {

class Console {
 public:
  // `when` is the value of --color.
  void choose_colour(const std::string& when);
  [[nodiscard]] render::Style out_style() const { return out_style_; }
  [[nodiscard]] render::Style err_style() const { return err_style_; }

  void notice(const std::string& text) const;
  void warn(const Diagnostic& warning) const;
  void warn(const Diagnostics& warnings) const;
  void error(const Diagnostics& problems) const;

  // Asks on the terminal, which need not be standard input if that brought the manifests. Throws if there is none.
  [[nodiscard]] bool confirm(const std::string& question, bool input_is_taken) const;

 private:
  render::Style out_style_;
  render::Style err_style_;
};

}  // namespace davit::cli
