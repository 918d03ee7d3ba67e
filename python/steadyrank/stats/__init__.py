"""Statistics on plain arrays: no labels, files or frames."""
