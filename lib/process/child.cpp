#include "process/child.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <functional>
#include <poll.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "process/system.hpp"

namespace davit::process {
namespace {

constexpr int first_input = 3;
constexpr std::size_t most_output = std::size_t{256} << 20U;

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }
  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

Error cannot_run(const Program& program, int cause) {
  return Error(fmt::format("cannot run {}: {}", program.description, std::generic_category().message(cause)));
}

// davit's end of a pipe, which is closed once all is written or read.
struct Channel {
  Descriptor end;
  std::string_view unwritten;
  std::string* collected = nullptr;  // Null for one that is written.

  void transfer() {
    std::array<char, std::size_t{64} * 1024> block;
    const ssize_t count = collected != nullptr ? read(end.number(), block.data(), block.size())
                                               : write(end.number(), unwritten.data(), unwritten.size());
    if (count <= 0) {
      if (count == 0 || (errno != EINTR && errno != EAGAIN)) end = Descriptor();
    } else if (collected != nullptr) {
      collected->append(block.data(), static_cast<std::size_t>(count));
    } else {
      unwritten.remove_prefix(static_cast<std::size_t>(count));
    }
  }
};

// The descriptors of a child that is yet to be started.
class Plumbing {
 public:
  explicit Plumbing(const Program& program) : program_(program) {}

  void give(int target, const Descriptor& source) {
    // Above all the targets, so that putting one in its place does not close another.
    const int lowest = first_input + static_cast<int>(program_.inputs.size()) + 1;
    const int copy = source.number() < 0 ? -1 : fcntl(source.number(), F_DUPFD_CLOEXEC, lowest);
    if (copy < 0) throw cannot_run(program_, errno);
    of_child.emplace_back(target, Descriptor(copy));
  }

  void connect(int target, std::string_view unwritten, std::string* collected) {
    std::array<int, 2> ends{};
    if (open_pipe(ends) != 0) throw cannot_run(program_, errno);
    const bool reads = collected != nullptr;
    channels.push_back({Descriptor(ends[reads ? 0 : 1]), unwritten, collected});
    fcntl(channels.back().end.number(), F_SETFL, O_NONBLOCK);
    give(target, Descriptor(ends[reads ? 1 : 0]));
  }

  void give_file(int target, std::string_view bytes) {
    const Descriptor file(open_memory_file());
    if (pwrite(file.number(), bytes.data(), bytes.size(), 0) != std::ssize(bytes)) throw cannot_run(program_, errno);
    give(target, file);
  }

  std::vector<Channel> channels;
  std::vector<std::pair<int, Descriptor>> of_child;

 private:
  const Program& program_;
};

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> lines;
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string line = *each;
    if (!variables.contains(line.substr(0, line.find('=')))) lines.push_back(line);
  }
  for (const auto& [name, value] : variables) lines.push_back(fmt::format("{}={}", name, value));
  return lines;
}

// If the program cannot be started, the child writes its errno to the descriptor `failure`.
pid_t start(const Program& program, const Plumbing& plumbing, int failure) {
  std::vector<std::string> arguments = program.arguments;
  std::vector<std::string> variables = environment_with(program.variables);
  const std::vector<char*> argv = pointers_to(arguments);
  const std::vector<char*> envp = pointers_to(variables);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw cannot_run(program, errno);
  if (child > 0) return child;
  // Other threads may have held locks, so nothing here allocates.
  for (const int number : {SIGINT, SIGTERM, SIGPIPE}) std::signal(number, SIG_DFL);
  end_with_parent();
  for (const auto& [target, source] : plumbing.of_child) dup2(source.number(), target);
  fcntl(failure, F_SETFD, FD_CLOEXEC);
  if (getppid() == parent && (program.folder.empty() || chdir(program.folder.c_str()) == 0))
    execute(argv.data(), envp.data());
  const int cause = errno;
  _exit(write(failure, &cause, sizeof cause) > 0 ? 1 : 2);
}

// Serves the channels until the child exits or `must_end` says so. Returns its status, if it has exited.
std::optional<int> serve(pid_t child, std::vector<Channel>& channels, const std::function<bool()>& must_end) {
  std::optional<int> status;
  while (!must_end()) {
    std::vector<pollfd> polled;
    bool is_read = false;
    for (const Channel& each : channels) {
      polled.push_back({each.end.number(), static_cast<short>(each.collected != nullptr ? POLLIN : POLLOUT), 0});
      is_read = is_read || (each.collected != nullptr && each.end.number() >= 0);
    }
    const int ready = poll(polled.data(), polled.size(), status ? 0 : (is_read ? 50 : 1));
    for (std::size_t i = 0; i < channels.size(); ++i) {
      if (polled[i].revents != 0) channels[i].transfer();
    }
    // An agent that it has started may keep the pipes open for good.
    if (status && ready == 0) break;
    if (int raw = 0; !status && waitpid(child, &raw, WNOHANG) == child) status = raw;
  }
  return status;
}

}  // namespace

std::string Program::add_input(Input input) {
  inputs.push_back(std::move(input));
  return fmt::format("/dev/fd/{}", first_input + std::ssize(inputs) - 1);
}

Ended run(const Program& program) {
  Ended ended;
  Plumbing plumbing(program);
  if (!program.shares_input) plumbing.give(STDIN_FILENO, Descriptor(open("/dev/null", O_RDONLY | O_CLOEXEC)));
  plumbing.connect(STDOUT_FILENO, "", &ended.output);
  if (!program.shares_errors) plumbing.connect(STDERR_FILENO, "", &ended.errors);
  int next = first_input;
  for (const Input& input : program.inputs) {
    input.is_read_again ? plumbing.give_file(next++, input.bytes) : plumbing.connect(next++, input.bytes, nullptr);
  }
  std::string failure;
  plumbing.connect(next, "", &failure);

  const pid_t child = start(program, plumbing, next);
  plumbing.of_child.clear();
  const auto deadline = std::chrono::steady_clock::now() + program.timeout;
  const auto is_too_much = [&] { return ended.output.size() + ended.errors.size() > most_output; };
  const std::optional<int> status =
      serve(child, plumbing.channels, [&] { return is_too_much() || std::chrono::steady_clock::now() > deadline; });
  if (!status) {
    kill(child, SIGKILL);
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
  if (is_too_much()) throw Error(fmt::format("{} printed more than {} MiB", program.description, most_output >> 20U));
  if (!status) {
    throw Error(fmt::format("{} gave no answer in {}", program.description, format_duration(program.timeout)),
                std::string(trim(ended.errors + program.timeout_hint)));
  }
  if (int cause = 0; failure.size() == sizeof cause) {
    std::memcpy(&cause, failure.data(), sizeof cause);
    if (cause == ENOENT) throw NotInstalled(cannot_run(program, cause).problems());
    throw cannot_run(program, cause);
  }
  ended.succeeded = status == 0;
  if (WIFSIGNALED(*status)) ended.errors += fmt::format("ended by signal {}\n", WTERMSIG(*status));
  return ended;
}

}  // namespace davit::process
