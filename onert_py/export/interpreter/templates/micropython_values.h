/* $mark: what modonert.c does to a tensor's values. None of it needs MicroPython. */
#ifndef MODONERT_VALUES_H
#define MODONERT_VALUES_H

#include <stdbool.h>

#include "onert.h"

typedef struct {
  const char *name;  /* NumPy's. */
  char typecode;     /* The array module's. A type that it lacks is held as bytes. */
  int32_t low, high; /* Both are 0 unless `predict` can quantize to this type. */
} element_type;

static inline const element_type *element_of(onert_type type) {
  static const element_type types[] = {
$element_types
  };
  return &types[(size_t)type < sizeof types / sizeof *types && types[type].name ? type : ONERT_OTHER_TYPE];
}

/* Whether a buffer with this typecode holds values of `type`. Plain bytes, whose typecode is 'B', may be the
 * memory of a wider type. For int8 they are refused, since a camera's pixels would fit and be misread. */
static inline bool holds(char typecode, onert_type type) {
  if (typecode == 'l') typecode = sizeof(long) == 4 ? 'i' : 'q';
  if (typecode == 'L') typecode = sizeof(long) == 4 ? 'I' : 'Q';
  return typecode == element_of(type)->typecode || (typecode == 'B' && type != ONERT_INT8);
}

static inline size_t value_count(const onert_tensor *tensor) {
  size_t count = 1;
  for (int axis = 0; axis < tensor->rank; axis++) count *= (size_t)tensor->shape[axis];
  return count;
}

static inline bool is_quantized(const onert_tensor *tensor) { return tensor->scale != 0; }

/* An int8 or int16 tensor without one scale may have a scale for each channel, which an image does not hold. */
static inline bool has_real_values(const onert_tensor *tensor) {
  if (is_quantized(tensor)) return element_of(tensor->type)->high != 0;
  return tensor->type != ONERT_INT8 && tensor->type != ONERT_INT16;
}

/* If so, they are scaled for another model. Zeros do not count, as they are the same at any scale. */
static inline bool is_mostly_clipped(const onert_tensor *tensor, const float *real) {
  const element_type *type = element_of(tensor->type);
  const float low = tensor->scale * ((float)type->low - (float)tensor->zero_point);
  const float high = tensor->scale * ((float)type->high - (float)tensor->zero_point);
  const float margin = ${clipping_margin}f * (high - low);
  const size_t count = value_count(tensor);
  size_t outside = 0, nonzero = 0;
  for (size_t i = 0; i < count; i++) {
    outside += real[i] < low - margin || real[i] > high + margin;
    nonzero += real[i] != 0;
  }
  return 2 * outside > nonzero && (float)outside > ${few_share}f * (float)count;
}

/* Divides in float, rounds half away from zero, and saturates. NaN gives the zero point. */
static inline int32_t quantized(const onert_tensor *tensor, const element_type *type, float real) {
  const float steps = real / tensor->scale;
  if (steps != steps) return tensor->zero_point;
  if (steps >= 0x1p32f) return type->high;
  if (steps <= -0x1p32f) return type->low;
  const float size = steps < 0 ? -steps : steps;
  const uint32_t whole = (uint32_t)size;
  const int64_t rounded = (int64_t)whole + (size - (float)whole >= 0.5f);
  const int64_t value = tensor->zero_point + (steps < 0 ? -rounded : rounded);
  return value < type->low ? type->low : value > type->high ? type->high : (int32_t)value;
}

static inline void quantize_values(const onert_tensor *tensor, const float *real, size_t count, void *to) {
  const element_type *type = element_of(tensor->type);
  for (size_t i = 0; i < count; i++) {
    const int32_t value = quantized(tensor, type, real[i]);
    if (type->high <= UINT8_MAX) {
      ((uint8_t *)to)[i] = (uint8_t)value;
    } else if (type->high <= UINT16_MAX) {
      ((uint16_t *)to)[i] = (uint16_t)value;
    } else {
      ((int32_t *)to)[i] = value;
    }
  }
}

static inline int32_t value_at(onert_type type, const void *values, size_t i) {
  if (type == ONERT_INT8) return ((const int8_t *)values)[i];
  if (type == ONERT_UINT8) return ((const uint8_t *)values)[i];
  if (type == ONERT_INT16) return ((const int16_t *)values)[i];
  if (type == ONERT_UINT16) return ((const uint16_t *)values)[i];
  return ((const int32_t *)values)[i];
}

/* TFLM multiplies in double. */
static inline void dequantize_values(const onert_tensor *tensor, const void *from, size_t count, float *real) {
  for (size_t i = 0; i < count; i++) {
    const double steps = (double)value_at(tensor->type, from, i) - (double)tensor->zero_point;
    real[i] = (float)(steps * (double)tensor->scale);
  }
}

#endif
