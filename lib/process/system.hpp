// What POSIX does not offer. linux.cpp is the one file that another system would need its own form of.
#pragma once

#include <array>

namespace davit::process {

// These return -1, and set errno, if they fail. Their descriptors are closed by an exec.
int open_pipe(std::array<int, 2>& ends);
// A file that is only in memory.
int open_memory_file();

// For a child between fork and exec, which may not allocate.
void signal_at_end_of_parent(int number);
// From now on, a descendant whose parent ends becomes a child of the caller.
void adopt_orphans();
// Returns whether there was one.
bool kill_children();
void close_from(int lowest);
void execute(char* const* arguments, char* const* variables);

// Sets the C library up for davit. To be called first.
void prepare_c_library();

}  // namespace davit::process
