#include "python_hooks.h"

#include "free_lists.h"
#include "muting.h"
#include "../blocks/python_blocks.h"
#include "shared_hooks.h"
#include "spare_blocks.h"

enum { FRAME_CHUNK = 16 << 10 };

Spares spares[LARGEST_POOLED_BLOCK / SIZE_STEP];
size_t largest_spare;
static Allocator wrapped[DOMAINS];
static ArenaAllocator wrapped_arenas;
static void *spare_frame_chunks[4];
static Destructor wrapped_code_dealloc;
/// A hook that another has been put on top of cannot be withdrawn, and serves the next recording where it is.
static struct {
  bool domains[DOMAINS], arenas, code_dealloc;
} installed;
/// The last block allocated, until an object is made in it.
static uintptr_t fresh_block;
/// Set for good once an interpreter that may have its own GIL has allocated.
static bool has_other_gils;

void python_hooks_recheck_thread(void) { __atomic_store_n(&ordinary_thread, NULL, __ATOMIC_RELAXED); }

// Another interpreter may have a GIL of its own, so it must not touch what this one's guards.
INLINE bool is_traced(PyThread *thread) {
  if (LIKELY(thread && in_traced_interpreter(thread))) return true;
  if (python.minor >= 12) __atomic_store_n(&has_other_gils, true, __ATOMIC_RELAXED);
  return false;
}

// Interpreters that share the GIL also share blocks, so one may free what another made.
INLINE bool may_use_tables(void) {
  return LIKELY(!__atomic_load_n(&has_other_gils, __ATOMIC_RELAXED)) || is_traced(python.thread_with_gil());
}

static uint32_t current_stack(PyThread *thread) {
  if (UNLIKELY(thread != ordinary_thread)) {
    if (!recording) return STACK_LOST;
    if (is_muted(thread)) return STACK_OF_HELPER;
    __atomic_store_n(&ordinary_thread, thread, __ATOMIC_RELAXED);
    forget_gil_walk();
  }
  return stack_with_gil(thread);
}

/// What must precede the making of an object in a new block.
INLINE void prepare_for_object(int minor, void *block) {
  if (follows_reuse(minor)) fresh_block = (uintptr_t)block;
  else if (minor >= 11) keep_float_list_closed();
}

INLINE uint32_t find_stack(int minor, PyThread *thread) {
  uint32_t stack;
  return thread == ordinary_thread && recall_stack(minor, thread, &stack) ? stack : current_stack(thread);
}

/// Shows a recorded block to the watch for which its draft is diverted.
__attribute__((noinline)) static void watch_diverted_block(uintptr_t address, size_t size, uint32_t draft) {
  latest_call.frame = NULL;
  uint32_t stack = settled(draft);
  if (may_be_watched(stack, TOTAL_PYTHON)) watch_block(address, size, stack, TOTAL_PYTHON, BLOCK_WITH_GIL, 0);
  else draft_end_diversion(draft);
}

__attribute__((noinline)) static void record_rarer_block(PyThread *thread, void *block, size_t size) {
  prepare_for_object(python.minor, block);
  uint32_t stack = FOR_THIS_PYTHON(find_stack, thread);
  add_block((uintptr_t)block, size, stack);
  if (is_diverted(stack)) watch_diverted_block((uintptr_t)block, size, stack);
  gauge_take_if_full(&ungauged_with_gil);
}

// The hooks end in a jump to one of these for all but the commonest case, and so save few registers.
__attribute__((noinline)) static void *record_over_older(void *block, uint32_t size, uint32_t stack) {
  add_block((uintptr_t)block, size, stack);
  return block;
}

__attribute__((noinline)) static void *malloc_for_stack(const Allocator *next, size_t size, uint32_t stack) {
  enter_allocator_with_gil();
  void *block = spare_take(size) ?: next->malloc(next->context, with_room_for_class(size));
  leave_allocator_with_gil();
  if (UNLIKELY(!block)) return refuse_calling_thread(size), NULL;
  prepare_for_object(python.minor, block);
  // A growing heap hands out the blocks of a size in order.
  __builtin_prefetch(young_place((uintptr_t)block + 2 * with_room_for_class(size)), 1);
  add_block((uintptr_t)block, size, stack);
  gauge_take_if_full(&ungauged_with_gil);
  return block;
}

