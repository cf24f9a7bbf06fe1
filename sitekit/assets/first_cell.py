# Run this first: it installs or updates the course's helpers package, if need be.
def set_up(name: str, wheel: str, build: str) -> None:
    import importlib.metadata
    import importlib.util
    import subprocess
    import sys
    import tempfile
    import zipfile
    from pathlib import Path

    def pip(*words: str) -> bool:
        quietly = ["--quiet", "--disable-pip-version-check"]
        return not subprocess.call([sys.executable, "-m", "pip", *words, *quietly])

    def build_of(home: Path | zipfile.Path) -> str:
        return (home / "build.txt").read_text() if (home / "build.txt").exists() else "unmarked"

    def installed() -> str | None:
        """The build that pip installed. None if helpers is missing, or is not pip's."""
        importlib.invalidate_caches()
        spec = importlib.util.find_spec("helpers")
        for package in importlib.metadata.distributions(name=name):
            home = Path(str(package.locate_file("helpers")))
            if spec and spec.origin == str(home / "__init__.py") and package.read_text("WHEEL"):
                return build_of(home)
        return None

    before = installed()
    if "helpers" in sys.modules:
        vars(sys.modules["helpers"]).setdefault("_build", before)
    missing = importlib.util.find_spec("helpers") is None
    if missing or before not in (None, build):
        with tempfile.TemporaryDirectory() as folder:
            fetch = ["download", "--no-deps", "--no-cache-dir", "--retries=1", "--dest", folder]
            if pip(*fetch, wheel):
                [copy] = Path(folder).iterdir()
                with zipfile.ZipFile(copy) as archive:
                    offered = build_of(zipfile.Path(archive, "helpers/"))
                steps = [[f"{name}[lessons] @ {copy.as_uri()}"]]
                steps += [] if missing else [["--force-reinstall", "--no-deps", str(copy)]]
                if offered != before and not all(pip("install", *step) for step in steps):
                    raise RuntimeError(f"pip could not install {wheel}.")
            elif missing:
                raise RuntimeError(f"Could not install {wheel}. Is the site reachable?")
            else:
                print(f"Could not fetch {wheel}, so helpers stays as it is.")

    now = installed()
    if "dredge" not in dir(found := importlib.import_module("helpers")):
        raise RuntimeError(f"{found} hides the course's helpers. Rename it and restart.")
    if vars(found).setdefault("_build", now) != now:
        raise RuntimeError("helpers has been updated. Restart the kernel, and run this again.")
    if now not in (None, build):
        print("This notebook and helpers are from different builds of the course, so its text")
        print("may not match your results. The site has the notebook's current version.")
