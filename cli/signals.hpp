// Ctrl-C and SIGTERM. They end the process at once, unless it is writing: then the first asks it to stop.
#pragma once

namespace davit::cli {

void handle_signals();
void set_writing(bool writing);

// The signal that asked the run to stop, or 0.
int stop_signal();

}  // namespace davit::cli
