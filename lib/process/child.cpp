#include "process/child.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <mutex>
#include <optional>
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
constexpr std::size_t block_size = std::size_t{64} * 1024;
constexpr int end_all = SIGUSR1;  // To a keeper.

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
  bool is_awaited = false;           // The program has not ended before this has.

  void transfer() {
    std::array<char, block_size> block;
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

  void connect(int target, std::string_view unwritten, std::string* collected, bool is_awaited = false) {
    std::array<int, 2> ends{};
    if (open_pipe(ends) != 0) throw cannot_run(program_, errno);
    const bool reads = collected != nullptr;
    channels.push_back({Descriptor(ends[reads ? 0 : 1]), unwritten, collected, is_awaited});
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

// What a keeper tells davit. Only the first counts.
struct Fate {
  int cause = 0;  // The errno, if the program cannot be started.
  int status = 0;
};

void tell(int pipe, Fate fate) { [[maybe_unused]] const ssize_t written = write(pipe, &fate, sizeof fate); }

[[noreturn]] void keep(pid_t child, int fate_pipe, const sigset_t& awaited) {
  for (int number = 0; sigwait(&awaited, &number) == 0 && number != end_all;) {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended != child) continue;
      tell(fate_pipe, {.status = status});
      close(fate_pipe);
    }
  }
  while (kill_children()) wait(nullptr);
  _exit(0);
}

// The program runs under a keeper, which can end all its descendants, even after davit was killed. A process group of
// its own would do that too, but would cut the program off from the terminal, where it may ask for a password.
// Returns the keeper.
pid_t start(const Program& program, const Plumbing& plumbing, int fate_pipe) {
  std::vector<std::string> arguments = program.arguments;
  std::vector<std::string> variables = environment_with(program.variables);
  const std::vector<char*> argv = pointers_to(arguments);
  const std::vector<char*> envp = pointers_to(variables);
  const pid_t davit = getpid();
  if (const pid_t keeper = fork(); keeper != 0) return keeper > 0 ? keeper : throw cannot_run(program, errno);

  // Other threads may have held locks, so nothing here allocates.
  sigset_t blocked;
  sigset_t usual;
  sigemptyset(&blocked);
  for (const int number : {SIGCHLD, end_all, SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&blocked, number);
  pthread_sigmask(SIG_BLOCK, &blocked, &usual);
  std::signal(SIGCHLD, SIG_DFL);
  signal_at_end_of_parent(end_all);
  adopt_orphans();
  if (getppid() != davit) _exit(1);
  for (const auto& [target, source] : plumbing.of_child) dup2(source.number(), target);
  const pid_t keeper = getpid();
  const pid_t child = fork();
  if (child == 0) {
    for (const int number : {SIGINT, SIGTERM, SIGPIPE}) std::signal(number, SIG_DFL);
    pthread_sigmask(SIG_SETMASK, &usual, nullptr);
    signal_at_end_of_parent(SIGKILL);
    fcntl(fate_pipe, F_SETFD, FD_CLOEXEC);
    if (getppid() == keeper && (program.folder.empty() || chdir(program.folder.c_str()) == 0))
      execute(argv.data(), envp.data());
  }
  if (child <= 0) tell(fate_pipe, {.cause = errno});
  if (child == 0) _exit(1);
  // The keeper must hold open no pipe of this program, or of another.
  dup2(fate_pipe, 0);
  close_from(child > 0 ? 1 : 0);
  keep(child, 0, blocked);
}

// Unless the program has ended, all that it started goes with the keeper.
struct Keeper {
  explicit Keeper(pid_t started) : id(started) {}
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  ~Keeper() {
    kill(id, has_ended ? SIGKILL : end_all);
    while (waitpid(id, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  pid_t id;
  bool has_ended = false;
};

// Returns false once the awaited channels have ended, and the others have nothing more for now.
bool transfer_some(std::vector<Channel>& channels) {
  std::vector<pollfd> polled;
  bool awaits = false;
  for (const Channel& each : channels) {
    polled.push_back({each.end.number(), static_cast<short>(each.collected != nullptr ? POLLIN : POLLOUT), 0});
    awaits = awaits || (each.is_awaited && each.end.number() >= 0);
  }
  const int ready = poll(polled.data(), polled.size(), awaits ? 50 : 0);
  for (std::size_t i = 0; i < channels.size(); ++i) {
    if (polled[i].revents != 0) channels[i].transfer();
  }
  return awaits || ready != 0;
}

// Programs that print much take turns, so that many cannot use up the memory together.
void serve(const Program& program, std::vector<Channel>& channels, Ended& ended) {
  using Clock = std::chrono::steady_clock;
  constexpr std::size_t much_output = std::size_t{8} << 20U;
  static std::mutex one_at_a_time;
  std::unique_lock turn(one_at_a_time, std::defer_lock);
  Clock::time_point deadline = Clock::now() + program.timeout;
  while (transfer_some(channels)) {
    const std::size_t size = ended.output.size() + ended.errors.size();
    const Clock::time_point now = Clock::now();
    if (size > most_output)
      throw Error(fmt::format("{} printed more than {} MiB", program.description, most_output >> 20U));
    if (now > deadline) {
      throw Error(fmt::format("{} gave no answer in {}", program.description, format_duration(program.timeout)),
                  std::string(trim(ended.errors + program.timeout_hint)));
    }
    if (size <= much_output || turn.owns_lock()) continue;
    turn.lock();
    deadline += Clock::now() - now;
    // Growing by doubling would take three times as much.
    (ended.output.size() > ended.errors.size() ? ended.output : ended.errors).reserve(most_output + block_size);
  }
  for (std::string* each : {&ended.output, &ended.errors}) each->shrink_to_fit();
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
  plumbing.connect(STDOUT_FILENO, "", &ended.output, /*is_awaited=*/!program.may_leave_agent);
  if (!program.shares_errors) plumbing.connect(STDERR_FILENO, "", &ended.errors);
  int next = first_input;
  for (const Input& input : program.inputs) {
    input.is_read_again ? plumbing.give_file(next++, input.bytes) : plumbing.connect(next++, input.bytes, nullptr);
  }
  std::string told;
  plumbing.connect(next, "", &told, /*is_awaited=*/true);

  Keeper keeper(start(program, plumbing, next));
  plumbing.of_child.clear();
  serve(program, plumbing.channels, ended);
  keeper.has_ended = true;
  Fate fate{.status = SIGKILL};  // As for a program whose keeper was killed.
  if (told.size() >= sizeof fate) std::memcpy(static_cast<void*>(&fate), told.data(), sizeof fate);
  if (fate.cause == ENOENT) throw NotInstalled(cannot_run(program, fate.cause).problems());
  if (fate.cause != 0) throw cannot_run(program, fate.cause);
  ended.succeeded = fate.status == 0;
  if (WIFSIGNALED(fate.status)) ended.errors += fmt::format("ended by signal {}\n", WTERMSIG(fate.status));
  return ended;
}

}  // namespace davit::process
