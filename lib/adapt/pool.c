#include "adapt/pool.h"

enum { FIRST_BLOCK_BYTES = 1024, ALIGNMENT = 8 };

struct sn_pool_block {
    sn_pool_block *older;
    size_t used, capacity;
    _Alignas(ALIGNMENT) char data[];
};

struct sn_pool_guest {
    sn_pool_guest *older;
    void *object;
    void (*release)(void *object);
};

void *sn_pool_take(sn_pool *pool, size_t size)
{
    sn_pool_block *block = pool->newest;

    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (block == NULL || block->capacity - block->used < size) {
        const size_t capacity = size + (block != NULL ? 2 * block->capacity : FIRST_BLOCK_BYTES);
        block = sn_resize(NULL, 1, sizeof *block + capacity);
        *block = (sn_pool_block){.older = pool->newest, .capacity = capacity};
        pool->newest = block;
    }
    block->used += size;
    return block->data + block->used - size;
}

sn_bytes sn_pool_copy(sn_pool *pool, sn_bytes bytes)
{
    char *copy = sn_pool_take(pool, bytes.size + 1);
    if (bytes.size > 0)
        memcpy(copy, bytes.data, bytes.size);
    copy[bytes.size] = '\0';
    return (sn_bytes){copy, bytes.size};
}

const char *sn_pool_string(sn_pool *pool, const char *text)
{
    return text != NULL ? sn_pool_copy(pool, sn_bytes_of(text)).data : NULL;
}

void sn_pool_adopt(sn_pool *pool, void *object, void (*release)(void *object))
{
    sn_pool_guest *guest = sn_pool_take(pool, sizeof *guest);
    *guest = (sn_pool_guest){.older = pool->guests, .object = object, .release = release};
    pool->guests = guest;
}

void sn_pool_empty(sn_pool *pool)
{
    sn_pool_block *kept = pool->newest;

    for (; pool->guests != NULL; pool->guests = pool->guests->older)
        pool->guests->release(pool->guests->object);
    if (kept == NULL)
        return;
    while (kept->older != NULL) {
        sn_pool_block *block = kept->older;
        kept->older = block->older;
        free(block);
    }
    kept->used = 0;
}

void sn_pool_free(sn_pool *pool)
{
    sn_pool_empty(pool);
    free(pool->newest);
    pool->newest = NULL;
}
