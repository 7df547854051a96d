"""Reports as files."""

from collections.abc import Iterable
from pathlib import Path

from gcut.io.listing import Listing
from gcut.report.page import result_report


def write_report(listing: Listing, path: Path) -> None:
    write_page(result_report(listing.loaded, listing.command), path)


def write_page(parts: Iterable[str], path: Path) -> None:
    with path.open("x", encoding="utf-8", errors="replace", newline="") as file:
        file.writelines(parts)