__attribute__((noinline)) static void *malloc_for_diverted(const Allocator *next, size_t size, uint32_t draft) {
  void *block = malloc_for_stack(next, size, draft);
  if (block) watch_diverted_block((uintptr_t)block, size, draft);
  return block;
}

__attribute__((noinline)) static void *malloc_for_new_stack(const Allocator *next, size_t size, PyThread *likely_thread) {
  PyThread *thread = likely_thread ?: python.thread_with_gil();
  if (!is_traced(thread)) return next->malloc(next->context, size);
  uint32_t stack = current_stack(thread);
  return is_diverted(stack) ? malloc_for_diverted(next, size, stack) : malloc_for_stack(next, size, stack);
}

INLINE void *traced_malloc(int minor, const Allocator *next, size_t size) {
  PyThread *thread = likely_thread_with_gil(minor);
  uint32_t stack;
  bool is_ordinary = thread == __atomic_load_n(&ordinary_thread, __ATOMIC_RELAXED) && thread && in_traced_interpreter(thread);
  if (UNLIKELY(!is_ordinary || !recall_stack(minor, thread, &stack))) return malloc_for_new_stack(next, size, thread);
  void *block = spare_take(size);
  if (UNLIKELY(!block)) return malloc_for_stack(next, size, stack);
  note_python_ran();
  prepare_for_object(minor, block);
  YoungBlock *place = young_place((uintptr_t)block);
  if (UNLIKELY(place->address)) return record_over_older(block, size, stack);
  *place = (YoungBlock){(uintptr_t)block, stack, size};
  ungauged_with_gil += size;
  return block;
}

static void *traced_calloc(const Allocator *next, size_t count, size_t size) {
  PyThread *thread = python.thread_with_gil();
  if (!is_traced(thread)) return next->calloc(next->context, count, size);
  enter_allocator_with_gil();
  // Python has made sure that the product does not overflow.
  void *block = next->calloc(next->context, 1, with_room_for_class(count * size));
  if (block) record_rarer_block(thread, block, count * size);
  else refuse_calling_thread(count * size);
  leave_allocator_with_gil();
  return block;
}

static void *traced_realloc(const Allocator *next, void *old, size_t size) {
  PyThread *thread = python.thread_with_gil();
  if (!is_traced(thread)) {
    uint32_t unused;
    if (old && may_use_tables()) remove_block((uintptr_t)old, &unused);
    return next->realloc(next->context, old, size);
  }
  enter_allocator_with_gil();
  uint32_t old_stack = STACK_LOST;
  size_t old_size = old ? remove_block((uintptr_t)old, &old_stack) : 0;
  void *block = next->realloc(next->context, old, with_room_for_class(size));
  if (block) record_rarer_block(thread, block, size);
  else if (old) add_block((uintptr_t)old, old_size, old_stack);
  if (!block) refuse_calling_thread(size);
  leave_allocator_with_gil();
  return block;
}

/// Spares the hooks on the allocators underneath a search for the block.
__attribute__((noinline)) static void free_unseen(const Allocator *next, void *block) {
  enter_allocator();
  next->free(next->context, block);
  leave_allocator();
}

__attribute__((noinline)) static void free_and_gauge(const Allocator *next, void *block) {
  gauge_take_if_full(&ungauged_with_gil);
  free_unseen(next, block);
}

__attribute__((noinline)) static void free_older_block(const Allocator *next, void *block) {
  uint32_t unused;
  if (!may_use_tables()) return free_unseen(next, block);
  unfile_block((uintptr_t)block, &unused);
  free_and_gauge(next, block);
}

INLINE void traced_free(const Allocator *next, void *block) {
  if (UNLIKELY(!block)) return;
  YoungBlock *place = young_place((uintptr_t)block);
  if (UNLIKELY(place->address != (uintptr_t)block)) return free_older_block(next, block);
  place->address = 0;
  ungauged_with_gil -= place->size;
  if (LIKELY(spare_keep(block, place->size))) return;
  if (UNLIKELY(place->size > LARGEST_POOLED_BLOCK || ungauged_with_gil < -GAUGE_BATCH)) return free_and_gauge(next, block);
  next->free(next->context, block);
}

