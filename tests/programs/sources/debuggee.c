// It computes before and after the breakpoint. gdb sees every signal that it gets.
#include <stdio.h>

static long fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

static void report(long first) {  // The expected output has this file's line numbers.
  printf("%ld\n", first + fibonacci(38));
}

int main(void) {
  report(fibonacci(38));
  return 5;
}
