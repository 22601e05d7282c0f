"""The backend for `via.http`. Only `backend.py` and `clients.py` do any I/O."""

from .backend import Http

__all__ = ["Http"]
