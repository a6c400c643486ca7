"""A program on a terminal of its own."""

import fcntl
import os
import struct
import subprocess
import termios
import threading


class Pty:
    def __init__(self, command, env=None, columns=100):
        self.output = ""
        self._master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        # Whoever started the tests may have left signals ignored, as a shell does for `&`.
        self._process = subprocess.Popen(
            ["setsid", "--ctty", "env", "--default-signal", *map(str, command)],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env={**os.environ, **(env or {})},
        )
        os.close(slave)
        self.pid = self._process.pid
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        received = b""
        try:
            while block := os.read(self._master, 65536):
                received += block
                self.output = received.decode(errors="replace")
        except OSError:  # The other end has closed.
            pass

    def type(self, text):
        os.write(self._master, text.encode())

    def wait(self):
        status = self._process.wait(60)
        self._reader.join(60)
        return status

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        os.close(self._master)


def on_terminal(*command, env=None):
    with Pty(command, env) as terminal:
        terminal.wait()
    return terminal.output
