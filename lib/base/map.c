#include "base/map.h"

#include "base/memory.h"

struct sn_map {
    size_t item_size;
    sn_dict *keys;
    void **items; /* by the key's code */
    size_t capacity;
};

sn_map *sn_map_new(size_t item_size)
{
    sn_map *map = sn_alloc(1, sizeof *map);

    *map = (sn_map){.item_size = item_size, .keys = sn_dict_new()};
    return map;
}

void *sn_map_get(sn_map *map, sn_bytes key)
{
    const uint32_t code = sn_dict_add(map->keys, key);

    map->items = sn_grow(map->items, &map->capacity, code + 1, sizeof *map->items);
    if (map->items[code] == NULL)
        map->items[code] = sn_alloc(1, map->item_size);
    return map->items[code];
}

uint32_t sn_map_count(const sn_map *map)
{
    return sn_dict_count(map->keys);
}

void *sn_map_item(const sn_map *map, uint32_t index)
{
    return map->items[index];
}

sn_bytes sn_map_key(const sn_map *map, uint32_t index)
{
    return sn_dict_text(map->keys, index);
}

void sn_map_free(sn_map *map, void (*clear)(void *item))
{
    if (map == NULL)
        return;
    for (uint32_t i = 0; i < sn_map_count(map); i++) {
        if (clear != NULL)
            clear(map->items[i]);
        free(map->items[i]);
    }
    sn_dict_release(map->keys);
    free(map->items);
    free(map);
}
