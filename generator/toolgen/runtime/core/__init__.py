"""Plain data that every other layer uses: JSON text, paths, contracts, rejections."""
