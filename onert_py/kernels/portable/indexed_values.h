/* Reads constants that are stored as indices into tables: indexed_values.py. */
#ifndef OM_INDEXED_VALUES_H
#define OM_INDEXED_VALUES_H

#include <string.h>

#include "kernels/params/indexed_values.h"
#include "kernels/portable/kernel.h"

typedef struct {
  const uint32_t *next;
  uint32_t held, mask;
  int32_t held_bits, index_bits;
} OmIndices;

/* From the index at `position`. No word is read before one of its bits is needed. */
static inline OmIndices om_indices_at(const ValueTables *t, const void *words, uint32_t position) {
  const uint32_t skipped = position % 32 * t->index_bits;
  OmIndices at = {(const uint32_t *)words + position / 32 * t->index_bits + skipped / 32, 0,
                  (1u << t->index_bits) - 1, 0, t->index_bits};
  if (skipped % 32) at.held = *at.next++ >> skipped % 32, at.held_bits = (int32_t)(32 - skipped % 32);
  return at;
}

/* Up to four indices, from the lowest bits. Anything may lie above them. */
static inline uint32_t om_next_indices(OmIndices *at, int32_t count) {
  const int32_t bits = count * at->index_bits;
  uint32_t indices = at->held;
  at->held >>= bits;
  if ((at->held_bits -= bits) < 0) {
    const uint32_t word = *at->next++;
    indices |= word << (at->held_bits + bits);
    at->held = word >> -at->held_bits, at->held_bits += 32;
  }
  return indices;
}

static inline uint32_t om_next_index(OmIndices *at) { return om_next_indices(at, 1) & at->mask; }

static inline const void *om_row_table(const ValueTables *t, const void *entries, int32_t row) {
  return (const char *)entries + row * t->row_entries * t->value_bytes;
}

/* Only its low `value_bytes` count. */
static inline uint32_t om_indexed_value(const ValueTables *t, const void *table, uint32_t index) {
  const uint32_t entry = t->adds_index ? 0 : index;
  const uint32_t value = t->value_bytes == 1   ? ((const uint8_t *)table)[entry]
                         : t->value_bytes == 2 ? ((const uint16_t *)table)[entry]
                                               : ((const uint32_t *)table)[entry];
  return value + index - entry;
}

/* Writes the next `count` values, `step` bytes apart. */
static inline void om_look_up_values(const ValueTables *tables, const void *table, OmIndices *indices, int32_t count,
                                     uint8_t *to, int32_t step) {
  /* Copies, which the bytes that are written cannot be. */
  const ValueTables t = *tables;
  OmIndices at = *indices;
  if (t.value_bytes == 1 && !t.adds_index) {
    const uint8_t *const bytes = (const uint8_t *)table;
    /* As a number, since the last step may pass the end of the array. */
    uintptr_t place = (uintptr_t)to;
    for (; count >= 4; count -= 4) {
      uint32_t four = om_next_indices(&at, 4);
      *(uint8_t *)place = bytes[four & at.mask], place += (uintptr_t)step, four >>= at.index_bits;
      *(uint8_t *)place = bytes[four & at.mask], place += (uintptr_t)step, four >>= at.index_bits;
      *(uint8_t *)place = bytes[four & at.mask], place += (uintptr_t)step, four >>= at.index_bits;
      *(uint8_t *)place = bytes[four & at.mask], place += (uintptr_t)step;
    }
    for (; count > 0; count--, place += (uintptr_t)step) *(uint8_t *)place = bytes[om_next_index(&at)];
  } else {
    for (int32_t k = 0; k < count; k++) {
      const uint32_t value = om_indexed_value(&t, table, om_next_index(&at));
      if (t.value_bytes == 1) {
        to[k * step] = (uint8_t)value;
      } else if (t.value_bytes == 2) {
        *(uint16_t *)(void *)(to + k * step) = (uint16_t)value;
      } else {
        memcpy(to + k * step, &value, 4);
      }
    }
  }
  *indices = at;
}

#endif
