/* late.h - the file of --late, in sn(5). Any thread may put and flush. */
#ifndef SN_QUERY_LATE_H
#define SN_QUERY_LATE_H

#include "record/message.h"

typedef struct sn_late_file sn_late_file;

/* Borrows `path`. On SN_OK the caller owns *out; otherwise *out is NULL. */
SN_MUST_USE sn_status sn_late_file_open(sn_late_file **out, const char *path, bool append,
                                        sn_error *err);
SN_MUST_USE sn_status sn_late_file_put(sn_late_file *file, const sn_message *message,
                                       sn_error *err);
SN_MUST_USE sn_status sn_late_file_flush(sn_late_file *file, sn_error *err);
/* Writes the end mark. */
SN_MUST_USE sn_status sn_late_file_finish(sn_late_file *file, sn_error *err);
void sn_late_file_free(sn_late_file *file); /* accepts NULL */

#endif
