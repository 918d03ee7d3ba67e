"""The card of one metric."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, TypeVar

from steadyrank.base import SteadyrankError, listed

HIGHER, LOWER, TARGET = "higher_is_better", "lower_is_better", "target_value"
NORMALIZATIONS = ("min_max", "log_min_max", "rank", "zscore", "baseline_relative", "target_relative")
POOLINGS = ("mean", "median", "geometric", "scaled", "rank")
_POLARITIES = {
    **dict.fromkeys((HIGHER, "higher", "max", "maximize"), HIGHER),
    **dict.fromkeys((LOWER, "lower", "min", "minimize"), LOWER),
    **dict.fromkeys((TARGET, "target"), TARGET),
}
_Values = TypeVar("_Values", bound=Any)


def parse_polarity(word: object, metric: str) -> str:
    """The full name of a direction, which may be given short (``higher``, ``max``)."""
    polarity = _POLARITIES.get(str(word).strip().lower().replace(" ", "_").replace("-", "_"))
    if polarity is None:
        raise SteadyrankError(f"{metric}: {word!r} is not a polarity. Use {HIGHER}, {LOWER} or {TARGET}.")
    return polarity


@dataclass(frozen=True)
class Card:
    """What a metric means. `normalization` and `pooling` follow from the other fields unless they are given.

    A bound of ``None`` is open. A card that starts at 0 with no upper bound, or is a `cost`, is on a ratio scale.
    `baseline` is the level of chance, `noise_floor` the largest difference that means nothing, and `percent` allows
    values written from 0 to 100. `unit` is shown beside the values, and converts nothing.

    Examples
    --------
    >>> Card("latency", "lower", bounds=(0, None)).pooling
    'geometric'
    """

    id: str
    polarity: str
    aliases: tuple[str, ...] = ()
    bounds: tuple[float | None, float | None] = (None, None)
    normalization: str = ""
    pooling: str = ""
    baseline: float | None = None
    target: float | None = None
    noise_floor: float | None = None
    group: str | None = None
    cost: bool = False
    percent: bool = False
    title: str | None = None
    source: str | None = None
    origin: Literal["built-in", "user", "polarity"] = "user"
    unit: str | None = None

    def __post_init__(self) -> None:
        tidy: dict[str, object] = {
            "polarity": parse_polarity(self.polarity, self.id),
            "aliases": (self.aliases,) if isinstance(self.aliases, str) else tuple(map(str, self.aliases)),
            "bounds": self._bounds(),
            "group": None if self.group is None else str(self.group),
            "unit": None if self.unit is None else " ".join(str(self.unit).split()) or None,
            **{name: self._number(name, getattr(self, name)) for name in ("baseline", "target", "noise_floor")},
        }
        vars(self).update(tidy)
        normalization, pooling = self._recommended()
        vars(self).update(normalization=self.normalization or normalization, pooling=self.pooling or pooling)
        if fault := self._fault():
            raise SteadyrankError(f"The card of {self.id} {fault}.")

    @property
    def ratio_scale(self) -> bool:
        """Whether "twice as bad" has a meaning for this metric."""
        logged = self.normalization == "log_min_max" or self.pooling == "geometric"
        return self.polarity != TARGET and self.bounds[1] is None and (logged or self.cost)

    @classmethod
    def from_dict(cls, given: Mapping[str, Any]) -> "Card":
        """A card from its fields by name."""
        names = [field.name for field in fields(cls)]
        if unknown := [name for name in given if name not in names]:
            known = listed([name for name in names if name != "origin"], None)
            raise SteadyrankError(f"The card of {given['id']} has no field {listed(unknown)}. The fields are {known}.")
        return cls(**{name: value for name, value in given.items() if value is not None})

    def to_dict(self) -> dict[str, Any]:
        """Every field, as JSON holds it."""
        return {**asdict(self), "aliases": list(self.aliases), "bounds": list(self.bounds)}

    def essentials(self) -> dict[str, Any]:
        """The fields that do not follow from the others."""
        normalization, pooling = self._recommended(stated=False)
        derived = {"normalization": normalization, "pooling": pooling}
        return {name: value for name, value in asdict(self).items() if derived.get(name, ...) != value}

    def _recommended(self, stated: bool = True) -> tuple[str, str]:
        low, high = self.bounds
        bounded = low is not None and high is not None
        normalization = self.normalization if stated else ""
        if self.polarity == TARGET:
            return "target_relative", "mean" if bounded else "scaled"
        if normalization == "log_min_max" or (not normalization and high is None and (low == 0 or self.cost)):
            return "log_min_max", "geometric"
        if self.baseline is not None:
            return "baseline_relative", "mean"
        return "min_max", "mean" if bounded else "scaled"

    def _number(self, name: str, value: Any) -> float | None:
        try:
            number = math.nan if value is None else float(value)
        except (TypeError, ValueError):
            raise SteadyrankError(f"The card of {self.id} needs a number for {name}, not {value!r}.") from None
        return number if math.isfinite(number) else None

    def _bounds(self) -> tuple[float | None, float | None]:
        try:
            low, high = self.bounds
        except (TypeError, ValueError):
            raise SteadyrankError(f"The card of {self.id} needs two bounds, not {self.bounds!r}.") from None
        if low == math.inf or high == -math.inf:
            raise SteadyrankError(f"The card of {self.id} has its bounds the wrong way round.")
        return self._number("bounds", low), self._number("bounds", high)

    def _fault(self) -> str | None:
        low = -math.inf if self.bounds[0] is None else self.bounds[0]
        high = math.inf if self.bounds[1] is None else self.bounds[1]
        best = high if self.polarity == HIGHER else low
        faults = {
            "has a lower bound that is not below its upper bound": low >= high,
            "needs true or false for cost and percent": any(x not in (True, False) for x in (self.cost, self.percent)),
            "has polarity target_value and needs a target": self.polarity == TARGET and self.target is None,
            "has a target, so its polarity must be target_value": self.polarity != TARGET and self.target is not None,
            "has a target outside its bounds": self.target is not None and not low <= self.target <= high,
            "has a baseline outside its bounds, or at the best one": self.baseline is not None
            and (not low <= self.baseline <= high or self.baseline == best),
            "has a negative noise floor": (self.noise_floor or 0) < 0,
            "needs a baseline for baseline_relative": self.normalization == "baseline_relative"
            and self.baseline is None,
            "can use target_relative only with a target, and with a target nothing else": (self.polarity == TARGET)
            != (self.normalization == "target_relative"),
            f"names no known normalization: use one of {', '.join(NORMALIZATIONS)}": self.normalization
            not in NORMALIZATIONS,
            f"names no known pooling: use one of {', '.join(POOLINGS)}": self.pooling not in POOLINGS,
        }
        return next((fault for fault, found in faults.items() if found), None)


def merit(card: Card, values: _Values) -> _Values:
    """An array, a column or an expression of a metric's values, turned so that higher is better."""
    if card.polarity == HIGHER:
        return values
    turned: _Values = -values if card.target is None else -abs(values - card.target)
    return turned
