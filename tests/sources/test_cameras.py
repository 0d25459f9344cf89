import gzip
import logging
import random
import ssl
import subprocess
import threading
import time
import traceback
from itertools import islice, pairwise

import numpy as np
import pytest
from loopback import MULTIPART, challenge, closed_port, part, program, rtsp, rtsp_h264, serving, streaming
from scanning import wait_until
from small_frames import JPEGS, SIZE, pixels_of, write_greys

import dctbg
from dctbg.address import Address, without_password
from dctbg.sources import camera

PASSWORD = "s3cr@t/#ö"


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(camera, "FIRST_WAIT", 0.01)
    monkeypatch.setenv("no_proxy", "*")


def take(url, count, **options):
    with dctbg.open(url, **options) as source:
        return list(islice(source, count))


def data_of(url, count, **options):
    return [frame.data for frame in take(url, count, **options)]


def failure_of(url, **options):
    """All that a traceback would show."""
    with pytest.raises(dctbg.SourceError) as caught:
        take(url, 1, **options)
    return "".join(traceback.format_exception(caught.value, limit=0))


@pytest.mark.parametrize(
    "between",
    [
        b"",
        b"\r\n--frame\r\n--frame\r\nContent-Type: image/jpeg\r\n\r\n",
        b"\r\nframe\r\nContent-Type: image/jpeg\r\n\r\n",
        b"--frameContent-Type: image/jpeg\r\n\r\n",
        b"\n--frame\nContent-Type: image/jpeg\n\n",
        *(b"\r\n--frame\r\nContent-Length: %d\r\n\r\n" % length for length in (0, 100, 10**15)),
    ],
)
def test_every_frame_comes_whatever_the_boundaries_say_and_the_last_without_more_bytes(between):
    def script(visit):
        visit.send(MULTIPART + between.join(JPEGS))
        visit.stay_silent()

    with serving(script) as server:
        assert data_of(f"http://{server.host}/", 12, timeout=3000) == JPEGS


@pytest.mark.parametrize("size", [1, 1000])
def test_chunked_transfer(size):
    def script(visit):
        visit.send(MULTIPART[:-2] + b"Transfer-Encoding: chunked\r\n\r\n")
        body = b"".join(map(part, JPEGS[:3]))[:-2]
        for start in range(0, len(body), size):
            piece = body[start : start + size]
            visit.send(b"%x\r\n%b\r\n" % (len(piece), piece))
        visit.stay_silent()

    with serving(script) as server:
        assert data_of(f"http://{server.host}/", 3) == JPEGS[:3]


def test_a_still_that_is_compressed_although_that_was_not_asked_for():
    with serving(
        lambda visit: visit.respond(200, b"Content-Encoding: gzip\r\n", gzip.compress(JPEGS[0]))
    ) as server:
        assert data_of(f"http://{server.host}/", 1) == JPEGS[:1]


def guarded(scheme):
    def script(visit):
        if visit.has_login(scheme, "admin", PASSWORD):
            streaming(JPEGS)(visit)
        else:
            visit.respond(401, challenge(scheme), b"<html>Unauthorized</html>")

    return script


@pytest.mark.parametrize("scheme", ["Basic", "Digest"])
def test_the_challenge_offered_is_answered(scheme):
    with serving(guarded(scheme)) as server:
        assert data_of(f"http://admin:{PASSWORD}@{server.host}/", 2) == JPEGS[:2]
    sent = {visit.headers.get("authorization", scheme).split()[0] for visit in server.visits}
    assert sent == {scheme}


def test_a_password_from_the_caller_the_environment_or_a_file(monkeypatch, tmp_path):
    (tmp_path / "password").write_text(f"{PASSWORD}\r\n  \r\n", "utf-8-sig")
    with serving(guarded("Basic")) as server:
        url = f"http://admin@{server.host}/"
        assert take(url, 1, password=PASSWORD)
        monkeypatch.setenv("DCTBG_PASSWORD", PASSWORD)
        assert take(url, 1)
        monkeypatch.delenv("DCTBG_PASSWORD")
        monkeypatch.setenv("DCTBG_PASSWORD_FILE", str(tmp_path / "password"))
        assert take(url, 1)


@pytest.mark.parametrize("scheme", ["Basic", "Digest"])
@pytest.mark.parametrize("protocol", ["http", "rtsp"])
def test_a_wrong_password_stops_even_a_patient_reader(scheme, protocol):
    script = guarded(scheme) if protocol == "http" else rtsp(JPEGS, SIZE, (scheme, "admin", PASSWORD))
    with serving(script) as server:
        failure = failure_of(f"{protocol}://admin:hunter2@{server.host}/", live=True)
        assert "password is wrong" in failure and "hunter2" not in failure
        assert "wants a login" in failure_of(f"{protocol}://{server.host}/", live=True)


