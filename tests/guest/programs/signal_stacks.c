// Uses alternate signal stacks with no room to spare, and counts the bytes that were overwritten
// below.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { margin = 32768, untouched = 0x5a };
static char memory[margin + 65536];
static _Atomic int is_ready;

static void use_stack_of(size_t size) {
  sigaltstack(&(stack_t){.ss_sp = memory + margin, .ss_size = size}, 0);
}

static void compute(void) {
  for (volatile long n = 0; n < 100000000; ++n) continue;
}

static void fill_the_stack(int signal) {
  char here;
  volatile char rest[&here - (memory + margin) - 512];
  rest[0] = 1;
  compute();
}

static void* wait_to_be_cancelled(void* unused) {
  use_stack_of(4096);
  is_ready = 1;
  for (;;) pause();
}

int main(int count, char** arguments) {
  memset(memory, untouched, sizeof memory);
  if (strcmp(arguments[1], "handler") == 0) {
    use_stack_of(65536);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = fill_the_stack, .sa_flags = SA_ONSTACK},
              0);
    raise(SIGALRM);
  } else if (strcmp(arguments[1], "disabled") == 0) {
    use_stack_of(65536);
    stack_t present;
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, 0);
    if (sigaltstack(0, &present) != 0 || present.ss_flags != SS_DISABLE) return 1;
    use_stack_of(65536);
    compute();
  } else {
    for (int n = 0; n < 2; ++n, is_ready = 0) {
      pthread_t thread;
      pthread_create(&thread, 0, wait_to_be_cancelled, 0);
      while (!is_ready) usleep(1000);
      usleep(20000);
      pthread_cancel(thread);
      pthread_join(thread, 0);
    }
  }
  int overwritten = 0;
  for (int at = 0; at < margin; ++at) overwritten += memory[at] != untouched;
  printf("%d\n", overwritten);
}
