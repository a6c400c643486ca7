// Computes and allocates on a small stack, and counts the bytes below it that were overwritten.
// Arguments: the stack's size, the size of an alternate signal stack or 0, and what to do.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { canary_bytes = 32768, canary = 0x5a };

static void compute(void) {
  for (volatile long n = 0; n < 200000000; ++n) continue;  // @compute
}

static void allocate(void) {
  static void* blocks[3000];
  for (int n = 0; n < 3000; ++n) blocks[n] = memset(malloc(n % 500 ? 20000 : 1 << 23), 1, 9000);
  for (int n = 0; n < 3000; ++n) free(realloc(blocks[n], 30000));
  munmap(mmap(0, 1 << 24, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0), 1 << 24);
}

static void* idle(void* unused) {
  for (;;) pause();
  return unused;
}

static char* above_a_canary(size_t bytes) {
  return (char*)memset(malloc(canary_bytes + bytes), canary, canary_bytes) + canary_bytes;
}

static int damage_below(const char* stack) {
  int count = 0;
  for (int n = 1; n <= canary_bytes; ++n) count += stack[-n] != canary;
  return count;
}

int main(int count, char** arguments) {
  const size_t bytes = atoi(arguments[1]);
  const size_t signal_bytes = atoi(arguments[2]);
  char* stack = above_a_canary(bytes);
  char* signal_stack = above_a_canary(signal_bytes);
  if (signal_bytes) sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = signal_bytes}, 0);
  if (strcmp(arguments[3], "cancel") == 0) {
    pthread_t thread;
    pthread_create(&thread, 0, idle, 0);
    pthread_cancel(thread);
    pthread_join(thread, 0);
  }
  ucontext_t outer;
  ucontext_t inner;
  getcontext(&inner);
  inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = bytes};
  inner.uc_link = &outer;
  makecontext(&inner, strcmp(arguments[3], "allocate") == 0 ? allocate : compute, 0);
  swapcontext(&outer, &inner);
  printf("%d\n", damage_below(stack) + damage_below(signal_stack));
}
