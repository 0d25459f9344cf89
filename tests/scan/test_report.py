"""The report as a browser shows it."""

import html
import io
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import numpy as np
import pytest
from PIL import Image
from scanning import FPS, LENGTH, record, run, street, true_span

from dctbg.events.settings import Settings
from dctbg.scan.archive import Job

HOSTILE = '<img src=x onerror=alert(1)> & "q" {body} #1.mjpeg'

# The report allows no script, so a page around it looks at it from outside.
PROBE = """<iframe src="pages/out.html" width="1200" height="3000"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, all = (selector) => [...page.querySelectorAll(selector)];
  const [track, bar] = [".track", ".track a"].map((each) => all(each)[0].getBoundingClientRect());
  document.querySelector("pre").textContent = JSON.stringify({
    widths: all("img").map((image) => image.naturalWidth),
    names: all(".recording h2").map((heading) => heading.textContent),
    zones: all(".zones li").map((zone) => zone.textContent),
    links: all("nav a").map((link) => link.href),
    targets: all(".track a").map((link) => page.querySelector(link.hash).className),
    bar: [bar.left, bar.right].map((x) => (x - track.left) / track.width),
    problems: all(".problems li").map((item) => item.textContent),
    fetched: frames[0].performance.getEntriesByType("resource").length,
  });
};
</script>"""


def in_browser(folder):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if not browser:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not installed")
    (folder / "probe.html").write_text(PROBE)
    command = [
        *(browser, "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"),
        *("--allow-file-access-from-files", "--blink-settings=lazyLoadEnabled=false"),
        *(f"--user-data-dir={folder / 'profile'}", "--dump-dom", (folder / "probe.html").as_uri()),
    ]
    page = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    return json.loads(html.unescape(re.search("<pre>(.*)</pre>", page)[1]))


def test_the_report_in_a_browser(tmp_path):
    record(tmp_path / HOSTILE)
    (tmp_path / "pages").mkdir()
    options = ["--fps", FPS, "--zone", "<b>road</b>=0,0,1,0,1,1,0,1", "--clips", "clips #1?"]
    assert (
        run("scan", HOSTILE, "<i>.avi", *options, "--report", "pages/out.html", cwd=tmp_path).returncode == 1
    )

    seen = in_browser(tmp_path)
    assert seen["widths"] == [256, 256]
    assert (seen["names"], seen["zones"]) == ([HOSTILE], ["<b>road</b>"])
    linked = {Path(url2pathname(urlparse(link).path)) for link in seen["links"]}
    assert linked == set((tmp_path / "clips #1?").iterdir()) and len(linked) == 2
    assert seen["targets"] == ["panel event"]
    assert seen["bar"] == pytest.approx([index / LENGTH for index in true_span()], abs=0.05)
    assert seen["problems"] == ["<i>.avi: No such file or directory"]
    assert seen["fetched"] == 0


def test_the_heat_map_glows_where_the_car_went(tmp_path):
    findings = Job(str(record(tmp_path / "a.mjpeg")), Settings(fps=FPS), illustrate=True).run()
    colour = np.asarray(Image.open(io.BytesIO(findings.heat_map)).convert("HSV"))[..., 1] > 80
    road = np.any([street()[0].mask(index) for index in range(LENGTH)], axis=0)
    assert colour[road].mean() > 0.9
    assert not colour[: road.nonzero()[0].min() - 24].any()
