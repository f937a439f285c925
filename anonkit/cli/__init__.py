"""The command line: one file a command, which parses, calls and prints.

Commands import what they call inside their bodies, which keeps `anonkit --help` fast.
"""
