#include <csignal>
#include <fcntl.h>
#include <malloc.h>
#include <nss.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "process/system.hpp"

namespace davit::process {

int open_pipe(std::array<int, 2>& ends) { return pipe2(ends.data(), O_CLOEXEC); }

int open_memory_file() { return memfd_create("input", MFD_CLOEXEC); }

void end_with_parent() { prctl(PR_SET_PDEATHSIG, SIGKILL); }

void execute(char* const* arguments, char* const* variables) { execvpe(arguments[0], arguments, variables); }

void prepare_c_library() {
  // Sweeping glibc's fast bins, which JSON fills with small blocks, costs more than they save.
  mallopt(M_MXFAST, 0);
#ifdef DAVIT_STATIC
  // These two are built in. Any other that nsswitch.conf names would be loaded from a system with another glibc.
  __nss_configure_lookup("hosts", "files dns");
#endif
}

}  // namespace davit::process
