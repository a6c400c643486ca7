"""Prints how many tiny launches a second the driver takes."""

import time

import driver

driver.make_context()
block = driver.allocate(4)
launches, began = 0, time.perf_counter()
while (seconds := time.perf_counter() - began) < 1:
    for _ in range(100):
        driver.fill(block, 4)
    driver.wait()
    launches += 100
print(launches / seconds)
