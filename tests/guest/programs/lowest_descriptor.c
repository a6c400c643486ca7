// Reopens its standard input over and over, beside a thread that makes one peak after another.
// Counts how often it did not get the number back.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Atomic int is_done;

static void* make_peaks(void* unused) {
  for (size_t bytes = 3 << 20; bytes < 150 << 20; bytes += 3 << 20) {
    char* volatile block = memset(malloc(bytes), 1, bytes);
    free(block);
  }
  is_done = 1;
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, make_peaks, 0);
  int misses = 0;
  while (!is_done) {
    close(0);
    usleep(20);
    const int number = open("/dev/null", O_RDONLY);
    misses += number != 0;
    if (number != 0) close(number);
  }
  printf("%d\n", misses);
}
