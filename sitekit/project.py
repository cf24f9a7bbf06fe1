"""Where things are, what _quarto.yml says, and how the build writes files."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parent.parent
ASSETS = ROOT / "sitekit" / "assets"
BUILD = ROOT / "_build"
SITE = ROOT / "_site"
PREVIEW_PORT = 4200
UNLISTED = "to keep a page out of the site, start its name or its folder's with _."

Files = dict[str, bytes]
"""File contents by relative path, written with forward slashes."""


class BuildError(Exception):
    """A fault that the author can mend. It is shown as a message, with no traceback."""


def config() -> dict[str, Any]:
    return yaml.safe_load((ROOT / "_quarto.yml").read_text("utf-8"))


def repository() -> str | None:
    """The course's "owner/name" on GitHub: from `repo-url`, or from GitHub Actions."""
    address = config()["website"].get("repo-url")
    if address:
        return "/".join(address.rstrip("/").removesuffix(".git").split("/")[-2:])
    return os.environ.get("GITHUB_REPOSITORY")


def site_url() -> str:
    """Where the site is served: `site-url`, else GitHub Pages, else the local preview."""
    if address := config()["website"].get("site-url"):
        return address.rstrip("/") + "/"
    if slug := repository():
        owner, name = slug.split("/")
        host = f"{owner.lower()}.github.io"
        return f"https://{host}/" if name.lower() == host else f"https://{host}/{name}/"
    return f"http://localhost:{PREVIEW_PORT}/"


def sources() -> list[Path]:
    """Every page's source. As in Quarto, names that start with . or _ are passed over."""
    tops = [path for path in ROOT.iterdir() if path.name[0] not in "._"]
    found = [page for top in tops for page in (top.rglob("*.qmd") if top.is_dir() else [top])]
    listed = (p for p in found if all(part[0] not in "._" for part in p.relative_to(ROOT).parts))
    return sorted(page for page in listed if page.suffix == ".qmd")


def digest(parts: Iterable[str | bytes]) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return total.hexdigest()[:20]


def digest_files(files: Mapping[str, bytes]) -> str:
    return digest(part for item in sorted(files.items()) for part in item)


def read_files(folder: Path) -> Files:
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write the files that differ, each one whole or not at all."""
    for name, content in files.items():
        path = folder / name
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_name(f".{path.name}.{os.getpid()}")
            partial.write_bytes(content)
            partial.replace(path)


def mirror_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Make the folder hold these files and no others."""
    for path in sorted(folder.rglob("*"), reverse=True):
        if path.is_dir():
            if not any(path.iterdir()):
                path.rmdir()
        elif path.relative_to(folder).as_posix() not in files:
            path.unlink()
    write_files(folder, files)
