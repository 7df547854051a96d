"""The results as Markdown, and which rows lose or outgrow their job."""

from typing import NamedTuple

from benchmarks.everything.measuring import Cost

TIE, TIE_SECONDS = 1.1, 0.001  # A row loses if it is behind by more than both.
MOST_GROWTH = 13  # At ten times the size, which leaves room for n log n
_LEAST_MEGABYTES = 2  # A smaller peak is mostly the allocator's noise.


class Result(NamedTuple):
    """`small` is gcut's cost at a tenth of the size."""

    job: str
    case: str
    ours: Cost
    peer: str = ""
    theirs: Cost | None = None
    small: Cost | None = None

    def __str__(self) -> str:
        return " | ".join(filter(None, _cells(self).values()))

    @property
    def loses(self) -> bool:
        if not self.theirs or not self.theirs.is_whole:
            return False
        seconds = self.theirs.seconds
        return self.ours.seconds > max(TIE * seconds, seconds + TIE_SECONDS)

    @property
    def ratio(self) -> str:
        if (
            not self.theirs
            or self.theirs.mishap
            or not (self.ours.is_whole or self.theirs.is_whole)
        ):
            return ""
        bound = "over " if not self.ours.is_whole else "" if self.theirs.is_whole else "under "
        return f"{bound}{self.ours.seconds / self.theirs.seconds:.2f}"

    @property
    def growth(self) -> list[float]:
        """Of the time and, if the small peak can be trusted, of the memory."""
        small, large = self.small, self.ours
        if not small or not small.is_whole or large.mishap:
            return []
        has_peaks = large.is_whole and small.megabytes >= _LEAST_MEGABYTES
        return [large[field] / small[field] for field in range(1 + has_peaks)]

    @property
    def outgrows(self) -> bool:
        return max(self.growth, default=0) > MOST_GROWTH


def markdown(results: list[Result]) -> str:
    """The table, and then its rows that need work."""
    lists = {
        "Every row": results,
        "Rows that lose to their peer": [result for result in results if result.loses],
        f"Rows that grow more than {MOST_GROWTH} times at ten times the size": [
            result for result in results if result.outgrows
        ],
        "Rows that failed or ran out of time": [
            r for r in results if not r.ours.is_whole and r.ours.mishap != "refused"
        ],
    }
    return "\n".join(
        f"## {title}\n\n{_table(list(map(_cells, listed)))}\n" for title, listed in lists.items()
    )


def _cells(result: Result) -> dict[str, str]:
    return {
        "Job": result.job,
        "Input": result.case,
        **dict(zip(("ms", "MB", "Quality"), _figures(result.ours), strict=True)),
        "Peer": result.peer,
        **dict(zip(("Its ms", "Its MB", "Its quality"), _figures(result.theirs), strict=True)),
        "Time / peer": result.ratio,
        "Growth of time, memory": ", ".join(f"{factor:.1f}" for factor in result.growth),
    }


def _figures(cost: Cost | None) -> tuple[str, str, str]:
    if not cost:
        return "", "", ""
    if not cost.is_whole:
        return cost.mishap or f"over {cost.seconds:.1f} s", "", ""
    decimals = 2 if cost.seconds < 0.001 else 1 if cost.seconds < 0.1 else 0
    return f"{1000 * cost.seconds:,.{decimals}f}", f"{cost.megabytes:,.0f}", cost.quality


def _table(rows: list[dict[str, str]]) -> str:
    if not rows:
        return "None."
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
