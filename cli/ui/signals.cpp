#include "ui/signals.hpp"

#include <atomic>
#include <csignal>
#include <unistd.h>
#include <utility>

#include "args/command.hpp"

namespace davit::cli {
namespace {

volatile std::sig_atomic_t is_writing = 0;
volatile std::sig_atomic_t received = 0;

volatile std::sig_atomic_t is_drawn = 0;
std::stop_source stop_source;
std::atomic<const std::string*> exit_document = nullptr;

void write_all(int file, std::string_view text) {
  [[maybe_unused]] const auto written = write(file, text.data(), text.size());
}

[[noreturn]] void quit(int number) {
  if (const std::string* document = exit_document.load()) write_all(STDOUT_FILENO, *document);
  _exit(exit_signalled + number);
}

void on_signal(int number) {
  if (is_drawn != 0) write_all(STDERR_FILENO, erase_below);
  if (is_writing == 0 || received != 0) quit(number);
  received = number;
  // Nothing registers a stop_callback, so this only sets a flag, which a handler may.
  stop_source.request_stop();
  if (is_drawn == 0) write_all(STDERR_FILENO, "\n");
  write_all(STDERR_FILENO, "stopping after the writes under way; interrupt again to quit at once\n");
}

}  // namespace

void handle_signals() {
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // A reader that leaves, such as head, must not kill a deploy halfway.
  action.sa_handler = SIG_IGN;
  sigaction(SIGPIPE, &action, nullptr);
}

void set_writing(bool writing) {
  is_writing = writing ? 1 : 0;
  if (!writing && received != 0) quit(received);
}

void set_exit_document(std::string text) {
  static std::string kept;
  exit_document = nullptr;
  kept = std::move(text);
  exit_document = &kept;
}

void set_drawn(bool drawn) { is_drawn = drawn ? 1 : 0; }

std::stop_token stop_token() { return stop_source.get_token(); }

int stop_signal() { return received; }

}  // namespace davit::cli
