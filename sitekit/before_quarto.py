"""Run by plain `quarto render` and `quarto preview`, so that they refuse what our build does."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    from sitekit import course, practice, project

    try:
        practice.clear_published_solutions()
        course.read_course()
    except project.BuildError as error:
        sys.exit(str(error))
