"""Draw the README's figure from the built-in example.

python scripts/make_readme_figure.py
"""

from pathlib import Path

import steadyrank as sr

OUT = Path(__file__).resolve().parents[1] / "docs" / "images" / "ranking.png"

if __name__ == "__main__":
    sr.plot.funky_heatmap(sr.example(), show_normalization_consensus=True).save(OUT, dpi=200, verbose=False)
