/* dict.h - numbers distinct byte strings 0, 1, 2... in order of first sight.
 *
 * It is the library's hash table (index an array of your own by the code) and the dictionary of
 * a text column. It is reference-counted, and must not be added to once shared. */
#ifndef SN_BASE_DICT_H
#define SN_BASE_DICT_H

#include "base/bytes.h"

#define SN_DICT_ABSENT UINT32_MAX

typedef struct sn_dict sn_dict;

sn_dict *sn_dict_new(void);
/* The code of `text`, which is copied in if new; a new code equals the former count. */
uint32_t sn_dict_add(sn_dict *dict, sn_bytes text);
/* The code of `text`, or SN_DICT_ABSENT. */
uint32_t sn_dict_find(const sn_dict *dict, sn_bytes text);
/* Followed by a NUL, and valid until the next addition. */
sn_bytes sn_dict_text(const sn_dict *dict, uint32_t code);
uint32_t sn_dict_count(const sn_dict *dict);
/* Bytes of memory held. */
size_t sn_dict_memory(const sn_dict *dict);
sn_dict *sn_dict_retain(const sn_dict *dict);
void sn_dict_release(const sn_dict *dict); /* accepts NULL */

#endif
