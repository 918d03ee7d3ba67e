"""Every figure is drawn, and its lettering is measured: nothing may be cut off, overlap or be too small."""

import io
import logging
from copy import deepcopy
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import plotnine as p9
import polars as pl
import pytest
from matplotlib.text import Text
from PIL import Image
from scipy.spatial import KDTree

import steadyrank as sr
from steadyrank.plot.gallery import figures_by_report, rendered
from steadyrank.plot.heatmap import CellNumbers
from steadyrank.plot.saving import Drawing
from steadyrank.plot.theme import SMALL_SIZE, fonts

FIGURES = figures_by_report()
pytestmark = pytest.mark.filterwarnings("error::plotnine.exceptions.PlotnineWarning")

LONG = "a_very_long_method_name_with_option_{}_and_then_a_long_tail_of_further_words"
NAMES = ["NA", "None", "007", "1e3", "=1+1", "<b>x</b>", "$x_1$", "$\\bad{$", "Müller", *map(LONG.format, "ab")]


def awkward(methods, datasets):
    """Two kinds of dataset, with holes, failures, groups of metrics, families, replicates and a control."""
    rng, n = np.random.default_rng(0), len(methods)
    kind = np.arange(datasets) % 2
    values = 0.2 * rng.random((n, datasets, 4, 2)) + 0.3 * rng.random((n, 1, 4, 1))
    values += 0.4 * rng.random((n, 2, 1, 1))[:, kind]
    values[:, :, 3] = np.exp(5 * values[:, :, 3])
    failed = np.zeros(values.shape, bool)
    values[0, 0] = values[1, 1] = values[2, 2, 1] = np.nan
    failed[0, 0] = True
    names = [f"a_rather_long_collection/dataset_{at}" for at in range(datasets)]
    metrics = ["accuracy", "f1", "nmi", "runtime"]
    bench = sr.Benchmark.from_arrays(values, methods=methods, datasets=names, metrics=metrics, failed=failed)
    about = {"family": [f"$family_{at % 3}$" for at in range(n)], "control": [None] * 3 + ["random"] + [None] * (n - 4)}
    return bench.describe(
        cards={metric: {"group": "Cost" if metric == "runtime" else "Quality"} for metric in metrics},
        methods=pl.DataFrame({"method": methods, **about}),
        datasets=pl.DataFrame({"dataset": names, "kind": np.array(["$real$", "simulated"])[kind]}),
    )


@pytest.fixture(scope="module")
def audit():
    rows = awkward(NAMES, 12).to_table().with_columns(lab=pl.col("dataset.kind").replace("simulated", LONG))
    return sr.audit(rows, by="kind", method="007")


@pytest.fixture(scope="module")
def many():
    return awkward([f"method_{at}" for at in range(200)], 12)


def with_numbers_as_text(plot):
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(CellNumbers, "draw_group")
        return deepcopy(plot).draw()


def lettering(plot):
    """The figure saved as a PNG, and each text that was drawn on it with its box."""
    figure, drawn, draw = with_numbers_as_text(plot), {}, Text.draw

    def recording(text, renderer):
        if text.get_visible() and text.get_text().strip():
            drawn[text] = text.get_window_extent(renderer)
        draw(text, renderer)

    with pytest.MonkeyPatch.context() as patch, mpl.rc_context(plot.theme.rcParams):
        patch.setattr(Text, "draw", recording)
        figure.savefig(io.BytesIO(), format="png")
    return figure, drawn


def faults(plot):
    figure, drawn = lettering(plot)
    found = [f"too small: {text.get_text()}" for text in drawn if text.get_fontsize() < 6.5]
    for text, box in drawn.items():
        room = (text.axes.bbox if text.axes and text.get_clip_on() else figure.bbox).padded(1.5)
        if not (room.contains(box.x0, box.y0) and room.contains(box.x1, box.y1)):
            found.append(f"cut off: {text.get_text()}")
    # The boxes of slanted texts overlap where their letters do not.
    upright = [(text.get_text(), box.padded(-1)) for text, box in drawn.items() if text.get_rotation() % 90 == 0]
    return found + [f"overlap: {a} and {b}" for (a, x), (b, y) in combinations(upright, 2) if x.overlaps(y)]


