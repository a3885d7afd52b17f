/* pool.h - memory that is handed out in pieces and taken back all at once. Zero it to start. */
#ifndef SN_ADAPT_POOL_H
#define SN_ADAPT_POOL_H

#include "base/bytes.h"
#include "base/memory.h"

typedef struct sn_pool_block sn_pool_block;
typedef struct sn_pool_guest sn_pool_guest;

typedef struct {
    sn_pool_block *newest;
    sn_pool_guest *guests;
} sn_pool;

/* Aligned for pointers and numbers, and not initialised. */
SN_ALLOCATES void *sn_pool_take(sn_pool *pool, size_t size);
/* A copy with a NUL after it. */
sn_bytes sn_pool_copy(sn_pool *pool, sn_bytes bytes);
/* The same for a string, which may be NULL. */
const char *sn_pool_string(sn_pool *pool, const char *text);
/* Has `release(object)` called when the pool is next emptied. */
void sn_pool_adopt(sn_pool *pool, void *object, void (*release)(void *object));
/* Takes everything back, but keeps some memory for reuse. */
void sn_pool_empty(sn_pool *pool);
void sn_pool_free(sn_pool *pool);

#endif
