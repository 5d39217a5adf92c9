// Only its parent learns how a worker ended, and pools keep that to themselves. So `waitpid` is listened in on.
#include "../../blocks/shared_blocks.h"
#include "../../peak/record_text.h"

void *dlsym(void *library, const char *name);
#define NEXT_LIBRARY ((void *)-1)

enum { SIGNAL_KILL = 9, SIGNAL_BITS = 0x7F };

static int (*real_waitpid)(int pid, int *status, int options);
static int (*real_kill)(int pid, int signal);
/// The latest processes that this one has killed. Threads may overwrite each other's, which does little harm.
static int killed_here[256];
static unsigned kill_count;

// Early, since both may first be called in a signal handler, where dlsym may not.
__attribute__((constructor)) static void find_child_functions(void) {
  real_waitpid = dlsym(NEXT_LIBRARY, "waitpid");
  real_kill = dlsym(NEXT_LIBRARY, "kill");
}

static bool was_killed_here(int pid) {
  for (size_t i = 0; i < COUNT_OF(killed_here); i++) {
    if (__atomic_load_n(&killed_here[i], __ATOMIC_RELAXED) == pid) return true;
  }
  return false;
}

static void write_failed_child_record(int pid, int status) {
  char characters[256];
  Text text = TEXT_IN(characters);
  // In a program that is not Python, such as a shell, not even the clock has been looked up.
  if (!__atomic_load_n(&recording, __ATOMIC_ACQUIRE) || !record_begin(&text, "failed-child", system_time())) return;
  int signal = status & SIGNAL_BITS;
  text_add(&text, ",\"pid\":");
  text_add_number(&text, pid);
  text_add(&text, signal ? ",\"signal\":" : ",\"code\":");
  text_add_number(&text, signal ?: status >> 8 & 0xFF);
  if (signal == SIGNAL_KILL && was_killed_here(pid)) text_add(&text, ",\"killedByParent\":true");
  record_send(&text);
}

EXPORT int waitpid(int pid, int *callers_status, int options) {
  if (!real_waitpid) find_child_functions();
  int own_status, *status = callers_status ?: &own_status, child = real_waitpid(pid, status, options);
  // All the signal's bits are set for a child that has only stopped or continued.
  if (child > 0 && *status && (*status & SIGNAL_BITS) != SIGNAL_BITS) write_failed_child_record(child, *status);
  return child;
}

EXPORT int kill(int pid, int signal) {
  if (!real_kill) find_child_functions();
  if (signal == SIGNAL_KILL) {
    unsigned place = __atomic_fetch_add(&kill_count, 1, __ATOMIC_RELAXED) % COUNT_OF(killed_here);
    __atomic_store_n(&killed_here[place], pid, __ATOMIC_RELAXED);
  }
  return real_kill(pid, signal);
}
