#include "source/load.hpp"

#include <future>

#include "base/containers.hpp"
#include "source/files.hpp"

namespace davit::source {
namespace {

manifest::Loaded parse(std::vector<manifest::File> files, Diagnostics problems, bool allow_empty) {
  const std::string first_file = files.size() == 1 ? files.front().name : "";
  manifest::Loaded loaded = manifest::objects_in(std::move(files));
  append(problems, std::move(loaded.problems));
  throw_if_any(std::move(problems));
  if (loaded.objects.empty() && !allow_empty) {
    throw Error("the input holds no objects",
                "If a command before the pipe made it, check that command. To remove an app, use davit delete.",
                {first_file});
  }
  return loaded;
}

}  // namespace

manifest::Loaded load(const Files& files, const std::function<void()>& meanwhile) {
  if (files.inputs.empty()) {
    meanwhile();
    return {};
  }
  // The bytes are read first: what pipes them in may take long, and a credential plugin may want the terminal.
  Diagnostics problems;
  std::vector<manifest::File> read = read_inputs(files.inputs, problems);
  const bool is_readable = problems.empty();
  auto parsing = std::async(std::launch::async | std::launch::deferred, parse, std::move(read), std::move(problems),
                            files.allow_empty);
  try {
    if (is_readable) meanwhile();
  } catch (const Error&) {
    parsing.get();
    throw;
  }
  return parsing.get();
}

}  // namespace davit::source
