"""Many files: planning, resuming, and working in a child process or on Ray."""
