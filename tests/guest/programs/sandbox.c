// Installs a seccomp filter that kills for every call that it does not make itself, and then works.
// With more arguments, the filter kills only for timers, and it runs those as a command.
#define _GNU_SOURCE
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD_NUMBER BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)
#define RETURN(action) BPF_STMT(BPF_RET, SECCOMP_RET_##action)
#define FOR(call, action) BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_##call, 0, 1), RETURN(action)

static struct sock_filter narrow[] = {
    LOAD_NUMBER,         FOR(mmap, ALLOW),      FOR(munmap, ALLOW),     FOR(mprotect, ALLOW),
    FOR(madvise, ALLOW), FOR(brk, ALLOW),       FOR(futex, ALLOW),      FOR(write, ALLOW),
    FOR(exit, ALLOW),    FOR(getrandom, ALLOW), FOR(exit_group, ALLOW), FOR(rt_sigprocmask, ALLOW),
    RETURN(KILL_PROCESS)};
static struct sock_filter wide[] = {LOAD_NUMBER, FOR(timer_create, KILL_PROCESS), RETURN(ALLOW)};

static _Atomic int has_started;

static void* work(void* unused) {
  for (int round = 0; round < 100; ++round) {
    char* volatile block = memset(malloc(1 << 22), 1, 1 << 22);
    free(block);
    has_started = 1;
    for (volatile int n = 0; n < 500000; ++n) continue;
  }
  return unused;
}

int main(int count, char** arguments) {
  struct sock_fprog filter = {sizeof narrow / sizeof *narrow, narrow};
  if (count > 2) filter = (struct sock_fprog){sizeof wide / sizeof *wide, wide};
  pthread_t thread;
  const int is_for_all_threads = strcmp(arguments[1], "seccomp") == 0;
  if (is_for_all_threads) {
    pthread_create(&thread, 0, work, 0);
    while (!has_started) continue;
  }
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (is_for_all_threads
          ? syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter)
          : prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
    return 1;
  if (count > 2) return execvp(arguments[2], arguments + 2);
  work(0);
  if (is_for_all_threads) pthread_join(thread, 0);
  return write(1, "0\n", 2) != 2;
}
