"""What an import did, in words that the command and the page share."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Tally:
    """One file's contents, counted by their plural noun."""

    file: str
    format: str
    added: Counter[str] = field(default_factory=Counter)
    known: Counter[str] = field(default_factory=Counter)
    # What had to be assumed or left out.
    notes: list[str] = field(default_factory=list)

    def count(self, noun: str, *, new: bool) -> None:
        (self.added if new else self.known)[noun] += 1

    @property
    def summary(self) -> str:
        parts = [
            f"{noun}: {self.added[noun]:,} new" + (f", {known:,} already there" if known else "")
            for noun in {**self.added, **self.known}
            for known in [self.known[noun]]
        ]
        return "; ".join(parts) or "nothing to import"


@dataclass
class ImportReport:
    files: list[Tally] = field(default_factory=list)
    # The files in a folder, or sheets in a workbook, that are in no known format.
    skipped: list[str] = field(default_factory=list)

    @property
    def added(self) -> Counter[str]:
        return sum((tally.added for tally in self.files), Counter())
