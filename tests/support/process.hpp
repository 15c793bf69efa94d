// Child processes and scratch folders for tests.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <sys/types.h>
#include <vector>

#include <doctest/doctest.h>

namespace davit::test {

using Words = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;

// Splits at spaces.
Words words(std::string_view line);

std::size_t occurrences(const std::string& text, std::string_view part);

class Folder {
 public:
  Folder();
  ~Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  [[nodiscard]] std::string path(const std::string& name = "") const { return (path_ / name).string(); }
  // Returns the file's path. A script is made executable.
  std::string write(const std::string& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

struct Ran {
  int code = 0;
  std::string out;
  std::string err;

  [[nodiscard]] std::string all() const { return out + err; }
};

// Assertions that show the whole output when they fail: CHECK(exited(ran, 1)).
struct Evidence {
  bool holds;
  std::string evidence;

  explicit operator bool() const { return holds; }
};

doctest::String toString(const Evidence& checked);

Evidence exited(const Ran& ran, int code = 0);
Evidence says(const std::string& text, std::string_view part);
// For text that is no program's output, or the output of a run whose end has been checked.
Evidence omits(const std::string& text, std::string_view part);
// The program exited with `code`, and neither of its streams holds the part. One that fails early omits everything.
Evidence omits(const Ran& ran, std::string_view part, int code = 0);
// It exited with 1, and its output holds each part.
Evidence refused(const Ran& ran, std::initializer_list<std::string_view> parts);

// Throws unless the program exited with `code`. For checks of one stream: omits(ended(ran).err, "warning").
Ran ended(Ran ran, int code = 0);

// Polls, and gives up after a minute.
bool eventually(const std::function<bool()>& condition);

// It has a session of its own, and none of the variables through which the user's cluster or proxy could be reached.
// If it prints a sanitizer's report, the test fails.
class Process {
 public:
  enum class Input : std::uint8_t {
    pipe,
    terminal,
    screen,  // A terminal of 80 by 24 for the output too, all of which is then in `out`.
  };

  Process(const Words& command, const Variables& variables, Input input = Input::pipe);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  void type(std::string_view text) const;
  void close_input();
  void resize(unsigned short columns, unsigned short rows) const;
  void signal(int number) const;
  [[nodiscard]] bool running();
  [[nodiscard]] Ran so_far() const;
  // Waits until it has printed `part`; false if it ends first.
  bool prints(std::string_view part);
  Ran wait();

 private:
  Folder folder_;
  pid_t pid_ = 0;
  int input_ = -1;
  int code_ = 0;
  bool has_screen_ = false;
  mutable std::string shown_;
};

Ran run(const Words& command, std::string_view input = "", const Variables& variables = {});

}  // namespace davit::test
