"""Calls the shared library through ctypes: python3 from_python.py LIBRARY."""

import ctypes
import random
import re
import socket
import sys
import time
import unittest
from collections.abc import Callable
from ctypes import POINTER, byref, c_bool, c_char_p, c_size_t, c_uint16, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

HEADER = (Path(__file__).parent.parent / "include/thintcp.h").read_text()
CODES = {name: int(n) for name, n in re.findall(r"THINTCP_RESULT_(\w+) = (-?\d+)", HEADER)}
NAMES = {number: name for name, number in CODES.items()}
GAME_PORT = 7000


class Statistics(ctypes.Structure):
    _fields_ = [
        ("rtt_us", c_uint64),
        ("bytes_sent", c_uint64),
        ("bytes_received", c_uint64),
        ("bytes_pending", c_uint64),
        ("redundant_bytes", c_uint64),
        ("losses_repaired", c_uint64),
        ("retransmissions", c_uint64),
        ("loss", ctypes.c_double),
        ("peer", ctypes.c_char * 64),
    ]


lib = ctypes.CDLL(sys.argv.pop(1))
lib.thintcp_new.argtypes = [c_bool, POINTER(c_void_p)]
lib.thintcp_free.argtypes = lib.thintcp_poll.argtypes = lib.thintcp_finished.argtypes = [c_void_p]
lib.thintcp_connect.argtypes = [c_void_p, c_char_p, c_uint16, c_uint16, c_uint32, POINTER(c_uint64)]
lib.thintcp_listen.argtypes = [c_void_p, c_char_p, c_uint16, c_uint16, POINTER(c_uint64)]
lib.thintcp_carrier_port.argtypes = [c_void_p, c_uint64, POINTER(c_uint16)]
lib.thintcp_accept.argtypes = [c_void_p, c_uint64, POINTER(c_uint64)]
lib.thintcp_get_statistics.argtypes = [c_void_p, c_uint64, POINTER(Statistics)]
for function in (lib.thintcp_send, lib.thintcp_receive):
    function.argtypes = [c_void_p, c_uint64, c_void_p, c_size_t, POINTER(c_size_t)]
for function in (lib.thintcp_status, lib.thintcp_shutdown, lib.thintcp_close):
    function.argtypes = [c_void_p, c_uint64]
lib.thintcp_result_text.restype = c_char_p


