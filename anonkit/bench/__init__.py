"""The benchmark: protocol, data, cache, statistics and reports. `api` is the entry point."""
