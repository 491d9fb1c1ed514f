"""Starts Firefox, and relays WebDriver BiDi between its WebSocket and this program's standard input and output.

    firefox_pipe.py PROGRAM PROFILE_FOLDER

Each message ends in a NUL, as on Chromium's pipes. So both browsers can run in a network namespace of their own.
"""

import contextlib
import fcntl
import json
import os
import pathlib
import socket
import struct
import subprocess
import sys
import threading

import websocket
from harness import wait_until

SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def pass_answers(connection):
    with contextlib.suppress(websocket.WebSocketException, OSError):
        while message := connection.recv():
            sys.stdout.buffer.write(message.encode() + b"\0")
            sys.stdout.buffer.flush()
    os.close(sys.stdout.fileno())


def pass_commands(connection):
    unread = b""
    while chunk := os.read(sys.stdin.fileno(), 1 << 20):
        *messages, unread = (unread + chunk).split(b"\0")
        for message in messages:
            connection.send(message.decode())


def main(program, profile):
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    with subprocess.Popen(command, **quiet) as firefox:
        try:
            address = pathlib.Path(profile, "WebDriverBiDiServer.json")
            wait_until(lambda: address.exists() and address.read_text().endswith("}"), 120)
            url = "ws://{ws_host}:{ws_port}/session".format(**json.loads(address.read_text()))
            connection = websocket.create_connection(url, suppress_origin=True, skip_utf8_validation=True)
            threading.Thread(target=pass_answers, args=[connection], daemon=True).start()
            pass_commands(connection)
        finally:
            firefox.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
