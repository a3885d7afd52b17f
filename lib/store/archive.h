/* archive.h - copy detail into another store before it expires. */
#ifndef SN_STORE_ARCHIVE_H
#define SN_STORE_ARCHIVE_H

#include "store/pass.h"

/* Copies the packed records before `horizon_us` that have not been copied yet. A series'
 * `archived_us` moves on only after the archive has committed them. */
void sn_archive_detail(sn_pass *pass, sn_db *archive, int64_t horizon_us);

#endif
