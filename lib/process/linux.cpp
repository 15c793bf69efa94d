#include <algorithm>
#include <csignal>
#include <fcntl.h>
#include <malloc.h>
#include <nss.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>
#include <utility>

#include "process/system.hpp"

namespace davit::process {

int open_pipe(std::array<int, 2>& ends) { return pipe2(ends.data(), O_CLOEXEC); }

int open_memory_file() { return memfd_create("input", MFD_CLOEXEC); }

void signal_at_end_of_parent(int number) { prctl(PR_SET_PDEATHSIG, number); }

void adopt_orphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

bool kill_children() {
  const int list = open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC);
  bool has_killed = false;
  pid_t child = 0;
  for (char next = 0; read(list, &next, 1) == 1;) {
    if (next != ' ') {
      child = (child * 10) + (next - '0');
    } else if (child > 0 && kill(std::exchange(child, 0), SIGKILL) == 0) {
      has_killed = true;
    }
  }
  close(list);
  return has_killed;
}

void close_from(int lowest) { closefrom(lowest); }

void execute(char* const* arguments, char* const* variables) { execvpe(arguments[0], arguments, variables); }

void prepare_c_library() {
  // Sweeping glibc's fast bins, which JSON fills with small blocks, costs more than they save.
  mallopt(M_MXFAST, 0);
  // Each app of a stack holds three files while its run is open, and many systems allow 1,024 unless asked for more.
  constexpr rlim_t most_files = 8192;
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < most_files) {
    files.rlim_cur = std::min(files.rlim_max, most_files);
    setrlimit(RLIMIT_NOFILE, &files);
  }
#ifdef DAVIT_STATIC
  // These two are built in. Any other that nsswitch.conf names would be loaded from a system with another glibc.
  __nss_configure_lookup("hosts", "files dns");
#endif
}

}  // namespace davit::process
