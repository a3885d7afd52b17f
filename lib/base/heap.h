/* heap.h - keep an array of your own as a binary heap, whose first item precedes or ties with all.
 *
 * It is always inlined, so that the size and the order are constants in the caller's loop. */
#ifndef SN_BASE_HEAP_H
#define SN_BASE_HEAP_H

#include <stdbool.h>
#include <string.h>

typedef bool (*sn_heap_order)(const void *earlier, const void *later);

/* Adds a copy of *item to a heap of `count` items, which has room for one more. */
__attribute__((always_inline)) static inline void
sn_heap_push(void *heap, size_t count, const void *item, size_t size, sn_heap_order precedes)
{
    char *items = heap;
    size_t at = count;

    for (; at > 0 && precedes(item, items + (at - 1) / 2 * size); at = (at - 1) / 2)
        memcpy(items + at * size, items + (at - 1) / 2 * size, size);
    memcpy(items + at * size, item, size);
}

/* Overwrites the first of `count` items with *item, which is not one of them, and restores the
 * order. To remove the first item, pass the last one, with a count that leaves it out. */
__attribute__((always_inline)) static inline void
sn_heap_replace_top(void *heap, size_t count, const void *item, size_t size, sn_heap_order precedes)
{
    char *items = heap;
    size_t at = 0;

    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && precedes(items + (child + 1) * size, items + child * size);
        if (!precedes(items + child * size, item))
            break;
        memcpy(items + at * size, items + child * size, size);
    }
    memmove(items + at * size, item, size);
}

#endif