def test_a_login_that_has_worked_is_tried_again_a_few_times(monkeypatch):
    def script(visit):
        if visit.number in (0, 1 + camera.MOST_REFUSALS):
            visit.send(MULTIPART + part(JPEGS[0]))
        else:
            visit.respond(401, challenge("Basic"))

    monkeypatch.setattr(camera, "LONGEST_WAIT", 0.01)
    frames = []
    with serving(script) as server, pytest.raises(dctbg.SourceError, match="login"):
        frames.extend(dctbg.open(f"http://{server.host}/"))
    assert (len(frames), len(server.visits)) == (2, 3 + 2 * camera.MOST_REFUSALS)


@pytest.mark.parametrize("scheme", ["Basic", "Digest"])
def test_a_login_does_not_follow_a_redirect_to_another_server(scheme):
    def script(visit):
        if visit.has_login(scheme, "admin", PASSWORD):
            visit.respond(302, f"Location: http://{other.host}/\r\n".encode())
        else:
            visit.respond(401, challenge(scheme))

    with serving(streaming(JPEGS)) as other, serving(script) as server:
        assert take(f"http://admin:{PASSWORD}@{server.host}/", 1)
    assert [visit.headers.get("authorization") for visit in other.visits] == [None]


@pytest.mark.parametrize("protocol", ["http", "rtsp"])
def test_a_camera_that_is_not_there_is_an_error_without_its_password(protocol):
    with closed_port() as port:
        failure = failure_of(f"{protocol}://admin:hunter2@127.0.0.1:{port}/video?user=admin&pwd=hunter2")
    assert "refused" in failure and "hunter2" not in failure


@pytest.mark.parametrize(
    ("status", "headers", "body", "cause"),
    [
        (404, b"", b"", "404"),
        (200, b"Content-Type: text/html\r\n", b"<html>", "text/html"),
        (200, b"", b"".join(JPEGS), "recording"),
    ],
    ids=["missing", "page", "recording"],
)
def test_a_wrong_address_stops_even_a_patient_reader(status, headers, body, cause):
    with serving(lambda visit: visit.respond(status, headers, body)) as server:
        assert cause in failure_of(f"http://{server.host}/", live=True)


def test_frames_run_on_through_silence_a_tear_and_a_reboot(caplog):
    def script(visit):
        if visit.number == 0:
            streaming([])(visit)
        elif visit.number == 1:
            visit.send(MULTIPART + part(JPEGS[0]) + part(JPEGS[1])[:1000])
        elif visit.number < 7:
            visit.respond(404 if visit.number == 2 else 503)
        else:
            streaming(JPEGS[2:])(visit)

    caplog.set_level(logging.INFO, "dctbg")
    with serving(script) as server:
        frames = take(f"http://{server.host}/?pwd=hunter2", 4, timeout=2, live=True)
    assert [frames[index].data for index in (0, 2, 3)] == [JPEGS[0], *JPEGS[2:4]]
    assert JPEGS[1].startswith(frames[1].data)
    assert [frame.index for frame in frames] == [0, 1, 2, 3]
    assert frames[2].time - frames[1].time >= 0.01 * (1 + 2 + 4 + 8 + 16 + 32)
    told = "\n".join(record.message for record in caplog.records if record.name == "dctbg")
    assert "silent for 2 s" in told and told.count("status 503") == 1 and "hunter2" not in told


def test_a_still_is_polled_at_the_rate_asked():
    with serving(
        lambda visit: visit.respond(200, b"Content-Type: image/jpeg\r\n", JPEGS[visit.number])
    ) as server:
        began = time.monotonic()
        assert data_of(f"http://{server.host}/", 3, fps=4) == JPEGS[:3]
    assert time.monotonic() - began >= 0.5


def test_closing_wakes_a_reader_on_another_thread():
    with serving(streaming(JPEGS[:1])) as server:
        source, frames = dctbg.open(f"http://{server.host}/", timeout=3000), []
        reader = threading.Thread(target=frames.extend, args=[source], daemon=True)
        reader.start()
        wait_until(lambda: frames)
        source.close()
        wait_until(lambda: not reader.is_alive())


def test_https_checks_the_certificate(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -nodes -newkey rsa:2048 -subj /CN=camera -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), *request.split(), "-keyout", key, "-out", certificate], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with serving(streaming(JPEGS), tls) as server:
        assert "certificate is refused" in failure_of(f"https://{server.host}/")
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
        assert data_of(f"https://{server.host}/", 12) == JPEGS


