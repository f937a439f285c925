"""Files that users start from: a new plugin package, and copies of protocols and recipes."""
