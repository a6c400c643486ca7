// Runs a command without what gVisor lacks: MADV_WIPEONFORK, and locks on open file descriptions.

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>

#include "named.hpp"

namespace {

void refuse(std::uint32_t call, std::uint32_t argument, std::uint32_t value) {
  const std::uint32_t offset = std::uint32_t{offsetof(seccomp_data, args)} + 8 * argument;
  std::array<sock_filter, 6> rules{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
                                    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{rules.size(), rules.data()};
  require(::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

}  // namespace

int main(int, char** argv) {
  require(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  refuse(SYS_madvise, 2, MADV_WIPEONFORK);
  refuse(SYS_fcntl, 1, F_OFD_SETLK);
  refuse(SYS_fcntl, 1, F_OFD_GETLK);
  return ::execv(argv[1], argv + 1);
}
