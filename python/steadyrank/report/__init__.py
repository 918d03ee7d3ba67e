"""Results in words, in a terminal and as HTML."""
