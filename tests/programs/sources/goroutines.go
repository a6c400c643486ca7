// Goroutine stacks start at 2 KiB and lie side by side, so signals must use the alternate stack.
package main

// int cancel_a_worker(void);
import "C"

import (
	"fmt"
	"runtime"
)

const goroutines, rounds = 1000, 10

func fibonacci(n int) int {
	if n < 2 {
		return n
	}
	return fibonacci(n-1) + fibonacci(n-2)
}

func produce(values chan<- int) {
	for round := 0; round < rounds; round++ {
		values <- fibonacci(21)
		runtime.Gosched()
	}
}

func main() {
	fmt.Println("cancelled", C.cancel_a_worker() == 1)
	values := make(chan int)
	for i := 0; i < goroutines; i++ {
		go produce(values)
	}
	total := 0
	for i := 0; i < goroutines*rounds; i++ {
		total += <-values
	}
	fmt.Println(total)
}
