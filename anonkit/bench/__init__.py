"""The benchmark: protocol, data, cache, statistics and reports. It knows no method and no model."""
