"""The Benchmark."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from steadyrank.base import Note, SteadyrankError, counted, listed, spell
from steadyrank.base.arrays import Floats, Ints, Mask
from steadyrank.benchmark import annotations, descriptions, provenance, tabular
from steadyrank.benchmark.annotations import Choice, annotations_without, choose, notes_without
from steadyrank.benchmark.checks import check_values, mark_crashes
from steadyrank.benchmark.collapse import CELL_ARRAYS, collapse, telling
from steadyrank.benchmark.entries import FAILED, MISSING, OK, STATUSES, SUMMARIES, Replicates
from steadyrank.benchmark.labels import ROLES, Axes, cut, picked, positions_in
from steadyrank.benchmark.labs import AND, members
from steadyrank.cards import Card, CardSource, Polarity, resolve
from steadyrank.pipeline import Scales

if TYPE_CHECKING:
    import pyarrow as pa

_Cards = tuple[tuple[Card, ...], set[str], list[Note]]
"""What `resolve` finds: the cards, the metrics whose direction was stated, and notes."""


@dataclass(frozen=True, eq=False, repr=False)
class Benchmark:
    """A value for each (method, dataset, metric), with holes.

    Make one with `read_scores`, `from_table` or `from_arrays`. It never changes: its methods return a new one.

    Attributes
    ----------
    methods, datasets
        The names, sorted.
    metrics
        The names, in the order of their columns if they had one (then `ordered` is true), and otherwise sorted.
    cards
        What each metric means.
    values
        An array (methods, datasets, metrics), which is NaN unless the status is ok. Replicates are averaged:
        each item or fold counts equally, and so does each lab that measured it.
    status
        An array of the same shape: 0 for ok, 1 for failed and 2 for missing.
    recorded
        What the failed and missing results noted, such as a timeout's cutoff; or None.
    n, sd
        The number and the standard deviation of the replicates behind each value; or None.
    n_failed
        How many of the `n` replicates failed; or None, if no value rests on a failed one.
    n_missing
        How many runs each value lacks, besides the `n` that it has; or None, if none lacks any. A run is missing if it
        is blank, or if most rivals have it there and the method has it elsewhere and did not simply stop early.
    n_effective
        How many independent runs each value is worth, so that its standard error is ``sd / sqrt(n_effective)``; or
        None, if that is `n`. It is less where labs weigh runs unequally, or items are repeated or in clusters.
    item_share, item_shift
        The share of its dataset's items (or cases, or folds) that each value rests on, and what a fit of method + item
        adds to it for those that it lacks; or None, if no method lacks any.
    replicates
        The single runs with their items, clusters of items, folds and labs, up to 64 million values in all.
    method_annotations, dataset_annotations
        The tables that describe them, or None. `method_table` and `dataset_table` are never None.
    undeclared_columns
        The annotations that were merely found among the scores, as pairs such as ``("method", "checkpoint")``. A result
        file holds only those that it used.
    lab_codes, lab_labels
        The table `labs` as an array of positions among the labels, with -1 for none.
    lab_summaries
        Each lab's own means, where labs share results and `replicates` is None.
    itemized
        Whether the values are means over items, also if the runs were not kept.
    nouns
        The user's word for an item, item_cluster, fold or replicate, such as ``{"item": "question"}``.
    remarks
        The records behind `notes`, each with its kind and the names in it.
    reading
        How the table was read, in a sentence.
    recipe
        The recipe of the result file that the scores came from, if they did.
    file_table
        The Arrow table of the scores file that was read, if it holds more than this release knows. `write_scores`
        writes it back whole.

    Examples
    --------
    >>> import steadyrank as sr
    >>> benchmark = sr.example()
    >>> benchmark.metrics
    ('accuracy', 'auroc', 'log_loss', 'runtime')
    >>> benchmark.values.shape
    (10, 16, 4)
    """

    methods: tuple[str, ...]
    datasets: tuple[str, ...]
    metrics: tuple[str, ...]
    cards: tuple[Card, ...]
    values: Floats
    status: Ints
    recorded: Floats | None = None
    n: Ints | None = None
    sd: Floats | None = None
    replicates: Replicates | None = None
    method_annotations: pl.DataFrame | None = None
    dataset_annotations: pl.DataFrame | None = None
    ordered: bool = False
    remarks: tuple[Note, ...] = ()
    reading: str | None = None
    recipe: Mapping[str, Any] | None = None
    n_failed: Ints | None = None
    item_share: Floats | None = None
    item_shift: Floats | None = None
    undeclared_columns: frozenset[tuple[str, str]] = frozenset()
    n_missing: Ints | None = None
    n_effective: Floats | None = None
    lab_codes: Ints | None = None
    lab_labels: tuple[str, ...] = ()
    lab_summaries: Replicates | None = None
    itemized: bool = False
    nouns: Mapping[str, str] = field(default_factory=dict)
    # Not an argument, so that `replace` drops it: a changed benchmark is no longer what the file held.
    file_table: "pa.Table | None" = field(default=None, init=False)

    @classmethod
    def from_table(
        cls,
        table: pl.DataFrame | pl.LazyFrame,
        polarity: Polarity = None,
        *,
        cards: CardSource = None,
        methods: pl.DataFrame | None = None,
        datasets: pl.DataFrame | None = None,
        metric_order: Sequence[str] | None = None,
    ) -> "Benchmark":
        """Make a benchmark from a clean long table. `read_scores` takes tables in other shapes.

        Parameters
        ----------
        table
            The columns method, dataset, metric and value, and any of status (ok, failed or missing), replicate (a seed,
            run or repeat of the folds), item (a question or case), item_cluster (items that are not independent), fold,
            lab and the other columns of `to_table`. The arguments win over these.
        polarity
            The direction of each metric by name, or one direction for every metric that has no card.
        cards
            Cards for the metrics: a YAML file or a mapping.
        methods, datasets
            A table that describes them, with a column named method or dataset and a row for each.
        metric_order
            The order of the columns that held the metrics. Without it they are sorted.

        Returns
        -------
        Benchmark

        Examples
        --------
        >>> import polars as pl
        >>> import steadyrank as sr
        >>> table = pl.DataFrame({"method": ["a", "b"], "dataset": "iris", "metric": "accuracy", "value": [0.9, 0.8]})
        >>> sr.Benchmark.from_table(table).shape
        (2, 1, 1)
        """
        frame = table if isinstance(table, pl.DataFrame | pl.LazyFrame) else pl.DataFrame(table)
        tabular.tidy(frame)
        metric_order = descriptions.metric_order(frame) if metric_order is None else metric_order
        runs, axes, rows, notes = tabular.read_runs(frame, metric_order)
        ordered, recorded = metric_order is not None, tabular.recorded_polarities(rows)
        cards = [descriptions.read_cards(frame, recorded), descriptions.read_units(frame), cards]
        found = resolve(axes[2], polarity, cards, ordered=ordered, recorded=recorded)
        methods = descriptions.read_annotations(frame, "method", methods, notes)
        datasets = descriptions.read_annotations(frame, "dataset", datasets, notes)
        recipe, altered = provenance.from_columns(frame)
        settled = _settle(runs, axes, found, [*altered, *notes], methods, datasets)
        return replace(settled, ordered=ordered, recipe=recipe, itemized=tabular.is_itemized(rows))

    @classmethod
    def from_arrays(
        cls,
        values: ArrayLike,
        polarity: Polarity = None,
        *,
        methods: Sequence[str] | None = None,
        datasets: Sequence[str] | None = None,
        metrics: Sequence[str] | None = None,
        failed: ArrayLike | None = None,
        cards: CardSource = None,
    ) -> "Benchmark":
        """Make a benchmark from an array.

        Parameters
        ----------
        values
            (methods, metrics), (methods, datasets, metrics) or (methods, datasets, metrics, replicates). NaN is a
            missing value, but after a result's last replicate it only pads the array.
        polarity
            The direction of the metrics: a mapping, a sequence, or one for every metric that has no card.
        methods, datasets, metrics
            The names along each axis. By default ``method_1``, ``method_2``, ...
        failed
            An array of the same shape, true where a run failed.
        cards
            Cards for the metrics: a YAML file or a mapping.

        Returns
        -------
        Benchmark
            With the methods and datasets sorted by name, and the metrics in the order given.

        Examples
        --------
        >>> import steadyrank as sr
        >>> benchmark = sr.Benchmark.from_arrays([[0.9, 12], [0.8, 3]], ["higher", "lower"], methods=["b", "a"])
        >>> benchmark.methods, benchmark.values[:, 0, 0].tolist()
        (('a', 'b'), [0.8, 0.9])
        """
        runs, axes = tabular.array_runs(values, failed, methods, datasets, metrics)
        found = resolve(axes[2], polarity, cards, ordered=True)
        return replace(_settle(runs, axes, found, [], None, None), ordered=True)

    def describe(
        self,
        polarity: Polarity = None,
        *,
        cards: CardSource = None,
        methods: pl.DataFrame | None = None,
        datasets: pl.DataFrame | None = None,
    ) -> "Benchmark":
        """Say more about the metrics, the methods or the datasets.

        Parameters
        ----------
        polarity
            The direction of metrics, by name.
        cards
            Statements about metrics, which are laid over their cards: a YAML file or a mapping.
        methods, datasets
            A table of further annotations. A column takes the place of an earlier one with its name.

        Returns
        -------
        Benchmark
            The same measurements, checked against the new cards.

        Examples
        --------
        >>> import steadyrank as sr
        >>> described = sr.example().describe(cards={"auroc": {"group": "ranking"}})
        >>> described.cards[1].group
        'ranking'
        """
        found, _, notes = resolve(self.metrics, polarity, cards, ordered=self.ordered, held=self.cards)
        described = (self.method_annotations, methods), (self.dataset_annotations, datasets)
        tables = [new if old is None else annotations.overlay(old, new, []) for old, new in described]
        settled = _settle(self._runs().copy(), self.axes, (found, set(self.metrics), notes), [*self.remarks], *tables)
        given = {"method": methods, "dataset": datasets}
        passed = {(role, name) for role, table in given.items() if table is not None for name in table.columns}
        kept = {name: getattr(self, name) for name in ("ordered", "itemized", "nouns", "reading", "recipe")}
        return replace(settled, undeclared_columns=self.undeclared_columns - passed, **kept)

    def select(
        self, methods: Choice = None, datasets: Choice = None, metrics: Choice = None, **where: Any
    ) -> "Benchmark":
        """Keep a part of the benchmark, by names or by annotations. All conditions must hold.

        Parameters
        ----------
        methods, datasets, metrics
            A name, several names, or a mapping from an annotation to one or more of its values.
        **where
            An annotation and one or more of its values, if only one of the three axes has that annotation.

        Returns
        -------
        Benchmark
            With a note that records the choice.

        Examples
        --------
        >>> import steadyrank as sr
        >>> sr.example().select(metrics=["accuracy", "auroc"]).shape
        (10, 16, 2)
        >>> sr.example().select(source="bundled").dataset_table["source"].unique().to_list()
        ['bundled']
        """
        return self._chosen((methods, datasets, metrics), where, keep=True)

    def drop(
        self, methods: Choice = None, datasets: Choice = None, metrics: Choice = None, **where: Any
    ) -> "Benchmark":
        """Leave out whatever meets any of the conditions, by names or by annotations.

        Parameters
        ----------
        methods, datasets, metrics
            A name, several names, or a mapping from an annotation to one or more of its values.
        **where
            An annotation and one or more of its values, if only one of the three axes has that annotation.

        Returns
        -------
        Benchmark
            With a note that records the choice.

        Examples
        --------
        >>> import steadyrank as sr
        >>> sr.example().drop(metrics="runtime").metrics
        ('accuracy', 'auroc', 'log_loss')
        """
        return self._chosen((methods, datasets, metrics), where, keep=False)

    def _chosen(self, choices: Sequence[Choice], where: Mapping[str, Any], keep: bool) -> "Benchmark":
        tables = dict(zip(ROLES, (self.method_table, self.dataset_table, self.metric_table), strict=True))
        masks, note = choose(tables, choices, where, keep)
        part = self.take(*masks)
        before, after = (*self.methods, *self.datasets), (*part.methods, *part.datasets, *part.metrics)
        return replace(
            part,
            **part._with_runs(Replicates.without_unused_labels),
            remarks=(*notes_without(part.remarks, before, after), *note),
            method_annotations=annotations_without(part.method_annotations, self.methods),
            dataset_annotations=annotations_without(part.dataset_annotations, self.datasets),
        )

    def take(
        self, methods: Mask | None = None, datasets: Mask | None = None, metrics: Mask | None = None
    ) -> "Benchmark":
        """Keep a part of the benchmark by position.

        Parameters
        ----------
        methods, datasets, metrics
            A boolean array along that axis, true for those to keep. None keeps all.

        Returns
        -------
        Benchmark

        Examples
        --------
        >>> import numpy as np
        >>> import steadyrank as sr
        >>> sr.example().take(datasets=np.arange(16) < 4).shape
        (10, 4, 4)
        """
        given = zip((methods, datasets, metrics), self.shape, strict=True)
        at = [np.arange(size) if mask is None else np.arange(size)[mask] for mask, size in given]
        cells = {name: cut(getattr(self, name), at) for name in CELL_ARRAYS}
        cells |= {f"{role}s": tuple(picked(self.axes[axis], at[axis])) for axis, role in enumerate(ROLES)}
        taken = replace(
            self,
            cards=tuple(picked(self.cards, at[2])),
            **(cells | telling(cells)),
            **self._with_runs(lambda runs: runs.rearranged(at).without_empty_slots()),
            method_annotations=None if self.method_annotations is None else self.method_annotations[at[0]],
            dataset_annotations=None if self.dataset_annotations is None else self.dataset_annotations[at[1]],
            reading=None,
        )
        if taken.itemized and taken.replicates and taken.replicates.items is None:
            taken = replace(taken, itemized=False)
        # The value of a failed run, and the fit of the items, depend on what the other methods reached.
        if (runs := self.replicates or self.lab_summaries) is None or taken.methods == self.methods:
            return taken
        return taken.describe() if self.item_share is not None or (runs.status == FAILED).any() else taken

    def _with_runs(self, change: Callable[[Replicates], Replicates]) -> dict[str, Any]:
        return {name: change(runs) for name in ("replicates", "lab_summaries") if (runs := getattr(self, name))}

    def of_lab(self, lab: str) -> "Benchmark":
        """Keep what one lab measured. The methods, datasets and metrics stay, with holes where it measured nothing.

        Parameters
        ----------
        lab
            One of `lab_names`.

        Returns
        -------
        Benchmark

        Examples
        --------
        >>> import polars as pl
        >>> import steadyrank as sr
        >>> table = {"method": "a", "dataset": "iris", "metric": "accuracy", "lab": ["x", "y"], "value": [0.9, 0.7]}
        >>> both = sr.Benchmark.from_table(pl.DataFrame(table))
        >>> [part.values.item() for part in (both, both.of_lab("x"), both.without_lab("x"))]
        [0.8, 0.9, 0.7]
        """
        return self._of_labs(lab, keep=True)

    def without_lab(self, lab: str) -> "Benchmark":
        """Leave out what only one lab measured: the reverse of `of_lab`.

        Parameters
        ----------
        lab
            One of `lab_names`.

        Returns
        -------
        Benchmark

        Examples
        --------
        >>> import steadyrank as sr
        >>> scores = sr.example()
        >>> merged = sr.merge({"ours": scores.select(source="bundled"), "theirs": scores.drop(source="bundled")})
        >>> merged.without_lab("ours").lab_names
        ('theirs',)
        """
        return self._of_labs(lab, keep=False)

    def _of_labs(self, lab: str, keep: bool) -> "Benchmark":
        if lab not in self.lab_names:
            raise SteadyrankError(f"No lab is named {lab}.", f"The labs are: {listed(self.lab_names) or 'none'}.")
        runs = self._runs()
        assert runs.labs is not None
        left = [[name for name in members([label]) if (name == lab) == keep] for label in runs.lab_labels]
        labels = sorted({AND.join(names) for names in left if names})
        codes = positions_in(labels, [*map(AND.join, left), ""]).astype(np.int32)[runs.labs]
        gone = (codes < 0) & ((runs.labs >= 0) | (keep & (runs.status != MISSING)))
        return self._collapsed(replace(runs, labs=codes, lab_labels=tuple(labels)).only(~gone)).take()

    def _collapsed(self, runs: Replicates) -> "Benchmark":
        return replace(self, **collapse(runs, Scales.of(self.cards), annotations.controls(self.method_annotations)))

    def without_undeclared_columns(self, used: Collection[str] = ()) -> "Benchmark":
        """Leave out the annotations that were merely found among the scores, which may hold such things as local paths.

        Parameters
        ----------
        used
            The names of those to keep.

        Returns
        -------
        Benchmark

        Examples
        --------
        >>> import steadyrank as sr
        >>> sr.example().without_undeclared_columns().method_table.columns
        ['method', 'family']
        """
        unused = {(role, name) for role, name in self.undeclared_columns if name not in used}
        if not unused:
            return self
        methods, datasets = (
            table.drop((name for of, name in unused if of == table.columns[0]), strict=False)
            for table in (self.method_table, self.dataset_table)
        )
        return replace(
            self,
            method_annotations=methods if methods.width > 1 else None,
            dataset_annotations=datasets if datasets.width > 1 else None,
            undeclared_columns=self.undeclared_columns - unused,
        )

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed or mended on the way in."""
        return tuple(note.text for note in self.remarks)

    without_strays = without_undeclared_columns

    @property
    def strays(self) -> frozenset[tuple[str, str]]:
        """Another name for `undeclared_columns`."""
        return self.undeclared_columns

    @property
    def shape(self) -> tuple[int, int, int]:
        """The number of methods, datasets and metrics."""
        return len(self.methods), len(self.datasets), len(self.metrics)

    @property
    def axes(self) -> tuple[Sequence[str], Sequence[str], Sequence[str]]:
        """The names of the methods, datasets and metrics."""
        return self.methods, self.datasets, self.metrics

    @property
    def cards_by_metric(self) -> dict[str, Card]:
        """The card of each metric."""
        return dict(zip(self.metrics, self.cards, strict=True))

    def noun(self, role: str) -> str:
        """The user's word for one item, item_cluster, fold or replicate; or else ours.

        Parameters
        ----------
        role
            One of those four.

        Returns
        -------
        str

        Examples
        --------
        >>> import steadyrank as sr
        >>> sr.example().noun("replicate")
        'run'
        """
        return self.nouns.get(role) or {"replicate": "run", "item_cluster": "cluster"}.get(role, role)

    @cached_property
    def labs(self) -> pl.DataFrame | None:
        """Who measured each value, or None: method, dataset, metric, lab. Several labs are joined, as in ``A + B``."""
        if self.lab_codes is None or not self.lab_names:
            return None
        at = np.nonzero(self.lab_codes >= 0)
        columns = zip((*self.axes, self.lab_labels), (*at, self.lab_codes[at]), strict=True)
        return pl.DataFrame([pl.Series(names).gather(x) for names, x in columns], [*ROLES, "lab"]).sort(ROLES)

    @cached_property
    def lab_names(self) -> tuple[str, ...]:
        """The labs that measured any value, sorted."""
        codes = [] if self.lab_codes is None else np.unique(self.lab_codes[self.lab_codes >= 0]).tolist()
        return tuple(members(self.lab_labels[code] for code in codes))

    @cached_property
    def method_table(self) -> pl.DataFrame:
        """A row for each method: the column method, then its annotations."""
        return pl.DataFrame({"method": self.methods}) if self.method_annotations is None else self.method_annotations

    @cached_property
    def dataset_table(self) -> pl.DataFrame:
        """A row for each dataset: the column dataset, then its annotations."""
        table = self.dataset_annotations
        return pl.DataFrame({"dataset": self.datasets}) if table is None else table

    @cached_property
    def metric_table(self) -> pl.DataFrame:
        """A row for each metric: metric, card (null if only its direction is known), polarity, group and cost."""
        return pl.DataFrame(
            card_columns(self.metrics, self.cards), schema_overrides={"card": pl.String, "group": pl.String}
        )

    def _runs(self, replicates: bool = True) -> Replicates:
        """The runs, or else each cell as its one slot."""
        if replicates and (runs := self.replicates or self.lab_summaries):
            return runs
        given = self.values if self.recorded is None else np.where(self.status == OK, self.values, self.recorded)
        held = ("n", "sd", *(name for name in SUMMARIES if self.n is not None or not name.startswith("n_")))
        more = {name: x[..., None].astype(float) for name in held if (x := getattr(self, name)) is not None}
        values, labs = given[..., None], None if self.lab_codes is None else self.lab_codes[..., None]
        return Replicates(
            (), values, self.status[..., None], values, labs=labs, lab_labels=self.lab_labels, summaries=more
        )

    def to_table(self, *, replicates: bool = True, coded: bool = False, described: bool = True) -> pl.DataFrame:
        """The long table that `read_scores` and `from_table` read. Whatever changes a result is in its columns.

        Parameters
        ----------
        replicates
            Give a row for each run, if the runs were kept. Otherwise there is one for each method, dataset and metric.
        coded
            Hold the names as enums, which is far smaller.
        described
            Repeat on each row what is known of its metric, its method and its dataset.

        Returns
        -------
        polars.DataFrame
            The columns method, dataset, metric, polarity, value and status. The value in a failed or missing row is
            what it recorded, if anything. Then, where they say something:

            - replicate, item, item_cluster and fold, with a row for each missing run too; or n, sd, n_failed,
              n_missing, n_effective, item_share, item_shift and itemized, and for folds dataset.test_share; and lab.
              Runs that came without labels are ``(run 1)``, ``(run 2)``, ..., and are read again as unpaired.
            - The cards: metric.lower, metric.upper, metric.cost, metric.unit and so on.
            - The annotations, such as method.control and dataset.cluster.
            - For scores from a result: its recipe as JSON, and source_altered if it did not match its hash.
            - same_machine, if the labs' costs need no allowance for the machine.

        Examples
        --------
        >>> import steadyrank as sr
        >>> table = sr.example().to_table(replicates=False)
        >>> table.columns[:8]
        ['method', 'dataset', 'metric', 'polarity', 'value', 'status', 'n', 'sd']
        >>> table.filter("metric.cost")["metric"].unique().to_list()
        ['runtime']
        """
        ways = [card.polarity for card in self.cards]
        table, positions = descriptions.measurements(self._runs(replicates), self.axes, ways, coded)
        if self.itemized and "item" not in table:
            table = table.with_columns(itemized=True)
        if not described:
            return table
        about = {
            "metric": descriptions.of_cards(self.metrics, self.cards, self.ordered),
            "method": descriptions.of_annotations(self.method_table, self.undeclared_columns),
            "dataset": descriptions.of_annotations(self.dataset_table, self.undeclared_columns),
            "table": provenance.as_columns(self.recipe, self.remarks),
        }
        if not replicates and self.replicates and (folds := self.replicates.folds) is not None:
            about["dataset"] += descriptions.of_folds(folds, self.dataset_table)
        positions["table"] = np.zeros(len(table), np.intp)
        return table.with_columns(
            descriptions.repeated(column, positions[role], coded) for role, found in about.items() for column in found
        )

    def __repr__(self) -> str:
        sizes = " x ".join(counted(size, role) for size, role in zip(self.shape, ROLES, strict=True))
        holes = [f"{n:,} {STATUSES[state]}" for state in (MISSING, FAILED) if (n := (self.status == state).sum())]
        runs = [] if self.n is None else [f"up to {counted(int(self.n.max()), 'replicate')}"]
        metrics = listed(f"{name} ({card.polarity})" for name, card in self.cards_by_metric.items())
        lines = [self.reading or ", ".join([f"Benchmark of {sizes}", *holes, *runs]), f"Metrics: {metrics}"]
        return "\n".join(lines + [f"Note: {note}" for note in self.notes])


