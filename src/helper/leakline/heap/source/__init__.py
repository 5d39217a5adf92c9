"""What the source says about the variables on a path: where they are defined, limited and read."""
