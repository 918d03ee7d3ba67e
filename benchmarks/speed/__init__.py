"""The speed comparison that ``benchmarks/run.py`` runs."""
