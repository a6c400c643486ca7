// The first pthread_cancel makes glibc install its own handler for signal 32, behind Go's back.
#include <pthread.h>
#include <semaphore.h>

static void* wait_for_work(void* work) {
  while (sem_wait(work) != 0) continue;
  return NULL;
}

int cancel_a_worker(void) {
  sem_t work;
  pthread_t worker;
  void* result = NULL;
  sem_init(&work, 0, 0);
  if (pthread_create(&worker, NULL, wait_for_work, &work) != 0) return 0;
  pthread_cancel(worker);
  pthread_join(worker, &result);
  return result == PTHREAD_CANCELED;
}
