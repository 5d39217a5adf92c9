#include "native_hooks.h"

#include "../../blocks/direct_blocks.h"
#include "../../blocks/mappings.h"
#include "../../native/loader_gate.h"
#include "../shared_hooks.h"
#include "symbol_table.h"

void *dlsym(void *library, const char *name);
#define NEXT_LIBRARY ((void *)-1)

enum { ANONYMOUS = 0x20, GROWS_DOWN = 0x100, NOT_RESERVED = 0x4000, FOR_STACK = 0x20000, REMAP_KEEPS_OLD = 4 };
enum { OUT_OF_MEMORY = 12 };
#define MAP_FAILURE ((void *)-1)

// Those that dlsym itself may need come first.
#define HOOKED_FUNCTIONS(X)                                                                                            \
  X(malloc) X(free) X(calloc) X(realloc) X(mmap) X(munmap) X(mremap) X(mprotect) X(posix_memalign) X(aligned_alloc)    \
  X(memalign) X(valloc) X(dl_iterate_phdr)

static struct {
  void *(*malloc)(size_t);
  void (*free)(void *);
  void *(*calloc)(size_t, size_t);
  void *(*realloc)(void *, size_t);
  void *(*mmap)(void *, size_t, int, int, int, int64_t);
  int (*munmap)(void *, size_t);
  void *(*mremap)(void *, size_t, size_t, int, ...);
  int (*mprotect)(void *, size_t, int);
  int (*posix_memalign)(void **, size_t, size_t);
  void *(*aligned_alloc)(size_t, size_t);
  void *(*memalign)(size_t, size_t);
  void *(*valloc)(size_t);
  __typeof__(dl_iterate_phdr) *dl_iterate_phdr;
} real;

// The first call comes before any constructor of ours could run. Old versions of dlsym call calloc, and manage when it fails.
COLD static void find_real_functions(void) {
  static __thread bool is_searching __attribute__((tls_model("initial-exec")));
  if (is_searching) return;
  is_searching = true;
#define FIND(name) real.name = dlsym(NEXT_LIBRARY, #name);
  HOOKED_FUNCTIONS(FIND)
#undef FIND
  is_searching = false;
}

#define IS_FOUND(name) (LIKELY(real.name) || (find_real_functions(), real.name))

// The dynamic linker allocates while a thread's table of thread-local storage is half replaced. From 3.15 Python keeps
// the thread's state there, so nothing may be asked of it then: such a call passes as one from inside an allocator.
static AddressRange linker_code;

#define UNLESS_FROM_LINKER(traced_call)                                                                                \
  ({                                                                                                                   \
    bool from_linker_ = (uintptr_t)__builtin_return_address(0) - linker_code.start < linker_code.size;                 \
    if (UNLIKELY(from_linker_)) enter_allocator();                                                                     \
    void *result_ = (traced_call);                                                                                     \
    if (UNLIKELY(from_linker_)) leave_allocator();                                                                     \
    result_;                                                                                                           \
  })

static void *hooked_malloc(size_t size) {
  return IS_FOUND(malloc) ? UNLESS_FROM_LINKER(TRACE_ALLOCATION(TOTAL_NATIVE, size, real.malloc(size))) : NULL;
}

static void hooked_free(void *block) {
  if (IS_FOUND(free)) TRACE_RELEASE(block, real.free(block));
}

static void *hooked_calloc(size_t count, size_t size) {
  if (!IS_FOUND(calloc)) return NULL;
  return UNLESS_FROM_LINKER(TRACE_ALLOCATION(TOTAL_NATIVE, count * size, real.calloc(count, size)));
}

static void *hooked_realloc(void *old, size_t size) {
  if (!IS_FOUND(realloc)) return NULL;
  return UNLESS_FROM_LINKER(TRACE_REALLOCATION(TOTAL_NATIVE, old, size, real.realloc(old, size)));
}

static int hooked_posix_memalign(void **block, size_t alignment, size_t size) {
  int error = OUT_OF_MEMORY;
  if (IS_FOUND(posix_memalign))
    TRACE_ALLOCATION(TOTAL_NATIVE, size, (error = real.posix_memalign(block, alignment, size)) ? NULL : *block);
  return error;
}

static void *hooked_aligned_alloc(size_t alignment, size_t size) {
  return IS_FOUND(aligned_alloc) ? TRACE_ALLOCATION(TOTAL_NATIVE, size, real.aligned_alloc(alignment, size)) : NULL;
}

static void *hooked_memalign(size_t alignment, size_t size) {
  return IS_FOUND(memalign) ? TRACE_ALLOCATION(TOTAL_NATIVE, size, real.memalign(alignment, size)) : NULL;
}

static void *hooked_valloc(size_t size) {
  return IS_FOUND(valloc) ? TRACE_ALLOCATION(TOTAL_NATIVE, size, real.valloc(size)) : NULL;
}

static uintptr_t end_of(void *start, size_t size) {
  uintptr_t page = getpagesize();
  return ((uintptr_t)start + size + page - 1) & -page;
}

static bool take_mappings(void) {
  if (!begin_outermost_call()) return false;
  if (lock_take(&mappings_lock)) return true;
  end_outermost_call();
  return false;
}

static void leave_mappings(void) {
  lock_release(&mappings_lock);
  end_outermost_call();
}

