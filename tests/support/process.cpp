#include "support/process.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <fcntl.h>
#include <fstream>
#include <poll.h>
#include <spawn.h>
#include <stdexcept>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <utility>

#include "base/text.hpp"
#include "source/files.hpp"

namespace davit::test {
namespace {

namespace fs = std::filesystem;

std::vector<char*> pointers_to(Words& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

Words environment_with(Variables variables) {
  variables.try_emplace("KUBECONFIG", "/dev/null");
  variables.try_emplace("TERM", "xterm");
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string line = *each;
    const std::string name = line.substr(0, line.find('='));
    if (!name.starts_with("KUBE") && !name.starts_with("KAPP_") && !name.starts_with("HELM_") &&
        !name.starts_with("SOPS_") && !name.ends_with("_COLOR") && !lower(name).ends_with("_proxy")) {
      variables.try_emplace(name, line.substr(name.size() + 1));
    }
  }
  Words lines;
  for (const auto& [name, value] : variables) lines.push_back(join({name, value}, "="));
  return lines;
}

int code_of(int status) { return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status); }

bool has_sanitizer_report(const std::string& output) {
  return contains(output, "Sanitizer:") || contains(output, ": runtime error: ");
}

}  // namespace

Words words(std::string_view line) {
  Words parts = split(line, ' ');
  std::erase(parts, "");
  return parts;
}

std::size_t occurrences(const std::string& text, std::string_view part) {
  return (text.size() - replace_all(text, part, "").size()) / part.size();
}

Folder::Folder() {
  std::string pattern = (fs::temp_directory_path() / "davit-test-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make a scratch folder");
  path_ = pattern;
}

Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string Folder::write(const std::string& name, std::string_view content) const {
  fs::create_directories((path_ / name).parent_path());
  std::ofstream(path_ / name, std::ios::binary) << content;
  if (content.starts_with("#!")) fs::permissions(path_ / name, fs::perms::owner_all);
  return path(name);
}

doctest::String toString(const Evidence& checked) { return checked.evidence.c_str(); }

Evidence exited(const Ran& ran, int code) {
  return {ran.code == code, "exit code " + std::to_string(ran.code) + "\n" + ran.all()};
}
Evidence says(const std::string& text, std::string_view part) { return {contains(text, part), "\n" + text}; }
Evidence omits(const std::string& text, std::string_view part) { return {!contains(text, part), "\n" + text}; }

Evidence omits(const Ran& ran, std::string_view part, int code) {
  Evidence checked = exited(ran, code);
  checked.holds = checked.holds && !contains(ran.all(), part);
  return checked;
}

Ran ended(Ran ran, int code) {
  if (const Evidence checked = exited(ran, code); !checked)
    throw std::runtime_error("expected exit code " + std::to_string(code) + ", but got " + checked.evidence);
  return ran;
}

Evidence refused(const Ran& ran, std::initializer_list<std::string_view> parts) {
  Evidence checked = exited(ran, 1);
  for (const std::string_view part : parts) {
    if (!contains(ran.all(), part)) checked = {false, "lacks \"" + std::string(part) + "\"; " + checked.evidence};
  }
  return checked;
}

bool eventually(const std::function<bool()>& condition) {
  using Clock = std::chrono::steady_clock;
  using namespace std::chrono_literals;
  const Clock::time_point deadline = Clock::now() + 1min;
  for (Clock::time_point asked = Clock::now(); !condition(); asked = Clock::now()) {
    if (Clock::now() > deadline) return false;
    // A condition that runs a program is asked less often, so that it leaves the cores to what it waits for.
    std::this_thread::sleep_for(std::clamp<Clock::duration>(3 * (Clock::now() - asked), 50ms, 1s));
  }
  return true;
}

Process::Process(const Words& command, const Variables& variables, Input input) : has_screen_(input == Input::screen) {
  std::array<int, 2> ends{};
  if (input != Input::pipe) {
    ends[1] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    unlockpt(ends[1]);
    ends[0] = open(ptsname(ends[1]), O_RDWR | O_NOCTTY | O_CLOEXEC);
  } else if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw std::runtime_error("cannot make a pipe");
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, folder_.write("out", "").c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, folder_.write("err", "").c_str(), O_WRONLY, 0);
  input_ = ends[1];
  if (has_screen_) {
    resize(80, 24);
    // Opened anew in the child's session, it becomes the terminal whose Ctrl-C reaches the child.
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, ptsname(ends[1]), O_RDWR, 0);
    for (const int output : {STDOUT_FILENO, STDERR_FILENO}) {
      posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, output);
    }
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  Words arguments = command;
  Words lines = environment_with(variables);
  const int failure = posix_spawnp(&pid_, arguments[0].c_str(), &actions, &attributes, pointers_to(arguments).data(),
                                   pointers_to(lines).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  close(ends[0]);
  if (failure != 0) throw std::runtime_error("cannot run " + command[0]);
}

Process::~Process() {
  close_input();
  if (running()) signal(SIGTERM);
  if (pid_ != 0) waitpid(pid_, nullptr, 0);
  // A sanitizer exits with 1, as a refusal does, and many tests look only at the output.
  const std::string errors = has_screen_ ? shown_ : source::read_file(folder_.path("err"));
  if (has_sanitizer_report(errors)) FAIL_CHECK(errors);
}

void Process::type(std::string_view text) const {
  while (!text.empty()) {
    const ssize_t count = write(input_, text.data(), text.size());
    if (count < 0) return;
    text.remove_prefix(static_cast<std::size_t>(count));
  }
}

void Process::close_input() {
  if (input_ >= 0) close(std::exchange(input_, -1));
}

void Process::resize(unsigned short columns, unsigned short rows) const {
  const winsize size{.ws_row = rows, .ws_col = columns};
  ioctl(input_, TIOCSWINSZ, &size);
}

void Process::signal(int number) const {
  if (pid_ != 0) kill(pid_, number);
}

bool Process::running() {
  int status = 0;
  if (pid_ != 0 && waitpid(pid_, &status, WNOHANG) == pid_) {
    pid_ = 0;
    code_ = code_of(status);
  }
  return pid_ != 0;
}

Ran Process::so_far() const {
  std::array<char, 4096> block{};
  for (pollfd waiting{input_, POLLIN}; has_screen_ && poll(&waiting, 1, 0) > 0;) {
    const ssize_t count = read(input_, block.data(), block.size());
    if (count <= 0) break;
    shown_.append(block.data(), static_cast<std::size_t>(count));
  }
  if (has_screen_) return {code_, shown_};
  return {code_, source::read_file(folder_.path("out")), source::read_file(folder_.path("err"))};
}

bool Process::prints(std::string_view part) {
  eventually([&] { return !running() || contains(so_far().all(), part); });
  return contains(so_far().all(), part);
}

Ran Process::wait() {
  // A terminal that nobody reads would hold it up.
  if (has_screen_) eventually([&] { return so_far().code != 0 || !running(); });
  int status = 0;
  if (pid_ != 0 && waitpid(std::exchange(pid_, 0), &status, 0) > 0) code_ = code_of(status);
  return so_far();
}

Ran run(const Words& command, std::string_view input, const Variables& variables) {
  Process process(command, variables);
  process.type(input);
  process.close_input();
  return process.wait();
}

}  // namespace davit::test
