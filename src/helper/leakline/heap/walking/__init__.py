"""Follows references from object to object, through `gc` or guppy3."""