static void *hooked_mmap(void *wanted, size_t size, int protection, int flags, int file, int64_t offset) {
  if (!IS_FOUND(mmap)) return MAP_FAILURE;
  void *start = real.mmap(wanted, size, protection, flags, file, offset);
  if (start == MAP_FAILURE || !take_mappings()) return start;
  // Stacks and unreserved ranges are mostly never touched, so their size says nothing about memory.
  bool is_memory = flags & ANONYMOUS && !(flags & (GROWS_DOWN | NOT_RESERVED | FOR_STACK));
  MappingState state = !is_memory ? MAPPING_UNKNOWN : protection ? MAPPING_USABLE : MAPPING_RESERVED;
  mappings_set((uintptr_t)start, end_of(start, size), state);
  leave_mappings();
  return start;
}

static int hooked_munmap(void *start, size_t size) {
  if (!IS_FOUND(munmap)) return -1;
  if (!take_mappings()) return real.munmap(start, size);
  int result = real.munmap(start, size);
  if (result == 0) mappings_set((uintptr_t)start, end_of(start, size), MAPPING_UNKNOWN);
  leave_mappings();
  return result;
}

// The real one is variadic, but on both processors a fifth argument arrives in the same register either way.
static void *hooked_mremap(void *old, size_t old_size, size_t size, int flags, void *wanted) {
  if (!IS_FOUND(mremap)) return MAP_FAILURE;
  if (!take_mappings()) return real.mremap(old, old_size, size, flags, wanted);
  void *start = real.mremap(old, old_size, size, flags, wanted);
  if (start != MAP_FAILURE) {
    MappingState state = mappings_state_at((uintptr_t)old);
    if (!(flags & REMAP_KEEPS_OLD)) mappings_set((uintptr_t)old, end_of(old, old_size), MAPPING_UNKNOWN);
    mappings_set((uintptr_t)start, end_of(start, size), state);
  }
  leave_mappings();
  return start;
}

static int hooked_mprotect(void *start, size_t size, int protection) {
  if (!IS_FOUND(mprotect)) return -1;
  int result = real.mprotect(start, size, protection);
  if (result != 0 || !take_mappings()) return result;
  mappings_protect((uintptr_t)start, end_of(start, size), protection ? MAPPING_USABLE : MAPPING_RESERVED);
  leave_mappings();
  return result;
}

static int hooked_dl_iterate_phdr(int (*visit)(LoadedLibrary *, size_t, void *), void *data) {
  if (!IS_FOUND(dl_iterate_phdr)) return 0;
  loader_gate_enter();
  int result = real.dl_iterate_phdr(visit, data);
  loader_gate_leave();
  return result;
}

#define EXPORT_HOOK(name) EXPORT __typeof__(hooked_##name) name __attribute__((alias("hooked_" #name)));
HOOKED_FUNCTIONS(EXPORT_HOOK)
EXPORT __typeof__(hooked_mmap) mmap64 __attribute__((alias("hooked_mmap")));

/// Whether the program's malloc comes here: it has been called, so the library was preloaded, or it is hooked late.
EXPORT bool leakline_traces_native(void) { return real.malloc; }

static bool is_hooked_late;

void native_hooks_prepare_late(void) {
  if (leakline_traces_native()) return;
  __typeof__(real) found;
  is_hooked_late = true;
#define FIND(name) is_hooked_late &= (found.name = first_definition(#name)) != NULL;
  HOOKED_FUNCTIONS(FIND)
#undef FIND
  if (is_hooked_late) copy_bytes(&real, &found, sizeof real);
}

enum { HOOK_COUNT = sizeof real / sizeof real.malloc + 1 };

/// For the helper too, since a function of ctypes keeps the address that it looked up.
EXPORT size_t leakline_native_hooks(Redirection *hooks) {
  Redirection *next = hooks;
#define LIST(name) *next++ = (Redirection){#name, real.name, hooked_##name};
  HOOKED_FUNCTIONS(LIST)
#undef LIST
  *next = (Redirection){"mmap64", real.mmap, hooked_mmap};
  return is_hooked_late ? HOOK_COUNT : 0;
}

// `ctypes.CDLL("libc.so.6").free` and libraries loaded with RTLD_DEEPBIND look in the C library before the preloaded
// ones. A `free` that we missed would be a leak. The same change reaches each library that is loaded after a late start.
static void redirect_calls(bool to_hooks) {
  Redirection hooks[HOOK_COUNT];
  leakline_native_hooks(hooks);
  for (Redirection *hook = hooks; hook < hooks + HOOK_COUNT; hook++) {
    void *definition = hook->from;
    if (!to_hooks) *hook = (Redirection){hook->name, hook->to, definition};
    redirect_symbol(*hook, definition, real.mprotect);
  }
  if (is_hooked_late) redirect_imports(hooks, HOOK_COUNT, real.mprotect);
}

void native_hooks_start(void) {
  if (!leakline_traces_native()) return;
  linker_code = loaded_segment_around(dlsym(NEXT_LIBRARY, "__tls_get_addr"));
  // glibc's blocks lie 32 bytes apart or more.
  AddressRange allocator_code = loaded_segment_around(real.malloc);
  if ((uintptr_t)dlsym(NEXT_LIBRARY, "gnu_get_libc_version") - allocator_code.start < allocator_code.size)
    smallest_direct_block = 0;
  redirect_calls(true);
}

void native_hooks_withdraw(void) {
  if (is_hooked_late) redirect_calls(false);
}
