/* postman.h - carries the book's letters: on all channels at once, one at a time on each. */
#ifndef SN_ALERT_POSTMAN_H
#define SN_ALERT_POSTMAN_H

#include "alert/book.h"
#include "base/loop.h"

typedef struct {
    const sn_routes *routes;
    const sn_loop *loop; /* for its clocks */
    const sn_log *log;
    bool starts;  /* new attempts; else it only sees to those under way */
    bool retries; /* else a letter that has failed waits for another run */
} sn_postman;

/* Moves the deliveries on without blocking. Returns whether any is still under way. */
bool sn_postman_step(const sn_postman *postman, sn_book *book);

#endif
