// What davit says when something is wrong: a Diagnostic is one problem, and an Error carries one or more to main.
#pragma once

#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace davit {

// The text of one document, which is kept to find the lines of its fields.
struct DocumentText {
  std::shared_ptr<const std::string> file;
  std::string_view text;  // A part of `file`.
  int first_line = 0;
};

struct Location {
  std::string file;
  int line = 0;  // From 1; 0 when there is none.
  DocumentText document;

  // "file:line", "file" or "".
  [[nodiscard]] std::string str() const;
};

struct Diagnostic {
  std::string message;
  Location where;
  std::string hint;        // What to do about it. May have several lines.
  std::string attachment;  // Printed as it is, so that it can be copied into a file.
};

using Diagnostics = std::vector<Diagnostic>;

// All that davit throws is one of these.
class Error : public std::exception {
 public:
  explicit Error(std::string message, std::string hint = {}, Location where = {});
  explicit Error(Diagnostics problems);

  [[nodiscard]] const char* what() const noexcept override { return problems_.front().message.c_str(); }
  [[nodiscard]] const Diagnostics& problems() const { return problems_; }

 private:
  Diagnostics problems_;  // Never empty.
};

void throw_if_any(Diagnostics problems);

}  // namespace davit
