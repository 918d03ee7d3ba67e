"""``python -m steadyrank``."""

from steadyrank.cli import main

main(prog_name="steadyrank")