def card_columns(metrics: Sequence[str], cards: Sequence[Card]) -> dict[str, list[Any]]:
    """The main fields of each metric's card. A metric with only a direction has no `card`."""
    fields = {name: [getattr(card, name) for card in cards] for name in ("polarity", "group", "cost")}
    return {"metric": [*metrics], "card": [None if c.origin == "polarity" else c.id for c in cards], **fields}


def with_rows(scores: Benchmark, rows: pl.DataFrame) -> Benchmark:
    """The benchmark of other rows, under the cards and annotations of `scores`."""
    known, methods, datasets = scores.cards_by_metric, scores.method_table, scores.dataset_table
    made = Benchmark.from_table(rows, cards=known, methods=methods, datasets=datasets, metric_order=scores.metrics)
    kept = {name: getattr(scores, name) for name in ("ordered", "nouns", "undeclared_columns")}
    return replace(made, cards=tuple(known[metric] for metric in made.metrics), **kept)


def _settle(runs: Replicates, axes: Axes, found: _Cards, notes: list[Note], *tables: pl.DataFrame | None) -> Benchmark:
    """Check the runs against their cards, mend them in place, and collapse them to cells."""
    cards, stated, card_notes = found
    if datasets_named := [x for note in card_notes if note.kind == "unmatched" for x in note.names if x in axes[1]]:
        raise SteadyrankError(
            f"A polarity is given for {listed(datasets_named)}, but a dataset has no direction.",
            "If each has a metric of its own, give the column that names the datasets the role metric too, as in "
            f"{spell(columns={'dataset': '<header>', 'metric': '<header>'})}, and state every direction.",
        )
    cards, value_notes = check_values(runs, axes, cards, stated)
    notes = [*notes, *card_notes, *value_notes]
    methods = annotations.align(tables[0], "method", axes[0], notes)
    datasets = annotations.align(tables[1], "dataset", axes[1], notes)
    notes += mark_crashes(runs, np.array([card.cost for card in cards]))
    return assembled(runs, axes, cards, methods, datasets, remarks=tuple(dict.fromkeys(notes)))


def assembled(
    runs: Replicates, axes: Axes, cards: tuple[Card, ...], *tables: pl.DataFrame | None, **more: Any
) -> Benchmark:
    """The benchmark of checked runs, with the `tables` of their methods and datasets."""
    methods, datasets = (None if table is None or table.width == 1 else table for table in tables)
    cells = collapse(runs, Scales.of(cards), annotations.controls(methods))
    cells |= {f"{role}s": tuple(names) for role, names in zip(ROLES, axes, strict=True)}
    return Benchmark(cards=cards, method_annotations=methods, dataset_annotations=datasets, **cells, **more)
