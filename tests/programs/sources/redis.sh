#!/bin/sh
# A server's whole life, on a Unix socket. BGSAVE forks, and the child writes the dump.
set -eu

redis() { redis-cli -s redis.socket "$@"; }

./redis-server --port 0 --unixsocket redis.socket --save '' --logfile log &
server=$!
until redis PING >/dev/null 2>&1; do
  kill -0 $server
  sleep 0.05
done

redis EVAL "for n = 1, 200000 do redis.call('SET', n, n) end return redis.call('DBSIZE')" 0
redis EVAL "local sum = 0 for n = 1, 200000 do sum = sum + redis.call('GET', n) end return sum" 0
redis BGSAVE
while redis INFO persistence | grep rdb_bgsave_in_progress:1 >/dev/null; do sleep 0.05; done
redis SHUTDOWN NOSAVE
wait $server
redis-check-rdb dump.rdb | grep -o '[0-9]* keys read'
