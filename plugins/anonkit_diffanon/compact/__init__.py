"""The compact DiffAnon, whose weights ship."""
