"""Every relative link and anchor in the manual resolves, and so does every file under docs/ that a source names."""

import re
import unittest
from pathlib import Path

# A link may lead to any file, so this follows its own symbolic link out of Bazel's runfiles, to the checkout.
ROOT = Path(__file__).resolve().parent.parent
FOLDERS = [".ci", ".github", "docs", "model", "spec", "src", "tests"]
RELATIVE_LINK = re.compile(r"\]\(([\w./#-]+)\)")
FILE_IN_DOCS = re.compile(r"\bdocs/[\w/-]+\.\w+")

# Released tools print these names, or installed headers have them.
RELEASED_PAGES = ["audit.md", "checking.md", "conformance.md", "install.md", "races.md", "traces.md"]


def sources() -> dict[Path, str]:
    paths = [*ROOT.iterdir(), *(path for folder in FOLDERS for path in (ROOT / folder).rglob("*"))]
    return {path: path.read_text("utf-8", "replace") for path in paths if path.is_file() and path.suffix != ".pyc"}


def prose_of(page: Path) -> str:
    return re.sub(r"^```.*?^```$", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors_of(page: Path) -> set[str]:
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def resolves(page: Path, link: str) -> bool:
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


class Links(unittest.TestCase):
    def test_every_relative_link_resolves(self) -> None:
        pages = [path for path in sources() if path.suffix == ".md"]
        links = [(page, link) for page in pages for link in RELATIVE_LINK.findall(prose_of(page))]
        self.assertIn((ROOT / "README.md", "docs/results.md"), links)
        self.assertEqual([f"{page}: {link}" for page, link in links if not resolves(page, link)], [])

    def test_every_file_that_a_source_names_exists(self) -> None:
        named = [(path, name) for path, text in sources().items() for name in FILE_IN_DOCS.findall(text)]
        self.assertIn((ROOT / ".ci/install.sh", "docs/use/install.md"), named)
        self.assertEqual([f"{path}: {name}" for path, name in named if not (ROOT / name).exists()], [])

    def test_the_pages_that_releases_name_still_exist(self) -> None:
        self.assertEqual([name for name in RELEASED_PAGES if not (ROOT / "docs" / name).exists()], [])


if __name__ == "__main__":
    unittest.main()
