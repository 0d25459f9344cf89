"""Cameras and a broker on the loopback interface, for tests to talk to."""

import hashlib
import os
import re
import shutil
import socket
import socketserver
import struct
import subprocess
import threading
import time
from base64 import b64encode
from contextlib import contextmanager, suppress

import pytest

MULTIPART = b"HTTP/1.1 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n"


def program(name):
    """The path of a program that a test needs. Only CI is sure to have it."""
    path = shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    if not path:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed")
    return path


@contextmanager
def closed_port():
    """A port that is ours, and refuses connections."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


class Visit(socketserver.StreamRequestHandler):
    """One connection. `number` counts them from 0."""

    disable_nagle_algorithm = True

    def handle(self):
        self.number = len(self.server.visits)
        self.server.visits.append(self)
        with suppress(OSError):
            if self.read_request():
                self.server.script(self)

    def read_request(self):
        lines = []
        while line := self.rfile.readline().strip():
            lines.append(line.decode())
        self.method, self.path = lines[0].split()[:2] if lines else (None, None)
        self.headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
        return bool(lines)

    def send(self, data):
        self.connection.sendall(data)

    def respond(self, status, headers=b"", body=b""):
        length = b"Content-Length: %d\r\nConnection: close\r\n\r\n" % len(body)
        self.send(b"HTTP/1.1 %d Whatever\r\n" % status + headers + length + body)

    def stay_silent(self):
        self.server.closing.wait()

    def has_login(self, scheme, user, password):
        """Checks the Authorization header by RFC 7617 or RFC 2617."""
        header = self.headers.get("authorization", "")
        if scheme == "Basic":
            return header == "Basic " + b64encode(f"{user}:{password}".encode()).decode()
        sent = dict(re.findall(r'(\w+)="?([^",]*)', header))
        if not header.startswith("Digest") or "cnonce" not in sent:
            return False
        secret, request = _md5(user, "camera", password), _md5(self.method, sent["uri"])
        return sent["response"] == _md5(secret, "abc", sent["nc"], sent["cnonce"], "auth", request)


def challenge(scheme):
    extra = ', nonce="abc", qop="auth"' if scheme == "Digest" else ""
    return f'WWW-Authenticate: {scheme} realm="camera"{extra}\r\n'.encode()


def _md5(*parts):
    return hashlib.md5(":".join(parts).encode()).hexdigest()


@contextmanager
def serving(script, tls=None):
    """Run `script(visit)` for each connection. The server has `host` (with its port) and `visits`."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Visit) as server:
        server.script, server.visits, server.closing = script, [], threading.Event()
        server.daemon_threads, server.host = True, f"127.0.0.1:{server.server_address[1]}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


def part(jpeg):
    return b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(jpeg), jpeg)


def streaming(jpegs, period=0.0):
    """The script of a camera that sends these frames, and then nothing."""

    def script(visit):
        visit.send(MULTIPART)
        for jpeg in jpegs:
            visit.send(part(jpeg))
            time.sleep(period)
        visit.stay_silent()

    return script


def rtsp(jpegs, size, login=None):
    """The script of an RTSP camera that sends 4:2:0 frames as RTP/JPEG over TCP, stamped 0.1 s apart."""
    return _rtsp(b"26", list(_rtp_packets(jpegs, size)), login)


def rtsp_h264(path):
    """The same for a bare H.264 file, with one NAL unit in each packet (RFC 6184)."""
    units = [unit.rstrip(b"\0") for unit in path.read_bytes().split(b"\0\0\1")[1:]]
    packets, stamp = [], 9000
    for sequence, unit in enumerate(units):
        is_picture = unit[0] & 31 <= 5
        packets.append(struct.pack(">BBHII", 0x80, 96 | is_picture << 7, sequence, stamp, 1) + unit)
        stamp += 9000 * is_picture
    return _rtsp(b"96\r\na=rtpmap:96 H264/90000", packets, None)


def _rtsp(coding, packets, login):
    def script(visit):
        while True:
            status, headers, body = b"200 OK", b"Session: 1\r\n", b""
            if login and not visit.has_login(*login):
                status, headers = b"401 Unauthorized", challenge(login[0])
            elif visit.method == "DESCRIBE":
                headers = b"Content-Type: application/sdp\r\n"
                body = b"v=0\r\ns=camera\r\nt=0 0\r\nm=video 0 RTP/AVP %b\r\na=control:track\r\n" % coding
            elif visit.method == "SETUP" and "TCP" not in visit.headers["transport"]:
                status = b"461 Unsupported Transport"
            elif visit.method == "SETUP":
                headers += b"Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
            headers += b"CSeq: %b\r\nContent-Length: %d\r\n" % (visit.headers["cseq"].encode(), len(body))
            visit.send(b"RTSP/1.0 " + status + b"\r\n" + headers + b"\r\n" + body)
            if visit.method == "PLAY":
                for packet in packets:
                    visit.send(b"$\0" + struct.pack(">H", len(packet)) + packet)
                return visit.stay_silent() if visit.number else visit.connection.shutdown(socket.SHUT_WR)
            if not visit.read_request():
                return None

    return script


def _rtp_packets(jpegs, size):
    """RFC 2435: only the quantisation tables and the scan are sent."""
    sequence = 0
    for index, jpeg in enumerate(jpegs):
        tables = b"".join(re.findall(rb"\xff\xdb\x00\x43.(.{64})", jpeg, re.DOTALL))
        scan = jpeg[jpeg.index(b"\xff\xda") + 14 : -2]
        for offset in range(0, len(scan), 1000):
            last = offset + 1000 >= len(scan)
            header = struct.pack(">BBHII", 0x80, 26 | last << 7, sequence, 9000 * (index + 1), 1)
            header += struct.pack(">IBBBB", offset, 1, 255, size[0] // 8, size[1] // 8)
            if not offset:
                header += struct.pack(">BBH", 0, 0, len(tables)) + tables
            yield header + scan[offset : offset + 1000]
            sequence += 1


class Mosquitto:
    """A real broker, which can be stopped and started again on the same port."""

    def __init__(self, folder, login=None):
        self._command, self.login = [program("mosquitto"), "-c", str(folder / "mosquitto.conf")], login
        with closed_port() as self.port:
            settings = [
                f"listener {self.port} 127.0.0.1",
                "user root",
                f"allow_anonymous {str(not login).lower()}",
            ]
        if login:
            subprocess.run(
                [program("mosquitto_passwd"), "-b", "-c", folder / "passwords", *login], check=True
            )
            settings.append(f"password_file {folder / 'passwords'}")
        (folder / "mosquitto.conf").write_text("\n".join(settings))

    def start(self):
        self.process = subprocess.Popen(self._command, stderr=subprocess.PIPE, text=True)
        assert any("running" in line for line in self.process.stderr)
        return self

    def stop(self, *_):
        self.process.kill()
        self.process.communicate()

    __enter__, __exit__ = start, stop

    @contextmanager
    def listening(self):
        """A list that fills with each message's topic and text."""
        from paho.mqtt.client import CallbackAPIVersion, Client

        heard, subscribed = [], threading.Event()
        client = Client(CallbackAPIVersion.VERSION2)
        client.on_message = lambda _, __, message: heard.append((message.topic, message.payload.decode()))
        client.on_subscribe = lambda *_: subscribed.set()
        if self.login:
            client.username_pw_set(*self.login)
        client.connect("127.0.0.1", self.port)
        client.subscribe("#", qos=1)
        client.loop_start()
        try:
            assert subscribed.wait(10)
            yield heard
        finally:
            client.disconnect()
            client.loop_stop()
