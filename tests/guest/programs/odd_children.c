// Starts children as a browser does, and counts those that died.
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int has_died(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status != 0;
}

static int leave(void* unused) { _exit(0); }

static pid_t start_without_thread_storage(void) {
  static _Alignas(16) char stack[65536];
  static _Alignas(64) char zeros[32768];
  return clone(leave, stack + sizeof stack, CLONE_VM | CLONE_VFORK | CLONE_SETTLS | SIGCHLD, 0, 0,
               zeros + sizeof zeros / 2, 0);
}

static pid_t start_with_default_handlers(void) {
  const pid_t child = fork();
  if (child != 0) return child;
  const unsigned long by_default[4] = {0};
  for (int signal = 1; signal <= 64; ++signal) syscall(SYS_rt_sigaction, signal, by_default, 0, 8);
  while (clock() < CLOCKS_PER_SEC / 20) continue;
  _exit(0);
}

int main(int count, char** arguments) {
  const int clones = strcmp(arguments[1], "clone") == 0;
  int deaths = 0;
  for (int n = 0; n < 5; ++n)
    deaths += has_died(clones ? start_without_thread_storage() : start_with_default_handlers());
  printf("%d\n", deaths);
}
