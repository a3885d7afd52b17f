/* random_adapter.h - invent an adapter, and records that its fields hold exactly. */
#ifndef SN_SUPPORT_RANDOM_ADAPTER_H
#define SN_SUPPORT_RANDOM_ADAPTER_H

#include "base/random.h"
#include "record/value.h"

enum { RANDOM_LAYOUTS_MAX = 3, RANDOM_COLUMNS_MAX = 32, RANDOM_TEXT_MAX = 16 };

typedef enum {
    DRAW_INT,
    DRAW_SCALED, /* an integer, times `scale`, plus `add` */
    DRAW_FLOAT,
    DRAW_BOOL,
    DRAW_TEXT,
    DRAW_WORD,   /* of an enumeration */
    DRAW_DIGITS, /* an integer, as text */
    DRAW_TIME,   /* an integer, times `grain_us` */
    DRAW_COUNT,  /* of the repeat that follows */
} random_draw;

typedef struct {
    char name[RANDOM_TEXT_MAX];
    random_draw draw;
    int64_t least, most, grain_us;
    double scale, add;
    const char *const *letters; /* of text; ends with NULL */
    bool may_be_null;
    uint32_t turn; /* from 1, in a counted repeat; else 0 */
} random_column;

typedef struct {
    char stream[RANDOM_TEXT_MAX];
    random_column columns[RANDOM_COLUMNS_MAX];
    uint32_t count;
} random_layout;

typedef struct {
    sn_buffer xml; /* for the caller to free */
    random_layout layouts[RANDOM_LAYOUTS_MAX];
    uint32_t count;
} random_adapter;

typedef struct {
    sn_value values[RANDOM_COLUMNS_MAX];
    char texts[RANDOM_COLUMNS_MAX][RANDOM_TEXT_MAX];
} random_record;

void random_adapter_make(random_adapter *adapter, sn_random *random);
void random_record_make(random_record *record, const random_layout *layout, sn_random *random);

#endif
