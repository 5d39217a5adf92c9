"""From a finished walk to what it shows: the paths to the growing stacks' memory, and the largest holders."""
