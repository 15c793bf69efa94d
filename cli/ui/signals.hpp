// Ctrl-C and SIGTERM. They end the process at once, unless it is writing: then the first asks it to stop.
#pragma once

#include <stop_token>
#include <string>
#include <string_view>

namespace davit::cli {

void handle_signals();
void set_writing(bool writing);

// What to print on standard output if a signal ends the process at once.
void set_exit_document(std::string text);

// Whether a live view stands below the cursor, which a signal has to erase.
void set_drawn(bool drawn);
constexpr std::string_view erase_below = "\r\x1b[J";

std::stop_token stop_token();
// The signal that asked the run to stop, or 0.
int stop_signal();

}  // namespace davit::cli
