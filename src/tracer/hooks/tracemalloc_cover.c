#include "tracemalloc_cover.h"

#include "muting.h"
#include "python_hooks.h"

/// tracemalloc's hooks. The context of each is the allocator beneath it, which is ours.
static Allocator tracemalloc_hooks[DOMAINS];

// Beneath this, only our hooks on Python's own allocators record. The helper's new blocks go straight to those, and so
// stay out of the program's statistics.
#define COVERED(domain, is_new, function, ...)                                                                         \
  ({                                                                                                                   \
    const Allocator *next_ = &tracemalloc_hooks[domain];                                                               \
    PyThread *thread_ = python.thread_with_gil();                                                                      \
    bool is_traced_ = thread_ && in_traced_interpreter(thread_);                                                       \
    if (is_traced_ && (is_new) && is_muted(thread_)) next_ = next_->context;                                           \
    if (is_traced_) enter_allocator_with_gil();                                                                        \
    void *block_ = next_->function(next_->context, __VA_ARGS__);                                                       \
    if (is_traced_) leave_allocator_with_gil();                                                                        \
    block_;                                                                                                            \
  })

#define DEFINE_COVER(name, domain)                                                                                     \
  static void *name##_malloc(UNUSED_CONTEXT, size_t size) { return COVERED(domain, true, malloc, size); }              \
  static void *name##_calloc(UNUSED_CONTEXT, size_t n, size_t size) { return COVERED(domain, true, calloc, n, size); } \
  static void *name##_realloc(UNUSED_CONTEXT, void *old, size_t size) { return COVERED(domain, !old, realloc, old, size); }

DEFINE_COVER(mem_cover, DOMAIN_MEM)
DEFINE_COVER(object_cover, DOMAIN_OBJECT)

static void cover_domain(int domain, Allocator cover) {
  enum { NOT_TRACING = -2 };
  Allocator uppermost;
  python.get_allocator(domain, &uppermost);
  if (is_python_hook(&uppermost) || uppermost.malloc == cover.malloc || !uppermost.context) return;
  if (python.untrack(0, 0) == NOT_TRACING || !is_python_hook(uppermost.context)) return;
  tracemalloc_hooks[domain] = uppermost;
  python.set_allocator(domain, &(Allocator){uppermost.context, cover.malloc, cover.calloc, cover.realloc, uppermost.free});
}

void cover_tracemalloc(void) {
  cover_domain(DOMAIN_MEM, (Allocator){NULL, mem_cover_malloc, mem_cover_calloc, mem_cover_realloc, NULL});
  cover_domain(DOMAIN_OBJECT, (Allocator){NULL, object_cover_malloc, object_cover_calloc, object_cover_realloc, NULL});
}
