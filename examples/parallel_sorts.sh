#!/bin/sh
# Three sorts side by side. Tools that report the largest process show a third of the real peak.
for _ in 1 2 3; do
  seq 3000000 | LC_ALL=C sort --reverse --buffer-size=256M >/dev/null &
done
wait
