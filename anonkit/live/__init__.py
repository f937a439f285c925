"""Connecting a live stream to sound devices and to pipes."""
