"""A session of `gpubenchmark`, on an allocation of 256 MiB."""

import time

import driver

driver.make_context()


def spike():
    block = driver.allocate(256 * driver.MIB)
    time.sleep(0.3)
    driver.free(block)


def test_spike(gpubenchmark):
    gpubenchmark.pedantic(spike, rounds=2)
