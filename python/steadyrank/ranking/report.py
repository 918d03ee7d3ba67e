"""The base of every result: named tables and a few scalars."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, dataclass_transform

import polars as pl

from steadyrank.base import listed
from steadyrank.base.printers import printed
from steadyrank.base.records import Finding, Note, Status
from steadyrank.base.references import reference
from steadyrank.benchmark import Benchmark
from steadyrank.benchmark.annotations import MEANINGFUL
from steadyrank.files.schemas import DECLARED
from steadyrank.ranking.fields import Backfill, Table, plain_scalar, scalar_kind, table
from steadyrank.ranking.recipe import Recipe
from steadyrank.ranking.study import Study

if TYPE_CHECKING:
    from steadyrank.files.stored_result import StoredResult

REPORT_CLASSES: dict[str, type["Report"]] = {}
"""Each class of report that has been imported, by its name."""


@dataclass(frozen=True)
class About:
    """What a class of report is called, how to read it, which tables to print, and its figures, if it has any.

    `figures` names functions of `steadyrank.plot`. A check may instead bring its own: `draw` takes the report and
    returns a plotnine object, and that figure joins `figures` under the report's name. If `reading` describes
    the last figure, the check is `pictured`, and the page always draws that.
    """

    name: str
    title: str
    reading: str
    references: tuple[str, ...] = ()
    show: tuple[str, ...] = ()
    hide: tuple[str, ...] = ()
    figures: tuple[str, ...] = ()
    draw: Callable[[Any], Any] | None = None
    pictured: bool = False

    def __post_init__(self) -> None:
        if self.draw and self.name not in self.figures:
            vars(self).update(figures=(self.name, *self.figures))


# Without frozen_default, under which mypy takes an inherited `Table` for what it is given as.
@dataclass_transform(kw_only_default=True, field_specifiers=(field,))
class _Frozen:
    def __init_subclass__(cls) -> None:
        dataclass(cls, frozen=True, kw_only=True, eq=False, repr=False)


class Report(_Frozen):
    """The finished result of a ranking or a check. Its tables (polars frames) and scalars are attributes.

    A subclass is a frozen dataclass: it declares them as annotated fields, and describes itself in `about`.

    Attributes
    ----------
    origin
        The study that the report was computed from, or a function that makes it.
    conclusion, remarks
        The records behind `finding`, `status`, `concern` and `notes`.
    options
        The keywords that make the same report again from the study.
    dropped
        What was left out (name), and why (reason).
    stored, stored_concern
        The file that the report was read from, and its `concern` there, which in 0.1.0 also stood for lesser matters.

    Examples
    --------
    >>> import steadyrank as sr
    >>> report = sr.mcda.dataset_concordance(sr.example())
    >>> report.name, "datasets" in report.tables, "mean_tau" in report.summary
    ('dataset_concordance', True, True)
    """

    about: ClassVar[About]
    scalar_fields: ClassVar[dict[str, str]] = {}
    table_fields: ClassVar[dict[str, Table]] = {}

    origin: Study | Callable[[], Study] = field(kw_only=False)
    conclusion: Finding
    remarks: Sequence[Note] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    dropped: Table = table(name="string", reason="string")
    stored: "StoredResult | None" = None
    stored_concern: bool | None = None

    def __init_subclass__(cls) -> None:
        cls.scalar_fields, cls.table_fields = dict(cls.scalar_fields), dict(cls.table_fields)
        for name, annotation in inspect.get_annotations(cls).items():
            declared = cls.__dict__.get(name)
            if isinstance(declared, Table):
                cls.table_fields[name] = declared
            elif getattr(declared, "metadata", {}).get("stored", True):
                cls.scalar_fields[name] = scalar_kind(annotation)
        super().__init_subclass__()
        if "about" in cls.__dict__:
            REPORT_CLASSES[cls.about.name], DECLARED[cls.about.name] = cls, cls.definition()

    def __post_init__(self) -> None:
        vars(self).update({name: plain_scalar(getattr(self, name), kind) for name, kind in self.scalar_fields.items()})
        vars(self).update(remarks=tuple(dict.fromkeys(self.remarks)))

    @classmethod
    def definition(cls) -> dict[str, Any]:
        """The class as ``schemas/reports`` has it."""
        about = cls.about
        return {
            "title": about.title,
            "reading": about.reading,
            "references": list(map(reference, about.references)),
            "show": list(about.show),
            "hide": list(about.hide),
            "summary": {"finding": "string", "status": "string", "concern": "bool", **cls.scalar_fields},
            "tables": {name: dict(declared.columns) for name, declared in cls.table_fields.items()},
        }

    @property
    def name(self) -> str:
        """The report's name in an audit and in a file."""
        return self.about.name

    @cached_property
    def study(self) -> Study:
        """The benchmark under the recipe. A file's tables open even where this cannot be made."""
        return self.origin() if callable(self.origin) else self.origin

    @property
    def benchmark(self) -> Benchmark:
        """The values that the report was computed from."""
        return self.study.benchmark

    @property
    def recipe(self) -> Recipe:
        """The choices that the report was computed under."""
        return self.study.recipe

    @property
    def finding(self) -> str:
        """What was found, in a sentence or two."""
        return self.conclusion.text

    @property
    def status(self) -> Status:
        """Whether first place "holds", is in "doubt" or "changes"; "info" if the finding is about something else."""
        return self.conclusion.status

    @property
    def concern(self) -> bool:
        """Whether the check changes who is first or the leading group, or puts that in doubt."""
        return self.conclusion.concern if self.stored_concern is None else self.stored_concern

    @property
    def notes(self) -> list[str]:
        """What a reader should know before using the numbers."""
        return [note.text for note in self.remarks]

    @property
    def summary(self) -> dict[str, Any]:
        """The scalars."""
        return {name: getattr(self, name) for name in ("finding", "status", "concern", *self.scalar_fields)}

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables, but for those that are left out or made on demand."""
        return {name: held for name in self.table_fields if isinstance(held := vars(self).get(name), pl.DataFrame)}

    @property
    def on_demand(self) -> tuple[str, ...]:
        """The tables that are too large for a file, and are made when first read."""
        makers = {name: vars(self).get(name) for name in self.table_fields}
        return tuple(name for name, make in makers.items() if callable(make) and not isinstance(make, Backfill))

    def left_out_notes(self) -> Iterator[str]:
        """What the report dropped, in a sentence for each reason."""
        for reason, names in self.dropped.group_by("reason", maintain_order=True).agg("name").rows():
            yield f"Left out: {listed(names)} ({reason})."

    def __repr__(self) -> str:
        return printed(self, "text")

    def _repr_html_(self) -> str:
        return printed(self, "html")

    def __getstate__(self) -> dict[str, Any]:
        tables = {name: getattr(self, name) for name in self.table_fields if name in vars(self)}
        return {**vars(self), "origin": self.study, **tables}


def used_annotations(options: Iterable[Mapping[str, Any]]) -> set[str]:
    """The names of the annotations that reports with these options may have used."""
    return set(MEANINGFUL).union(*map(_texts, options))


def _texts(option: Any) -> Iterator[str]:
    if isinstance(option, str):
        yield option
    elif isinstance(option, Mapping | list | tuple):
        for item in option.values() if isinstance(option, Mapping) else option:
            yield from _texts(item)
