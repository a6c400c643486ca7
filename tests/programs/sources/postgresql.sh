#!/bin/sh
# A server's whole life, on a Unix socket. A parallel query forks workers and maps shared memory.
set -eu
PATH=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1):$PATH
export PGDATA="$PWD/data" PGHOST="$PWD" PGDATABASE=postgres

initdb --auth=trust --no-sync --locale=C >/dev/null
cat >>data/postgresql.conf <<END
listen_addresses = ''
unix_socket_directories = '$PWD'
fsync = off
parallel_setup_cost = 0
END
pg_ctl start --silent --wait --log=log

psql --quiet --no-align --tuples-only <<'END'
CREATE TABLE numbers WITH (parallel_workers = 2) AS SELECT generate_series(1, 500000) AS n;
ANALYZE numbers;
EXPLAIN ANALYZE SELECT max(md5(n::text)) FROM numbers \g | grep -o 'Workers Launched.*'
SELECT 1 / 0;
SELECT sum(n) FROM numbers;
END

pg_ctl stop --silent --wait
pg_controldata | sed -n 's/^Database cluster state: *//p'
