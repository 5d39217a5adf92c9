// Counts the threads that may be using the tables without the GIL, so that the tables can be given back while the
// program runs on. It costs two atomic operations a call, so a recording that lasts until the exit does without.
#pragma once
#include "system.h"

enum { VISIT_PLACE_BITS = 6 };

typedef struct {
  int count;
} __attribute__((aligned(64))) Visits;

/// It is set before the first recording, or never.
extern bool visits_are_counted;
extern Visits visits[1 << VISIT_PLACE_BITS];

INLINE void count_visit(int change) {
  __atomic_fetch_add(&visits[scramble(this_thread()) >> (64 - VISIT_PLACE_BITS)].count, change, __ATOMIC_SEQ_CST);
}

bool has_visitors(void);
/// In a forked child.
void visits_reset(void);
