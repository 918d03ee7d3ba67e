"""Results and scores from other labs: verify, compare and merge."""
