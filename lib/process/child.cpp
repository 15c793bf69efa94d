#include "process/child.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>

#include <fmt/core.h>

#include "base/error.hpp"

namespace davit::process {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> lines;
  for (char** previous_owners = environ; *previous_owners != nullptr; ++previous_owners) {
    const std::string line = *previous_owners;
    if (!variables.contains(line.substr(0, line.find('=')))) lines.push_back(line);
  }
  for (const auto& [name, value] : variables) lines.push_back(fmt::format("{}={}", name, value));
  return lines;
}

// Nothing if the writer falls silent for too long.
std::optional<std::string> read_to_end(int descriptor, Duration timeout) {
  std::string output;
  std::array<char, 4096> block{};
  for (;;) {
    pollfd readable{.fd = descriptor, .events = POLLIN};
    if (poll(&readable, 1, static_cast<int>(timeout / std::chrono::milliseconds(1))) == 0) return std::nullopt;
    const ssize_t count = read(descriptor, block.data(), block.size());
    if (count == 0 || (count < 0 && errno != EINTR)) return output;
    if (count > 0) output.append(block.data(), static_cast<std::size_t>(count));
  }
}

}  // namespace

std::optional<std::string> output_of(const Program& program) {
  std::vector<std::string> arguments = program.arguments;
  std::vector<std::string> variables = environment_with(program.variables);

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("cannot run " + program.description + ": too many open files");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  if (!program.shares_input) posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, arguments.front().c_str(), &actions, nullptr, pointers_to(arguments).data(),
                                   pointers_to(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  const std::optional<std::string> output = read_to_end(ends[0], program.silence_limit);
  close(ends[0]);
  if (failure != 0) {
    throw Error(fmt::format("cannot run {}: {}", program.description, std::generic_category().message(failure)),
                program.install_hint);
  }

  if (!output) kill(child, SIGKILL);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (!output)
    throw Error(fmt::format("{} gave no answer in {}", program.description, format_duration(program.silence_limit)));
  return status == 0 ? output : std::nullopt;
}

}  // namespace davit::process
