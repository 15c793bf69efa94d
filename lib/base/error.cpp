#include "base/error.hpp"

#include <utility>

namespace davit {

std::string Location::str() const { return line > 0 ? file + ":" + std::to_string(line) : file; }

Error::Error(std::string message, std::string hint, Location where)
    : problems_{{std::move(message), std::move(where), std::move(hint)}} {}

Error::Error(Diagnostics problems) : problems_(std::move(problems)) {}

void throw_if_any(Diagnostics problems) {
  if (!problems.empty()) throw Error(std::move(problems));
}

}  // namespace davit
