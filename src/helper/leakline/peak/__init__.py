"""How the program ended. The tracer records its peak by itself."""
