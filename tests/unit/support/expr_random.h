/* expr_random.h - random expressions, spelt both for us and for SQLite.
 *
 * They use the columns i and j (int), x and y (float), b (bool), s and u (text) and t (time). */
#ifndef SN_SUPPORT_EXPR_RANDOM_H
#define SN_SUPPORT_EXPR_RANDOM_H

#include "base/buffer.h"
#include "base/random.h"

/* Appends an expression, about `depth` levels deep, to both buffers. */
void random_expression(sn_random *random, uint32_t depth, sn_buffer *ours, sn_buffer *sqlite);

#endif