def test_every_public_figure_belongs_to_a_report():
    assert {name for names in FIGURES.values() for name in names} == set(sr.plot.__all__) - {"theme_steadyrank"}


def test_a_report_can_bring_its_own_figure(monkeypatch):
    def bars(report):
        return p9.ggplot(report.ranking, p9.aes("method", "score")) + p9.geom_col()

    run = sr.rank(sr.example())
    monkeypatch.setattr(type(run), "about", replace(run.about, figures=(), draw=bars))
    assert rendered(run) == [("run", "run", Drawing(bars(run)).saved("png"))]
    assert "run" not in figures_by_report()


@pytest.mark.parametrize("name", [name for report in FIGURES if report != "comparison" for name in FIGURES[report]])
def test_lettering_fits_with_long_names_holes_and_failures(audit, name):
    plot = getattr(sr.plot, name)(audit)
    assert isinstance(plot, p9.ggplot)
    assert len(plot.data)
    assert faults(plot) == []


@pytest.mark.parametrize("name", [name for report in FIGURES if report != "comparison" for name in FIGURES[report]])
def test_lettering_fits_on_paper_and_the_words_are_in_the_caption(audit, name):
    plot = getattr(sr.plot, name)(audit, paper=True)
    assert not any(plot.labels.get(part, "") for part in ("title", "subtitle", "caption"))
    assert plot.caption.endswith(".")
    assert faults(plot) == []


@pytest.mark.parametrize(
    "name", ["funky_heatmap", "bootstrap", "critical_difference", "aggregation_effect", "smaa", "specification_curve"]
)
def test_of_200_methods_the_leaders_and_the_highlighted_are_shown(many, name):
    last = sr.rank(many).ranking["method"][-1]
    plot = getattr(sr.plot, name)(many, highlight=last)
    assert 20 < plot.data["method"].n_unique() < 40
    assert set(plot.data.filter("highlighted")["method"]) == {last}
    assert "of 199 methods" in " ".join(plot.labels.caption.split())
    assert faults(plot) == []


@pytest.mark.parametrize(
    ("benchmark", "name"),
    [
        ("shen", "dataset_concordance"),
        ("shen", "dataset_struggle"),
        ("shen", "bradley_terry_tree"),
        ("openproblems", "funky_heatmap"),
        ("openproblems", "dataset_struggle"),
        ("duo", "critical_difference"),
    ],
)
def test_lettering_fits_on_published_benchmarks(request, benchmark, name):
    assert faults(getattr(sr.plot, name)(request.getfixturevalue(benchmark))) == []


def test_lettering_fits_in_a_comparison(audit):
    assert faults(sr.plot.compare(audit, sr.rank(audit, aggregation="vikor"))) == []


def test_the_numbers_in_cells_are_inked_where_matplotlib_would_write_them():
    cells = pl.DataFrame({"x": [1, 2, 1], "y": [1, 1, 2], "text": ["−0.25", "+17", "8"]})
    plot = p9.ggplot(cells, p9.aes("x", "y", label="text")) + CellNumbers(size=SMALL_SIZE) + sr.plot.theme_steadyrank()
    plot += p9.theme(figure_size=(1.5, 1), dpi=600, line=p9.element_blank(), axis_text=p9.element_blank())
    plot += p9.lims(x=(0, 3), y=(0, 3))
    inks = []
    for figure in (deepcopy(plot).draw(), with_numbers_as_text(plot)):
        with mpl.rc_context(plot.theme.rcParams):
            figure.savefig(buffer := io.BytesIO(), format="png")
        inks.append(np.argwhere(np.array(Image.open(buffer).convert("L")) < 128))
    assert len(inks[0]) == pytest.approx(len(inks[1]), rel=0.1)
    assert max(KDTree(a).query(b)[0].max() for a, b in (inks, inks[::-1])) < 600 / 72


