"""What the operating system and the interpreter tell, and how to reach them."""
