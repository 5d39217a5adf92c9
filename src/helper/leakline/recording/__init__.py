"""One process's recording: when to look, and what is written."""
