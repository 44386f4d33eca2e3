/* A table of 256 bytes, on at least a vector of bytes. io: input, output. */
#include "cores/host/params/lookup.h"

KERNEL(lookup)(const VectorLookupParams *params, void *const *io) {
  const VectorLookupParams p = *params;
  const uint8_t *in = io[0];
  uint8_t *out = io[1], table[256];
  /* No store can change a copy, so what is derived from it stays out of the loop. */
  memcpy(table, p.table, sizeof table);
  /* The last vector steps back to end with the tensor. It is read first, as the output may lie on the input. */
  const int32_t last = p.size - VECTOR_BYTES;
  const Words last_indices = load_words(in + last);
  for (int32_t i = 0; i < last; i += VECTOR_BYTES) store_words(out + i, look_up(table, load_words(in + i)), LANES);
  store_words(out + last, look_up(table, last_indices), LANES);
  return 0;
}
