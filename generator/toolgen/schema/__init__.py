"""Resolving and checking schemas, and the shapes that emitters read."""
