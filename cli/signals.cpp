#include "signals.hpp"

#include <csignal>
#include <string_view>
#include <unistd.h>

#include "command.hpp"

namespace davit::cli {
namespace {

volatile std::sig_atomic_t is_writing = 0;
volatile std::sig_atomic_t received = 0;

void on_signal(int number) {
  if (is_writing == 0 || received != 0) _exit(exit_signalled + number);
  received = number;
  constexpr std::string_view message = "\nstopping after the writes under way; interrupt again to quit at once\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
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
  if (!writing && received != 0) _exit(exit_signalled + received);
}

int stop_signal() { return received; }

}  // namespace davit::cli
