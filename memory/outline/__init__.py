"""A history as a picture: its turns on a timeline, with the tree of segments over them."""

from memory.outline.drawing import Drawing, draw
from memory.outline.stretches import Outline, Stretch, read_outline

__all__ = ["Drawing", "Outline", "Stretch", "draw", "read_outline"]
