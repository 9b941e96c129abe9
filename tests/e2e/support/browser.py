"""Looks at HTML reports in headless Chromium."""

import html
import json
import re
from pathlib import Path
from types import SimpleNamespace

from support.program import PATIENCE
from support.runs import output_of

DESKTOP, PHONE = 1280, 360
SCRIPT = Path(__file__).with_suffix(".js")


def look_at(folder, *names):
    """Returns what browser.js says of each page on a desktop. All must be sound on a phone too.

    One browser shows them all, since its start takes most of the time.
    """
    shown = [(name, width) for name in names for width in (DESKTOP, PHONE)]
    frames = "".join(f'<iframe src="{n}" width="{w}" height="900"></iframe>' for n, w in shown)
    (folder / "probe.html").write_text(f"{frames}<pre></pre><script>{SCRIPT.read_text()}</script>")
    command = [
        "chromium",
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--allow-file-access-from-files",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={folder}/profile",
        "--dump-dom",
        (folder / "probe.html").as_uri(),
    ]
    document = output_of(*command, timeout=PATIENCE)
    found = html.unescape(re.search(r"<pre>(.*?)</pre>", document, re.DOTALL)[1])
    pages = [SimpleNamespace(**page) for page in json.loads(found)]
    for place, page in zip(shown, pages, strict=True):
        assert (page.flaws, page.fetching, page.deadLinks) == ([], 0, 0), place
        page.drawings = [SimpleNamespace(**drawing) for drawing in page.drawings]
    return pages[::2]