@pytest.mark.parametrize("scheme", ["Basic", "Digest"])
def test_rtp_jpeg_over_rtsp_is_exact_and_keeps_its_times_across_a_reconnection(scheme):
    with serving(rtsp(JPEGS, SIZE, (scheme, "admin", PASSWORD))) as server:
        frames = take(f"rtsp://admin:{PASSWORD}@{server.host}/stream", 24)
    for frame, jpeg in zip(frames, JPEGS * 2, strict=True):
        assert np.array_equal(pixels_of(frame.data), pixels_of(jpeg))
    steps = [later.time - earlier.time for earlier, later in pairwise(frames)]
    assert steps.pop(11) >= 0
    assert steps == pytest.approx([0.1] * 22)


def test_h264_over_rtsp(tmp_path, caplog):
    with serving(rtsp_h264(write_greys(tmp_path / "a.h264", "h264", 60))) as server:
        frames = take(f"rtsp://{server.host}/stream", 50)
    assert [pixels_of(frame.data).mean() for frame in frames] == pytest.approx(range(0, 100, 2), abs=4)
    assert caplog.text.count("h264 is not JPEG") == 1


def test_a_silent_rtsp_camera_is_connected_again(caplog):
    with serving(rtsp(JPEGS[:2], SIZE)) as server:
        assert len(take(f"rtsp://{server.host}/stream", 6, timeout=0.5, live=True)) == 6
    assert "silent" in caplog.text


def test_a_missing_device_is_named():
    assert "/dev/video-none: No such file" in failure_of("/dev/video-none")


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("http://admin:se@cr/e#t@cam:81/video?size=2", "http://cam:81/video?size=2"),
        (
            "http://cam:81/video?user=me@home&Password=secret&n=1",
            "http://cam:81/video?user=me@home&Password=***&n=1",
        ),
        ("rtsp://cam/user=admin_password=secret_channel=1", "rtsp://cam/user=admin_password=***"),
        ("http://cam/video?loginuse=admin&loginpas=secret", "http://cam/video?loginuse=admin&loginpas=***"),
        ("http://admin:secret?a=b@cam/video?to=me", "http://cam/video?to=me"),
        ("http://admin:secret@[::1]:81?to=me@home&n=1", "http://[::1]:81?to=me@home&n=1"),
        ("http://[::1]:81?to=me@home", "http://[::1]:81?to=me@home"),
        ("http://cam:88/video?usr=admin&pwd=se@secret", "http://cam:88/video?usr=admin&pwd=***"),
        ("http://cam/video?pwd=se&secret&n=1", "http://cam/video?pwd=***&n=1"),
        ("http://relay:81/a?src=rtsp://admin:secret@cam/b", "http://relay:81/a?src=rtsp://admin:***@cam/b"),
        (
            "http://relay/a?src=rtsp%3A%2F%2Fme%3Asecret%40cam",
            "http://relay/a?src=rtsp%3A%2F%2Fme%3A***%40cam",
        ),
        ("http://admin:secret/cam", "http://admin:***/cam"),
        ("rtsp//admin:secret@cam", "rtsp//admin:***@cam"),
        ("http:/admin:secret@cam", "http:/cam"),
        ("admin:secret@cam/video", "cam/video"),
        ("clips/me@home.avi", "clips/me@home.avi"),
    ],
)
def test_names_are_shown_without_passwords(typed, shown):
    assert without_password(typed) == shown
    assert "secret" not in repr(Address.parse(typed))


@pytest.mark.parametrize("password", ["12/x?a=b", "12?a=b", "p@ss/x?a=b", "12/x?a=b:c"])
def test_a_url_with_two_readings_is_refused_unseen(password):
    url = f"rtsp://user:{password}@127.0.0.1/path"
    with pytest.raises(dctbg.SourceError, match=r"^rtsp://user:\*\*\*: .* %3F"):
        dctbg.open(url)
    assert without_password(url) == "rtsp://user:***"


def test_no_unescaped_password_is_shown_or_misread():
    rng = random.Random(0)
    for _ in range(5000):
        password = "".join(rng.choices(["7", "Q", "?Q=", "&Q=", *"/?#@:=&[]"], k=rng.randint(1, 6)))
        url = f"http://me:{password}@cam{rng.choice(['', ':81', '/video', ':81/video?n=1'])}"
        assert not {"7", "Q"} & set(without_password(url)), url
        try:
            assert Address.parse(url).password == password
        except ValueError as error:
            assert not {"7", "Q"} & set(str(error)), url
