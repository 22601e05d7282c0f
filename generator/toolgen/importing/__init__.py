"""`toolgen import`: importers yield contracts, and `saving` mends and writes them."""
