"""The built-in speaker embedder, whose weights ship with anonkit, and its trainer."""
