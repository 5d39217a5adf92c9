#include "system.h"

TableMemory table_memory = {.limit = SIZE_MAX};

#ifdef __linux__
__thread ThreadFlags thread_flags;
#else
uintptr_t thread_in_allocator;
unsigned depth_with_gil;
#endif

#ifdef _WIN32

static void *(*virtual_alloc)(void *, size_t, uint32_t, uint32_t);
static int (*virtual_free)(void *, size_t, uint32_t);
static void (*sleep_milliseconds)(uint32_t);
static struct {
  void (*time)(int64_t *);
  intptr_t (*open)(const void *, uint32_t, uint32_t, void *, uint32_t, uint32_t, void *);
  int (*write)(intptr_t, const void *, uint32_t, uint32_t *, void *);
  int (*close)(intptr_t);
  uint32_t (*get_error)(void);
  void (*set_error)(uint32_t);
} kernel;

bool system_start(FindSymbol find, void *library, void (*after_fork)(void)) {
  (void)after_fork;
  virtual_alloc = find(library, "VirtualAlloc");
  virtual_free = find(library, "VirtualFree");
  sleep_milliseconds = find(library, "Sleep");
  kernel.time = find(library, "GetSystemTimeAsFileTime");
  kernel.open = find(library, "CreateFileW");
  kernel.write = find(library, "WriteFile");
  kernel.close = find(library, "CloseHandle");
  kernel.get_error = find(library, "GetLastError");
  kernel.set_error = find(library, "SetLastError");
  bool can_append = kernel.open && kernel.write && kernel.close && kernel.get_error && kernel.set_error;
  return virtual_alloc && virtual_free && sleep_milliseconds && kernel.time && can_append;
}

int64_t system_time(void) {
  int64_t tenths_since_1601;
  kernel.time(&tenths_since_1601);
  return tenths_since_1601 / 10 - 11644473600000000;
}

bool system_append(const void *path, const char *data, size_t size) {
  enum { APPEND_DATA_ONLY = 0x00100084, SHARE_ALL = 7, OPEN_EXISTING = 3 };
  uint32_t programs_error = kernel.get_error(), written;
  intptr_t file = kernel.open(path, APPEND_DATA_ONLY, SHARE_ALL, NULL, OPEN_EXISTING, 0, NULL);
  if (file != -1) {
    kernel.write(file, data, size, &written, NULL);
    kernel.close(file);
  }
  kernel.set_error(programs_error);
  return file != -1;
}

enum { MEM_COMMIT_AND_RESERVE = 0x3000, MEM_RELEASE = 0x8000, PAGE_READWRITE = 4 };
static void *map_pages(size_t size, bool populate) {
  (void)populate;
  return virtual_alloc(NULL, size, MEM_COMMIT_AND_RESERVE, PAGE_READWRITE);
}
static void unmap_pages(void *pages, size_t size) {
  (void)size;
  virtual_free(pages, 0, MEM_RELEASE);
}
static void give_way(bool sleep) { sleep_milliseconds(sleep); }
static bool is_unreset_child(void) { return false; }

int _DllMainCRTStartup(void *library, uint32_t reason, void *reserved) {
  (void)library, (void)reason, (void)reserved;
  return 1;
}

#else

static struct {
  void *(*mmap)(void *, size_t, int, int, int, int64_t);
  int (*munmap)(void *, size_t);
  int (*getpid)(void);
  int (*sched_yield)(void);
  int (*usleep)(unsigned);
  int (*set_cancel_state)(int, int *);
  int *(*errno_address)(void);
  int (*clock_gettime)(int, int64_t seconds_and_nanoseconds[2]);
  int (*open)(const char *, int, ...);
  intptr_t (*write)(int, const void *, size_t);
  int (*close)(int);
} libc;
static int process_id;
static void (*reset_child)(void);

#ifdef __APPLE__
enum { PRIVATE_AND_ANONYMOUS = 0x1002, POPULATE = 0, CANCEL_DISABLED = 0, APPEND_AND_CLOSE_ON_EXEC = 0x1000009 };
#define ERRNO_ADDRESS "__error"
#else
enum { PRIVATE_AND_ANONYMOUS = 0x22, POPULATE = 0x8000, CANCEL_DISABLED = 1, APPEND_AND_CLOSE_ON_EXEC = 0x80401 };
#define ERRNO_ADDRESS "__errno_location"
#endif
enum { READ_AND_WRITE = 3 };

static void on_fork_in_child(void) {
  reset_child();
  process_id = libc.getpid();
}

