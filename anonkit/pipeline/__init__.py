"""One recording in, one anonymized recording out."""
