/* crc32.h - the CRC-32 of gzip and PNG, by carry-less multiplication where the CPU has it. */
#ifndef SN_BASE_CRC32_H
#define SN_BASE_CRC32_H

#include "base/bytes.h"

uint32_t sn_crc32(sn_bytes bytes);

#endif
