"""The report formats. `folder` writes them all."""