bool system_start(FindSymbol find, void *library, void (*after_fork)(void)) {
  libc.mmap = find(library, "mmap");
  libc.munmap = find(library, "munmap");
  libc.getpid = find(library, "getpid");
  libc.sched_yield = find(library, "sched_yield");
  libc.usleep = find(library, "usleep");
  libc.set_cancel_state = find(library, "pthread_setcancelstate");
  libc.errno_address = find(library, ERRNO_ADDRESS);
  libc.clock_gettime = find(library, "clock_gettime");
  libc.open = find(library, "open");
  libc.write = find(library, "write");
  libc.close = find(library, "close");
  if (!(libc.clock_gettime && libc.open && libc.write && libc.close)) return false;
  // glibc's pthread_atfork is a static wrapper around this.
  int (*at_fork)(void *, void *, void (*)(void), void *) = find(library, "__register_atfork");
  if (!at_fork) at_fork = find(library, "pthread_atfork");
  bool can_wait = libc.sched_yield && libc.usleep && libc.set_cancel_state;
  if (!(libc.mmap && libc.munmap && libc.getpid && libc.errno_address && can_wait && at_fork)) return false;
  process_id = libc.getpid();
  reset_child = after_fork;
  return at_fork(NULL, NULL, on_fork_in_child, NULL) == 0;
}

static void *map_pages(size_t size, bool populate) {
  int programs_errno = *libc.errno_address();
  enter_allocator();
  void *pages = libc.mmap(NULL, size, READ_AND_WRITE, PRIVATE_AND_ANONYMOUS | (populate ? POPULATE : 0), -1, 0);
  leave_allocator();
  *libc.errno_address() = programs_errno;
  return pages == (void *)-1 ? NULL : pages;
}

static void unmap_pages(void *pages, size_t size) {
  enter_allocator();
  libc.munmap(pages, size);
  leave_allocator();
}

// A thread can be cancelled in a call that may wait, which no caller of malloc expects, and it may hold one of our locks.
#define UNNOTICED(calls)                                                                                               \
  do {                                                                                                                 \
    int programs_errno = *libc.errno_address(), cancel_state;                                                          \
    libc.set_cancel_state(CANCEL_DISABLED, &cancel_state);                                                             \
    calls;                                                                                                             \
    libc.set_cancel_state(cancel_state, &cancel_state);                                                                \
    *libc.errno_address() = programs_errno;                                                                            \
  } while (0)

static void give_way(bool sleep) { UNNOTICED(sleep ? libc.usleep(50) : libc.sched_yield()); }

int64_t system_time(void) {
  enum { WALL_CLOCK = 0 };
  int64_t time[2] = {0};
  libc.clock_gettime(WALL_CLOCK, time);
  return time[0] * 1000000 + time[1] / 1000;
}

bool system_append(const void *path, const char *data, size_t size) {
  int file;
  UNNOTICED(if ((file = libc.open(path, APPEND_AND_CLOSE_ON_EXEC)) >= 0) {
    libc.write(file, data, size);
    libc.close(file);
  });
  return file >= 0;
}

static bool is_unreset_child(void) { return libc.getpid() != process_id; }

#endif

void *system_map(size_t size, size_t resident) {
  bool allowed = __atomic_load_n(&table_memory.resident, __ATOMIC_RELAXED) + resident <= table_memory.limit;
  // One fault for each page costs more, and would leave `resident` above the truth.
  void *pages = allowed ? map_pages(size, resident == size) : NULL;
  if (pages) __atomic_fetch_add(&table_memory.resident, resident, __ATOMIC_RELAXED);
  else __atomic_store_n(&table_memory.ran_out, true, __ATOMIC_RELAXED);
  return pages;
}

void system_unmap(void *pages, size_t size, size_t resident) {
  if (!pages) return;
  unmap_pages(pages, size);
  __atomic_fetch_sub(&table_memory.resident, resident, __ATOMIC_RELAXED);
}

bool system_grow(void **pages, size_t *size, size_t wanted) {
  if (wanted <= *size) return true;
  size_t larger_size = *size ? *size * 2 : 4096;
  while (larger_size < wanted) larger_size *= 2;
  void *larger = system_map(larger_size, larger_size);
  if (!larger) return false;
  copy_bytes(larger, *pages, *size);
  system_unmap(*pages, *size, *size);
  *pages = larger;
  *size = larger_size;
  return true;
}

void system_nap(void) { give_way(true); }

void copy_bytes(void *restrict to, const void *restrict from, size_t size) {
  for (size_t i = 0; i < size; i++) ((char *)to)[i] = ((const char *)from)[i];
}

void zero_bytes(void *start, size_t size) {
  for (size_t i = 0; i < size; i++) ((char *)start)[i] = 0;
}

COLD bool lock_when_free(Lock *lock) {
  for (unsigned round = 0;; round++) {
    for (int spin = 0; spin < 1000; spin++) {
      if (!__atomic_load_n(&lock->held, __ATOMIC_RELAXED) && !__atomic_exchange_n(&lock->held, 1, __ATOMIC_ACQUIRE))
        return true;
    }
    if (is_unreset_child()) return false;
    // Yielding alone would starve a holder of lower priority.
    give_way(round >= 4);
  }
}
