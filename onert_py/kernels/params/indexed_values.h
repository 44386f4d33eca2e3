/* Generated from onert_py.kernels.portable.indexed_values by `make generated`. */
#ifndef OM_KERNELS_PARAMS_INDEXED_VALUES_H
#define OM_KERNELS_PARAMS_INDEXED_VALUES_H

#include <stdint.h>

typedef struct {
  const void *entries;
  uint8_t row_entries;
  uint8_t index_bits;
  uint8_t value_bytes;
  uint8_t adds_index;
} ValueTables;

#endif
