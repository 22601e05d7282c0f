"""Each peer beside toolgen in one run. Start it with `make benchmark`."""
