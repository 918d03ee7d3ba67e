"""The report that `verify` returns."""

from steadyrank.tables import Report


class Verification(Report):
    """True, like `ok`, only if the result passed."""

    def __bool__(self) -> bool:
        return bool(self.ok)
