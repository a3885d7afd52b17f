/* memory.h - allocation that never returns NULL. Release with free().
 *
 * Every parser bounds what input can make it allocate, so exhaustion means that the machine is
 * out of memory. The process then ends as if killed, which a rerun repairs. */
#ifndef SN_BASE_MEMORY_H
#define SN_BASE_MEMORY_H

#include <stddef.h>
#include <stdlib.h>

#define SN_ALLOCATES __attribute__((returns_nonnull, warn_unused_result))

/* `count` zeroed items. */
SN_ALLOCATES void *sn_alloc(size_t count, size_t item_size);
/* Resizes `items`, which may be NULL. New space is not initialised. */
SN_ALLOCATES void *sn_resize(void *items, size_t count, size_t item_size);
/* Makes room for `needed` items by doubling, and updates *capacity. New space is zeroed. */
SN_ALLOCATES void *sn_grow(void *items, size_t *capacity, size_t needed, size_t item_size);
SN_ALLOCATES char *sn_strdup(const char *text);
SN_ALLOCATES char *sn_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Sets what runs, in place of abort(), when memory is exhausted. It must not return. */
void sn_memory_on_exhausted(void (*handler)(void));

/* For reference counts, which change even in objects that are otherwise immutable. */
static inline void *sn_unconst(const void *pointer)
{
    const union {
        const void *fixed;
        void *loose;
    } both = {.fixed = pointer};
    return both.loose;
}

#endif