def test_faulty_lettering_is_noticed():
    sizes = p9.theme(axis_text_y=p9.element_text(size=26), plot_caption=p9.element_text(size=4))
    plot = sr.plot.dataset_struggle(sr.example()) + sizes + p9.labs(title="too long " * 30)
    assert {fault.split(":")[0] for fault in faults(plot)} == {"overlap", "cut off", "too small"}


@pytest.mark.parametrize("theme", [None, p9.theme_bw()], ids=["own theme", "another theme"])
def test_names_are_drawn_as_they_are(audit, theme):
    _, drawn = lettering(sr.plot.skillings_mack(audit) + theme)
    assert {name for name in NAMES[:9] if name != "1e3"} <= {text.get_text() for text in drawn}
    assert not any(text.get_parse_math() for text in drawn if "$" in text.get_text())


@pytest.mark.filterwarnings("error:Glyph")
def test_a_glyph_that_the_first_font_lacks_comes_from_the_next(caplog):
    """With a CJK font the names are Chinese; without one, Georgian, which only the bundled DejaVu Sans has."""
    word = "模型" if fonts()[-1] != "DejaVu Sans" else "მოდელი"
    bench = sr.Benchmark.from_arrays(np.random.default_rng(0).random((3, 4, 1)), "higher", methods=[*"ab", word])
    families = {"a": f"{word} 1", "b": f"{word} 2", word: f"{word} 3"}
    with caplog.at_level(logging.WARNING):
        for plot in (sr.plot.difficulty_concordance(bench, families=families), sr.plot.critical_difference(bench)):
            assert any(word in text.get_text() for text in lettering(plot)[1])
    assert not caplog.records


@pytest.mark.parametrize(("ending", "start"), [("svg", b"<?xml"), ("pdf", b"%PDF")])
@pytest.mark.parametrize("name", ["funky_heatmap", "dataset_struggle"])
def test_a_figure_can_be_extended_and_saved_as_vectors(audit, tmp_path, name, ending, start):
    path = tmp_path / f"figure.{ending}"
    (getattr(sr.plot, name)(audit) + p9.labs(title="Mine") + p9.geom_hline(yintercept=2.5)).save(path, verbose=False)
    assert path.read_bytes().startswith(start)
    assert b"/Type3" not in path.read_bytes()


def test_the_gallery_holds_the_pictures_that_save_writes():
    result = sr.audit(sr.example(), checks=["pooling_agreement"])
    pictures = rendered(result)
    assert [picture[:2] for picture in pictures] == [
        ("funky_heatmap", "run"),
        ("pooling_agreement", "pooling_agreement"),
        ("pooling_effect", "pooling_agreement"),
    ]
    plot, saved = sr.plot.pooling_agreement(result), io.BytesIO()
    plot.save(saved, "png", verbose=False)
    assert pictures[1][2] == Drawing(plot).saved("png")
    assert np.array_equal(Image.open(saved), Image.open(io.BytesIO(pictures[1][2])))


def test_a_colour_bar_keeps_its_size_whatever_was_saved_before():
    plot = sr.plot.pooling_agreement(sr.example())
    drawing = Drawing(plot)
    drawing.saved("svg")
    assert drawing.saved("png", 300) == Drawing(plot).saved("png", 300)


@pytest.mark.filterwarnings("ignore:No installed font")
def test_a_name_that_xml_forbids_leaves_the_svg_well_formed():
    bench = sr.Benchmark.from_arrays([[1, 1], [0, 0.9]], "higher", methods=["a\x01<b>", "c\uffff"])
    svg = Drawing(sr.plot.tipping_point(bench)).saved("svg")
    assert any("<b>" in text for text in ElementTree.fromstring(svg).itertext())


@pytest.mark.parametrize("values", [[[1.0]], np.ones((3, 2, 1))], ids=["one cell", "all tied"])
def test_the_gallery_of_a_degenerate_benchmark(values):
    pictures = rendered(sr.audit(values, "higher"))
    assert pictures[0][0] == "funky_heatmap"
    assert all(picture.startswith(b"\x89PNG") for _, _, picture in pictures)


def test_lettering_fits_in_the_tightest_rows(many):
    assert faults(sr.plot.aggregation_effect(many, top=80)) == []
