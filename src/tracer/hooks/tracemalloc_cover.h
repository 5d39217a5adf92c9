// When the program runs tracemalloc itself, that sits on top of our hooks, and its record of each block would count as
// the program's memory. So a thin hook goes on top of it in turn. `tracemalloc.stop()` takes that away again.
#pragma once

/// Does nothing unless tracemalloc is uppermost. Needs the GIL.
void cover_tracemalloc(void);
