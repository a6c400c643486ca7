"""How each real program is built and run, and what it must print.

Each computes for about a second, so that CPU samples land in it.
"""

import hashlib
from dataclasses import dataclass


@dataclass(frozen=True)
class Program:
    name: str
    sources: str  # Files of sources/, separated by spaces.
    command: str
    out: str
    err: str = ""
    status: int = 0
    ignored: str = ""  # A pattern for the parts of standard output that vary by run or machine.
    build: str = ""  # A shell script. $VENV is the repository's .venv.


def fibonacci(n):
    current, following = 0, 1
    for _ in range(n):
        current, following = following, current + following
    return current


def zeros_sha256(size_bytes):
    return hashlib.sha256(bytes(size_bytes)).hexdigest()


PROGRAMS = [
    Program(
        "erlang",
        sources="processes.erl",
        build="erlc processes.erl",
        command="erl -noshell -run processes main",
        out=f"jit {2000 * fibonacci(23)}\n",
    ),
    Program(
        "ocaml",
        sources="fibers.ml",
        build="""
            export PATH="$VENV/programs/bin:$PATH" OCAMLLIB="$VENV/programs/lib/ocaml"
            "$VENV/programs/bin/ocamlopt" fibers.ml -o fibers
        """,
        command="./fibers",
        out=f"{500 * 20 * fibonacci(21)}\n",
    ),
    Program(
        "go",
        sources="goroutines.go cancel.c",
        build="""
            go mod init goroutines
            CGO_ENABLED=1 GOPROXY=off go build -buildvcs=false
        """,
        command="./goroutines",
        out=f"cancelled true\n{1000 * 10 * fibonacci(21)}\n",
    ),
    Program(
        "jvm",
        sources="Trees.java",
        build="javac Trees.java",
        command="java -Xmx64m -XX:+UseG1GC -XX:-UsePerfData Trees",
        out=f"{8 * 200 * (2**15 - 1)} nodes\ncollected true\n",
    ),
    Program(
        "node",
        sources="workers.js",
        command="node workers.js",
        out=f"workers {4 * fibonacci(34)}\nchild {fibonacci(35)}\n",
        err="child exited with 3\n",
    ),
    Program(
        "sshd",
        sources="login.sh",
        build="""
            cp "$VENV/sshd/usr/sbin/sshd" .
            ssh-keygen -q -t ed25519 -N '' -f host_key
            ssh-keygen -q -t ed25519 -N '' -f user_key
            echo "server $(cat host_key.pub)" >known_hosts
        """,
        command="sh login.sh",
        out=f"{zeros_sha256(64 << 20)}  -\n",
        err="logged in as tester\n",
        status=7,
    ),
    Program(
        "chromium",
        sources="page.html",
        # It refuses to start if it cannot set up its sandbox. Its log has times and process ids.
        command="/usr/lib/chromium/chromium --headless --disable-gpu --no-first-run --log-level=3"
        " --disable-background-networking --disable-component-update"
        " --host-resolver-rules='MAP * ~NOTFOUND' --dump-dom page.html",
        out=f"<html><head></head><body>{fibonacci(38)}</body></html>\n",
    ),
    Program(
        "postgresql",
        sources="postgresql.sh",
        command="sh postgresql.sh",
        out=f"Workers Launched: 2\n{sum(range(500_001))}\nshut down\n",
        err="ERROR:  division by zero\n",
    ),
    Program(
        "redis",
        sources="redis.sh",
        # The server is the same binary under another name. Its own package would start a service.
        build="ln -s /usr/bin/redis-check-rdb redis-server",
        command="sh redis.sh",
        out=f"200000\n{sum(range(200_001))}\nBackground saving started\n200000 keys read\n",
    ),
    Program(
        "openmpi",
        sources="allreduce.c",
        build="mpicc.openmpi allreduce.c -o allreduce",
        command="mpirun.openmpi -n 3 --oversubscribe --bind-to none --mca pml ob1"
        " --mca btl self,vader --mca mpi_yield_when_idle 1 ./allreduce",
        out=f"3 ranks: {20 * sum(fibonacci(30 + rank) for rank in range(3))}\n",
    ),
    Program(
        "gdb",
        sources="debuggee.c debuggee.gdb",
        build="gcc -g debuggee.c -o debuggee",
        command="gdb -nx -batch -return-child-result -x debuggee.gdb ./debuggee",
        out="Breakpoint 1: file debuggee.c, line 7.\n\n"
        f"Breakpoint 1, report (first={fibonacci(38)}) at debuggee.c:7\n"
        '7\t  printf("%ld\\n", first + fibonacci(38));\n'
        f"#0  report (first={fibonacci(38)}) at debuggee.c:7\n"
        "#1  main () at debuggee.c:11\n"
        f"{2 * fibonacci(38)}\n"
        "[Inferior 1 exited with code 05]\n",
        ignored=r".*libthread_db.*\n|\(process \d+\) ",
        status=5,
    ),
]
