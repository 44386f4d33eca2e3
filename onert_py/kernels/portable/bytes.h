/* Elements whose size is a parameter. */
#ifndef OM_BYTES_H
#define OM_BYTES_H

#include <string.h>

#include "kernel.h"

/* memcpy is a single load and store only where the compiler knows the size. */
static inline void om_copy_bytes(uint8_t *to, const uint8_t *from, int32_t size) {
  switch (size) {
    case 1: *to = *from; break;
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    case 8: memcpy(to, from, 8); break;
    default: memcpy(to, from, (size_t)size);
  }
}

static inline int64_t om_read_index(const void *indices, int32_t position, int32_t size) {
  if (size == 2) return ((const int16_t *)indices)[position];
  if (size == 4) return ((const int32_t *)indices)[position];
  return ((const int64_t *)indices)[position];
}

static inline int64_t om_read_integer(const void *values, size_t at, int32_t size, int is_unsigned) {
  switch (size) {
    case 1: return is_unsigned ? ((const uint8_t *)values)[at] : ((const int8_t *)values)[at];
    case 2: return ((const int16_t *)values)[at];
    case 4: return ((const int32_t *)values)[at];
    default: return ((const int64_t *)values)[at];
  }
}

/* It keeps the low bits. */
static inline void om_write_integer(void *values, size_t at, int32_t size, int64_t value) {
  switch (size) {
    case 1: ((uint8_t *)values)[at] = (uint8_t)value; break;
    case 2: ((uint16_t *)values)[at] = (uint16_t)value; break;
    case 4: ((uint32_t *)values)[at] = (uint32_t)value; break;
    default: ((int64_t *)values)[at] = value;
  }
}

#endif
