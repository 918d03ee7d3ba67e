"""The same jobs done with other libraries. Each takes a case and a `Part`, and names its results as ours are named."""
