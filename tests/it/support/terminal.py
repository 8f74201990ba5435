"""Runs a command on a terminal. When stdin closes, ends the command and waits until it has let go of the terminal."""

import os
import pty
import signal
import sys
import threading

child, terminal = pty.fork()
if child == 0:
    os.execvp(sys.argv[1], sys.argv[1:])


def end_with_stdin():
    while os.read(0, 1024):
        pass
    os.killpg(child, signal.SIGTERM)


threading.Thread(target=end_with_stdin, daemon=True).start()
try:
    while output := os.read(terminal, 65536):
        os.write(1, output)
except OSError:
    pass  # Linux reports the terminal's end as an error.
