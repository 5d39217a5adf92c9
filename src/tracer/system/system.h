// What the tracer needs from the operating system. It links no C library, so that one compiler builds every target.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif
#define INLINE static inline __attribute__((always_inline))
#define COLD __attribute__((noinline, cold))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define FIELD(type, base, offset) (*(type *)((char *)(base) + (offset)))

/// dlsym or GetProcAddress.
typedef void *(*FindSymbol)(void *library, const char *name);

/// `after_fork` runs in each forked child while it still has one thread.
bool system_start(FindSymbol find, void *library, void (*after_fork)(void));

/// Zeroed pages that no allocator sees, or NULL. `resident` is how much of them will be touched.
void *system_map(size_t size, size_t resident);
void system_unmap(void *pages, size_t size, size_t resident);
/// Moves to a larger mapping. On failure the old one stays.
bool system_grow(void **pages, size_t *size, size_t wanted);

/// Sleeps for the shortest time that the system allows.
void system_nap(void);

/// Microseconds since 1970.
int64_t system_time(void);
/// Opens an existing file, appends in one write and closes it. The path is in UTF-16 on Windows. False if it cannot open.
bool system_append(const void *path, const char *data, size_t size);

typedef struct {
  size_t resident;
  size_t limit;
  /// Whether anything went unrecorded because `system_map` failed.
  bool ran_out;
} TableMemory;
extern TableMemory table_memory;

void copy_bytes(void *to, const void *from, size_t size);
void zero_bytes(void *start, size_t size);

INLINE uint64_t scramble(uint64_t value) { return value * 0x9E3779B97F4A7C15u; }

INLINE uintptr_t this_thread(void) {
  uintptr_t thread;
#if defined(__x86_64__) && defined(_WIN32)
  __asm__("mov %%gs:0x30, %0" : "=r"(thread));
#elif defined(__x86_64__) && defined(__APPLE__)
  __asm__("mov %%gs:0, %0" : "=r"(thread));
#elif defined(__x86_64__)
  __asm__("mov %%fs:0, %0" : "=r"(thread));
#elif defined(_WIN32)
  __asm__("mov %0, x18" : "=r"(thread));
#elif defined(__APPLE__)
  __asm__("mrs %0, tpidrro_el0" : "=r"(thread));
  thread &= ~(uintptr_t)7;
#else
  __asm__("mrs %0, tpidr_el0" : "=r"(thread));
#endif
  return thread;
}

// Allocators are built on each other: Python's on malloc, malloc on mmap. Only the outermost call is recorded.
#ifdef __linux__
typedef struct {
  unsigned depth;
  /// Whether Python has allocated on this thread since its last native allocation.
  bool python_ran;
  bool has_sought_slot;
  struct ThreadSlot *slot;
  /// See high_water.h.
  int64_t ungauged;
} ThreadFlags;
// Any other model may call malloc on a thread's first access.
extern __thread ThreadFlags thread_flags __attribute__((tls_model("initial-exec")));

INLINE bool inside_allocator(void) { return thread_flags.depth != 0; }
INLINE void enter_allocator(void) { thread_flags.depth++; }
INLINE void leave_allocator(void) { thread_flags.depth--; }
INLINE void note_python_ran(void) { thread_flags.python_ran = true; }
INLINE void enter_allocator_with_gil(void) {
  enter_allocator();
  note_python_ran();
}
INLINE void leave_allocator_with_gil(void) { leave_allocator(); }
#else
// Thread-local storage needs a C library here. With malloc unhooked, one variable for the GIL's holder is enough.
extern uintptr_t thread_in_allocator;
extern unsigned depth_with_gil;

INLINE bool inside_allocator(void) { return __atomic_load_n(&thread_in_allocator, __ATOMIC_RELAXED) == this_thread(); }
INLINE void enter_allocator(void) {}
INLINE void leave_allocator(void) {}
INLINE void note_python_ran(void) {}
INLINE void enter_allocator_with_gil(void) {
  depth_with_gil++;
  __atomic_store_n(&thread_in_allocator, this_thread(), __ATOMIC_RELAXED);
}
INLINE void leave_allocator_with_gil(void) {
  if (--depth_with_gil == 0) __atomic_store_n(&thread_in_allocator, 0, __ATOMIC_RELAXED);
}
#endif

typedef struct {
  int held;
} Lock;

bool lock_when_free(Lock *lock);

/// Fails only in a forked child that has not yet been reset, where the holder may no longer exist.
INLINE bool lock_take(Lock *lock) {
  // A signal handler that allocates must not wait for a lock that its own thread holds.
  enter_allocator();
  if (LIKELY(!__atomic_exchange_n(&lock->held, 1, __ATOMIC_ACQUIRE)) || lock_when_free(lock)) return true;
  leave_allocator();
  return false;
}

INLINE void lock_release(Lock *lock) {
  __atomic_store_n(&lock->held, 0, __ATOMIC_RELEASE);
  leave_allocator();
}