// The hooks keep the wrapped allocator's context, so a thread that calls one half-way through the change is safe.
#define DEFINE_MALLOC(minor, name, domain)                                                                             \
  static void *name##_malloc_##minor(UNUSED_CONTEXT, size_t size) { return traced_malloc(minor, &wrapped[domain], size); }
#define MALLOC_FOR(minor, name) name##_malloc_##minor
#define DEFINE_HOOKS(name, domain)                                                                                     \
  DEFINE_MALLOC(8, name, domain)                                                                                       \
  DEFINE_MALLOC(10, name, domain)                                                                                      \
  DEFINE_MALLOC(11, name, domain)                                                                                      \
  DEFINE_MALLOC(12, name, domain)                                                                                      \
  DEFINE_MALLOC(13, name, domain)                                                                                      \
  DEFINE_MALLOC(14, name, domain)                                                                                      \
  static void *name##_calloc(UNUSED_CONTEXT, size_t n, size_t size) { return traced_calloc(&wrapped[domain], n, size); } \
  static void *name##_realloc(UNUSED_CONTEXT, void *old, size_t size) {                                                \
    return traced_realloc(&wrapped[domain], old, size);                                                                \
  }                                                                                                                    \
  static void name##_free(UNUSED_CONTEXT, void *block) { traced_free(&wrapped[domain], block); }

DEFINE_HOOKS(mem, DOMAIN_MEM)
DEFINE_HOOKS(object, DOMAIN_OBJECT)

static void *raw_malloc(void *context, size_t size) {
  return TRACE_ALLOCATION(TOTAL_PYTHON, size, wrapped[DOMAIN_RAW].malloc(context, size));
}

static void *raw_calloc(void *context, size_t count, size_t size) {
  return TRACE_ALLOCATION(TOTAL_PYTHON, count * size, wrapped[DOMAIN_RAW].calloc(context, count, size));
}

static void *raw_realloc(void *context, void *old, size_t size) {
  return TRACE_REALLOCATION(TOTAL_PYTHON, old, size, wrapped[DOMAIN_RAW].realloc(context, old, size));
}

static void raw_free(void *context, void *block) { TRACE_RELEASE(block, wrapped[DOMAIN_RAW].free(context, block)); }

/// An arena is not a native mapping: its blocks are counted.
static void *arena_alloc(void *context, size_t size) {
  for (size_t i = 0; size == FRAME_CHUNK && i < COUNT_OF(spare_frame_chunks); i++) {
    void *chunk = __atomic_exchange_n(&spare_frame_chunks[i], NULL, __ATOMIC_ACQUIRE);
    if (chunk) return chunk;
  }
  enter_allocator();
  void *arena = wrapped_arenas.alloc(context, size);
  leave_allocator();
  return arena;
}

