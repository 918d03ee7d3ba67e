"""One measurement, and how it reads."""

from dataclasses import dataclass

GIB = 2**30


@dataclass(frozen=True)
class Row:
    """`ratio` is the peer's time over ours where `at_least` is the goal, and ours over theirs where `at_most` is."""

    section: str
    job: str
    case: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    at_least: float | None = None
    at_most: float | None = None
    extrapolated: bool = False
    remark: str = ""
    too_large: bool = False

    @property
    def ratio(self) -> float | None:
        if self.peer_seconds is None:
            return None
        return self.peer_seconds / self.seconds if self.at_least else self.seconds / self.peer_seconds

    @property
    def short(self) -> bool:
        ratio = self.ratio
        return self.too_large or (ratio is not None and not (self.at_least or 0) <= ratio <= (self.at_most or ratio))

    @property
    def verdict(self) -> str:
        """The ratio, after ~ if it rests on an extrapolation, and in bold with ! if the goal is missed."""
        text = "" if self.ratio is None else "~" * self.extrapolated + times(self.ratio)
        return f"**{text} !**" if self.short else text

    @property
    def goal(self) -> str:
        return f"≥ {self.at_least:g}x" if self.at_least else f"≤ {self.at_most:.3g}x" if self.at_most else ""

    def cells(self) -> list[str]:
        theirs = "" if self.peer_seconds is None else duration(self.peer_seconds)
        return [self.job, self.case, duration(self.seconds), self.peer, theirs, self.verdict, self.goal, self.remark]


def times(ratio: float) -> str:
    return f"{ratio:,.{0 if ratio >= 20 else 1 if ratio >= 2 else 2}f}x"


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.3g} ms"
    return f"{seconds:.3g} s" if seconds < 100 else f"{seconds:,.0f} s"


def memory(size: float) -> str:
    return f"{size / GIB:.2f} GiB" if size >= GIB else f"{size / 2**20:,.0f} MiB"
