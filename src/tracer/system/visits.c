#include "visits.h"

bool visits_are_counted;
Visits visits[1 << VISIT_PLACE_BITS];

bool has_visitors(void) {
  for (size_t i = 0; i < COUNT_OF(visits); i++) {
    if (__atomic_load_n(&visits[i].count, __ATOMIC_SEQ_CST)) return true;
  }
  return false;
}

void visits_reset(void) {
  if (visits_are_counted) zero_bytes(visits, sizeof visits);
}