// From 3.11 Python maps a chunk whenever its frames outgrow the last, and unmaps it on the way back. Our thread makes
// each unmapping interrupt a second processor, so a few are kept.
static void arena_free(void *context, void *arena, size_t size) {
  for (size_t i = 0; size == FRAME_CHUNK && i < COUNT_OF(spare_frame_chunks); i++) {
    void *empty = NULL;
    if (__atomic_compare_exchange_n(&spare_frame_chunks[i], &empty, arena, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) return;
  }
  wrapped_arenas.free(context, arena, size);
}

static void code_dealloc(PyObject *code) {
  if (lock_take(&stacks_lock)) {
    // The drafts go first, as settling them makes the code known to the sites.
    bool had_drafts = drafts_forget_code(code);
    if (sites_forget_code(code) || had_drafts) stacks_begin_era();
    lock_release(&stacks_lock);
  }
  wrapped_code_dealloc(code);
}

__attribute__((noinline)) static int move_blame_anew(PyThread *thread, uintptr_t address) {
  // First, since finding it may file the young blocks.
  uint32_t stack = current_stack(thread), old_stack = STACK_LOST;
  size_t size = remove_block(address, &old_stack);
  if (old_stack == STACK_LOST) return 0;
  add_block(address, size, stack);
  if (is_diverted(stack)) watch_diverted_block(address, size, stack);
  return 0;
}

__attribute__((noinline)) static int move_blame(PyObject *object) {
  enum { FIRST_TO_FOLLOW_REUSE = 14 };
  PyThread *thread = python.thread_with_gil();
  if (!is_traced(thread)) return 0;
  note_python_ran();
  uintptr_t address = block_of(object);
  YoungBlock *place = young_place(address);
  uint32_t stack;
  if (thread != ordinary_thread || place->address != address || !recall_stack(FIRST_TO_FOLLOW_REUSE, thread, &stack))
    return move_blame_anew(thread, address);
  place->stack = stack;
  return 0;
}

int blame_reused_object(PyObject *object, int event, void *unused) {
  enum { CREATED = 0, LONGEST_HEADER = 32 };
  (void)unused;
  if (event != CREATED) return 0;
  // An object with no header may also lie just after the fresh block, as its neighbour.
  uintptr_t distance = (uintptr_t)object - fresh_block;
  if (distance && (distance > LONGEST_HEADER || block_of(object) != fresh_block)) return move_blame(object);
  fresh_block = 0;
  return 0;
}

void python_hooks_free_spares(void) {
  for (size_t size = SIZE_STEP; size <= largest_spare; size += SIZE_STEP) {
    for (void *block; (block = spare_take(size));) free_unseen(&wrapped[DOMAIN_OBJECT], block);
  }
}

void python_hooks_install(void) {
  if (uses_plain_pymalloc()) largest_spare = LARGEST_POOLED_BLOCK;
  if (!installed.code_dealloc) {
    wrapped_code_dealloc = FIELD(Destructor, python.code_type, TYPE_DEALLOC);
    FIELD(Destructor, python.code_type, TYPE_DEALLOC) = code_dealloc;
  }
  if (!installed.arenas) {
    python.get_arena_allocator(&wrapped_arenas);
    python.set_arena_allocator(&(ArenaAllocator){wrapped_arenas.context, arena_alloc, arena_free});
  }
#define HOOKS(name, malloc) {NULL, malloc, name##_calloc, name##_realloc, name##_free}
  Allocator hooks[DOMAINS] = {[DOMAIN_RAW] = HOOKS(raw, raw_malloc),
                              [DOMAIN_MEM] = HOOKS(mem, FOR_THIS_PYTHON(MALLOC_FOR, mem)),
                              [DOMAIN_OBJECT] = HOOKS(object, FOR_THIS_PYTHON(MALLOC_FOR, object))};
  for (int domain = 0; domain < DOMAINS; domain++) {
    if (installed.domains[domain]) continue;
    python.get_allocator(domain, &wrapped[domain]);
    hooks[domain].context = wrapped[domain].context;
    python.set_allocator(domain, &hooks[domain]);
    installed.domains[domain] = true;
  }
  installed.code_dealloc = installed.arenas = true;
}

bool is_python_hook(const Allocator *allocator) { return allocator->free == mem_free || allocator->free == object_free; }

void python_hooks_withdraw(void) {
  python_hooks_free_spares();
  largest_spare = 0;
  for (int domain = 0; domain < DOMAINS; domain++) {
    Allocator current;
    python.get_allocator(domain, &current);
    if (!is_python_hook(&current) && current.free != raw_free) continue;
    python.set_allocator(domain, &wrapped[domain]);
    installed.domains[domain] = false;
  }
  if (FIELD(Destructor, python.code_type, TYPE_DEALLOC) == code_dealloc) {
    FIELD(Destructor, python.code_type, TYPE_DEALLOC) = wrapped_code_dealloc;
    installed.code_dealloc = false;
  }
  ArenaAllocator arenas;
  python.get_arena_allocator(&arenas);
  if (arenas.free == arena_free) {
    python.set_arena_allocator(&wrapped_arenas);
    installed.arenas = false;
  }
}
