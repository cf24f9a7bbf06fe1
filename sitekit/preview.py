"""Serve the site on this computer, and rebuild it when a source changes."""

import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from watchfiles import watch

from . import execute, reads
from .project import PREVIEW_PORT, ROOT, SITE, BuildError


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        """Leave the terminal to the build's own messages."""


def _is_source(_: object, path: str) -> bool:
    parts = Path(path).relative_to(ROOT).parts
    made = parts[0] == "my-notebooks" or any(part[0] in "._" for part in parts)
    return parts == ("_quarto.yml",) or not made


def preview() -> None:
    try:
        handler = partial(QuietHandler, directory=str(SITE))
        server = ThreadingHTTPServer(("127.0.0.1", PREVIEW_PORT), handler)
    except OSError as error:
        raise BuildError(f"Port {PREVIEW_PORT} is taken: is a preview running already?") from error
    threading.Thread(target=server.serve_forever, daemon=True).start()
    changes = watch(ROOT, watch_filter=_is_source, yield_on_timeout=True, rust_timeout=500)
    next(changes)  # starts watching, so that an edit during the first build is seen
    while True:
        subprocess.call([sys.executable, "-m", "sitekit", "site"])  # a new process sees new code
        print(f"Serving http://localhost:{PREVIEW_PORT}/. Save a file to rebuild; Ctrl+C stops.")
        read = execute.everything_read()  # some of it may lie outside the watched folder
        next(True for changed in changes if changed or reads.now(read) != read)
