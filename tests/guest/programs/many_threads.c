// Starts that many threads, and then counts the failures of calls that need the signal queue.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static pthread_barrier_t started;

static void* idle(void* unused) {
  pthread_barrier_wait(&started);
  for (;;) pause();
  return unused;
}

int main(int count, char** arguments) {
  const int threads = atoi(arguments[1]);
  pthread_barrier_init(&started, 0, threads + 1);
  pthread_t last = 0;
  for (int n = 0; n < threads; ++n) pthread_create(&last, 0, idle, 0);
  pthread_barrier_wait(&started);
  timer_t timer;
  printf("%d\n", (timer_create(CLOCK_MONOTONIC, 0, &timer) != 0) + (pthread_cancel(last) != 0));
}
