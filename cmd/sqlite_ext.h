/* sqlite_ext.h - put before every file of the extension, so that its calls go to the SQLite of the
 * program that loads it, which need not be the system's. */
#ifndef SN_CMD_SQLITE_EXT_H
#define SN_CMD_SQLITE_EXT_H

#include <sqlite3ext.h>

SQLITE_EXTENSION_INIT3

#endif