class FrameLoop(unittest.TestCase):
    own_thread = False

    def setUp(self) -> None:
        self.context, self.listener, self.udp_port = c_void_p(), c_uint64(), c_uint16()
        self.expect("OK", lib.thintcp_new(self.own_thread, byref(self.context)))
        self.addCleanup(lib.thintcp_free, self.context)
        self.expect("OK", self.listen(b"127.0.0.1", 0, self.listener))
        self.expect("OK", lib.thintcp_carrier_port(self.context, self.listener, self.udp_port))

    def expect(self, name: str, result: int) -> None:
        self.assertEqual(NAMES[result], name)

    def settle(self, call: Callable[[], Any]) -> int:
        """Repeats a call for as long as it would block."""
        deadline = time.monotonic() + 30
        while (result := call()) == CODES["WOULD_BLOCK"] and time.monotonic() < deadline:
            if not self.own_thread:
                self.expect("OK", lib.thintcp_poll(self.context))
            time.sleep(0.001)
        return int(result)

    def listen(self, address: bytes, udp_port: int, listener: c_uint64) -> int:
        return int(lib.thintcp_listen(self.context, address, GAME_PORT, udp_port, listener))

    def connect(self, host: bytes, port: int, udp_port: int, timeout_ms: int = 0) -> c_uint64:
        made = c_uint64()
        self.expect("OK", lib.thintcp_connect(self.context, host, port, udp_port, timeout_ms, made))
        return made

    def outcome(self, connection: c_uint64) -> int:
        return self.settle(lambda: lib.thintcp_status(self.context, connection))

    def pair(self, host: bytes = b"127.0.0.1") -> tuple[c_uint64, c_uint64]:
        player, server = self.connect(host, GAME_PORT, self.udp_port.value), c_uint64()
        self.expect("OK", self.outcome(player))
        accepted = self.settle(lambda: lib.thintcp_accept(self.context, self.listener, server))
        self.expect("OK", accepted)
        return player, server

    def receive(self, connection: c_uint64) -> tuple[int, bytes]:
        buffer, count = ctypes.create_string_buffer(50_000), c_size_t()
        arguments = (self.context, connection, buffer, len(buffer), count)
        result = self.settle(lambda: lib.thintcp_receive(*arguments))
        return result, buffer.raw[: count.value]

    def test_a_download_arrives_whole_after_a_close(self) -> None:
        player, server = self.pair(b" LocalHost ")
        data, count, received = random.Random(1).randbytes(200_000), c_size_t(), b""
        self.expect("OK", lib.thintcp_send(self.context, player, data, len(data), count))
        self.assertEqual(count.value, len(data))
        self.expect("OK", lib.thintcp_close(self.context, player))
        while (piece := self.receive(server))[0] == CODES["OK"]:
            received += piece[1]
        self.expect("END_OF_STREAM", piece[0])
        self.assertTrue(received == data)

        statistics = Statistics()
        self.expect("OK", lib.thintcp_get_statistics(self.context, server, statistics))
        self.assertEqual(statistics.bytes_received, len(data))
        self.assertRegex(statistics.peer, rb"^127\.0\.0\.1:\d+$")
        self.expect("WOULD_BLOCK", lib.thintcp_finished(self.context))
        for handle in (server, self.listener):
            self.expect("OK", lib.thintcp_close(self.context, handle))
        self.expect("OK", self.settle(lambda: lib.thintcp_finished(self.context)))

    def test_a_full_buffer_and_a_shutdown_refuse_more(self) -> None:
        (player, _), count = self.pair(), c_size_t()
        data = bytes(5 << 20)
        results = [lib.thintcp_send(self.context, player, data, len(data), count) for _ in range(50)]
        self.assertIn(CODES["WOULD_BLOCK"], results)
        self.expect("OK", lib.thintcp_shutdown(self.context, player))
        self.expect("SHUT_DOWN", lib.thintcp_send(self.context, player, data, 1, count))

    def test_each_failure_to_connect_has_its_code(self) -> None:
        self.expect("REFUSED", self.outcome(self.connect(b"127.0.0.1", 1, self.udp_port.value)))
        with socket.socket(type=socket.SOCK_DGRAM) as silent:
            silent.bind(("127.0.0.1", 0))
            unanswered = self.connect(b"127.0.0.1", GAME_PORT, silent.getsockname()[1], 50)
            self.expect("NO_ANSWER", self.outcome(unanswered))
        # No name is this long, so the resolver refuses it without asking anyone.
        self.expect("UNKNOWN_HOST", self.outcome(self.connect(b"x" * 2000, 1, 1)))
        self.expect("ADDRESS_IN_USE", self.listen(b"127.0.0.1", self.udp_port.value, c_uint64()))

    def test_freeing_a_context_resets_its_peers(self) -> None:
        other, server = c_void_p(), c_uint64()
        self.expect("OK", lib.thintcp_new(True, byref(other)))
        arguments = (b"127.0.0.1", GAME_PORT, self.udp_port, 0, c_uint64())
        self.expect("OK", lib.thintcp_connect(other, *arguments))
        self.settle(lambda: lib.thintcp_accept(self.context, self.listener, server))
        lib.thintcp_free(other)
        self.expect("RESET", self.receive(server)[0])

    def test_wrong_arguments_are_refused(self) -> None:
        (player, _), count, made = self.pair(), c_size_t(7), c_uint64()
        for result in (
            lib.thintcp_new(False, None),
            lib.thintcp_poll(None),
            lib.thintcp_connect(self.context, None, 1, 1, 0, made),
            lib.thintcp_connect(self.context, b"\xff", 1, 1, 0, made),
            lib.thintcp_connect(self.context, b"127.0.0.1", 0, 1, 0, made),
            lib.thintcp_connect(self.context, b"127.0.0.1", 1, 1, 0, None),
            self.listen(b"localhost", 0, made),
            lib.thintcp_send(self.context, player, None, 1, count),
            lib.thintcp_send(self.context, player, b"x", -1, count),
            lib.thintcp_send(self.context, player, b"x", 1, None),
            lib.thintcp_receive(self.context, player, None, 0, count),
            lib.thintcp_get_statistics(self.context, player, None),
        ):
            self.expect("INVALID_ARGUMENT", result)
        self.assertEqual(count.value, 0)
        self.expect("INVALID_SOCKET", lib.thintcp_accept(self.context, player, made))
        self.expect("OK", lib.thintcp_close(self.context, player))
        for handle in (player, self.listener, 0, 999):
            self.expect("INVALID_SOCKET", lib.thintcp_status(self.context, handle))
        self.expect("INVALID_SOCKET", lib.thintcp_close(self.context, player))
        lib.thintcp_free(None)

    def test_each_code_has_a_text_of_its_own(self) -> None:
        texts = {lib.thintcp_result_text(number) for number in [*NAMES, 12345]}
        self.assertEqual(len(texts), len(CODES) + 1)


class OwnThread(FrameLoop):
    own_thread = True


if __name__ == "__main__":
    unittest.main()
