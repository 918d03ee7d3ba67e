"""steadyrank."""
