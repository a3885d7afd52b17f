/* intake.h - finds the faults that should notify, among the store's changes. */
#ifndef SN_ALERT_INTAKE_H
#define SN_ALERT_INTAKE_H

#include "alert/book.h"

/* Follows the episodes that were raised between the book's cursor and the site's last refresh, if
 * they came live, were missed by a live pipeline, or `replays` are wanted, and moves the cursor. It
 * reads within the caller's transaction, and returns whether it passed any over. */
bool sn_intake_faults(sn_book *book, sn_db *db, sn_site *site, bool replays, int64_t now_us);

#endif
