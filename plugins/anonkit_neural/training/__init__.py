"""Cached features, crops and the loop that every trainer uses."""
