"""A gzip stream that never ends. Run as a program, this writes it to standard output."""

import contextlib
import gzip
import os
import random
import subprocess
import sys


@contextlib.contextmanager
def endless_gzip(head, body, bodies):
    """A pipe with `head`, and then `body` for ever. After every so many bodies, one has a random
    number in place of its 0, which sets how far the stream expands."""
    command = [sys.executable, __file__, head, body, str(bodies)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
        yield writer.stdout


if __name__ == "__main__":
    head, body, bodies = sys.argv[1], sys.argv[2], int(sys.argv[3])
    numbers = random.Random(1).choices(range(99), k=4_000_000 // len(body) // bodies)
    text = "".join(body * bodies + body.replace("0", str(number)) for number in numbers)
    member = gzip.compress(text.encode(), 6)
    with contextlib.suppress(BrokenPipeError):
        os.write(1, gzip.compress(head.encode()))
        while True:
            os.write(1, member)
