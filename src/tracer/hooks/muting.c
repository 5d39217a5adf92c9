#include "muting.h"

// A thread that finds no free place is still recognised by the helper's frames on its stack.
static struct {
  PyThread *thread;
  unsigned depth;
} muted[16];
static size_t muted_places_used;

static int muted_place_of(PyThread *thread) {
  size_t used = __atomic_load_n(&muted_places_used, __ATOMIC_RELAXED);
  for (size_t i = 0; i < used; i++) {
    if (__atomic_load_n(&muted[i].thread, __ATOMIC_RELAXED) == thread) return i;
  }
  return -1;
}

bool is_muted(PyThread *thread) { return muted_place_of(thread) >= 0; }

void mute_thread(PyThread *thread) {
  int place = muted_place_of(thread);
  if (place < 0) place = muted_place_of(NULL);
  if (place < 0 && muted_places_used < COUNT_OF(muted)) place = muted_places_used++;
  if (place < 0) return;
  muted[place].thread = thread;
  muted[place].depth++;
}

void unmute_thread(PyThread *thread) {
  int place = muted_place_of(thread);
  if (place >= 0 && --muted[place].depth == 0) muted[place].thread = NULL;
}

void unmute_all_but(PyThread *thread) {
  for (size_t i = 0; i < muted_places_used; i++) {
    if (muted[i].thread != thread) zero_bytes(&muted[i], sizeof muted[i]);
  }
}
