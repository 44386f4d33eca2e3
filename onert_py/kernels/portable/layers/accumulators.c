/* Pools and dense layers that take their input in bands. Terms are added in the whole kernels' order. */
#include "kernels/params/accumulators.h"
#include "kernels/portable/indexed_values.h"
#include "layer.h"
#include "pool.h"

/* io: accumulators. */
OM_KERNEL int om_clear_accumulators(const ClearParams *p, void *const *io) {
  for (int32_t i = 0; i < p->count; i++) memcpy((char *)io[0] + 4 * i, &p->word, 4);
  return 0;
}

/* io: band, accumulators. `total` is an expression of a channel's `sum` so far and its next value `x`. */
#define OM_ADD_PIXELS(name, Value, Sum, total)                                                   \
  OM_KERNEL int name(const AccumulateParams *p, void *const *io) {                               \
    const size_t channels = (size_t)p->channels, values = (size_t)p->values;                     \
    for (size_t c = 0; c < channels; c++) {                                                      \
      Sum sum = ((Sum *)io[1])[c];                                                               \
      for (size_t at = c; at < values; at += channels) {                                         \
        const Sum x = ((const Value *)io[0])[at];                                                \
        sum = (total);                                                                           \
      }                                                                                          \
      ((Sum *)io[1])[c] = sum;                                                                   \
    }                                                                                            \
    return 0;                                                                                    \
  }

/* io: accumulators, output. `result` is an expression of a channel's `sum`. */
#define OM_FINISH_POOL(name, Value, Sum, result)                                                 \
  OM_KERNEL int name(const PoolParams *p, void *const *io) {                                     \
    for (int32_t c = 0; c < p->window.input_c; c++) {                                            \
      const Sum sum = ((const Sum *)io[0])[c];                                                   \
      ((Value *)io[1])[c] = (Value)(result);                                                     \
    }                                                                                            \
    return 0;                                                                                    \
  }

#define OM_POOL_BY_BANDS(suffix, Value)                                                          \
  OM_ADD_PIXELS(om_add_sums_##suffix, Value, int32_t, sum + x)                                   \
  OM_ADD_PIXELS(om_add_maxima_##suffix, Value, int32_t, x > sum ? x : sum)                       \
  OM_FINISH_POOL(om_finish_sums_##suffix, Value, int32_t, pooled_value(p, sum, p->window.input_h * p->window.input_w)) \
  OM_FINISH_POOL(om_finish_maxima_##suffix, Value, int32_t, om_min(sum, p->clamp.max))

OM_POOL_BY_BANDS(s8, int8_t)
OM_POOL_BY_BANDS(u8, uint8_t)
OM_POOL_BY_BANDS(s16, int16_t)
OM_ADD_PIXELS(om_add_sums_f32, float, float, sum + x)
OM_ADD_PIXELS(om_add_maxima_f32, float, float, x > sum ? x : sum)
OM_FINISH_POOL(om_finish_sums_f32, float, float,
               om_clamp_f32(sum / (p->averages ? (float)(p->window.input_h * p->window.input_w) : 1.0f),
                            p->float_clamp.min, p->float_clamp.max))
OM_FINISH_POOL(om_finish_maxima_f32, float, float, sum < p->float_clamp.max ? sum : p->float_clamp.max)

/* io: band, the first channel's weights for it, accumulators. Weights are [channel][depth]. Integer
 * accumulators wrap. */
#define OM_ADD_PRODUCTS(name, Value, Weight, Sum)                                                \
  OM_KERNEL int name(const AccumulateParams *p, void *const *io) {                               \
    const size_t depth = (size_t)p->depth;                                                       \
    const Value *const first = (const Value *)io[0], *const end = first + p->values;             \
    Sum *acc = (Sum *)io[2];                                                                     \
    int32_t c = 0;                                                                               \
    for (; c + 4 <= p->channels; c += 4) {                                                       \
      const Weight *w0 = (const Weight *)io[1] + c * depth, *w1 = w0 + depth, *w2 = w1 + depth, *w3 = w2 + depth; \
      Sum s0 = acc[c], s1 = acc[c + 1], s2 = acc[c + 2], s3 = acc[c + 3];                        \
      for (const Value *x = first; x != end; x++) {                                              \
        s0 += (Sum)*x * (Sum)*w0++, s1 += (Sum)*x * (Sum)*w1++, s2 += (Sum)*x * (Sum)*w2++, s3 += (Sum)*x * (Sum)*w3++; \
      }                                                                                          \
      acc[c] = s0, acc[c + 1] = s1, acc[c + 2] = s2, acc[c + 3] = s3;                            \
    }                                                                                            \
    for (; c < p->channels; c++) {                                                               \
      const Weight *w = (const Weight *)io[1] + c * depth;                                       \
      Sum sum = acc[c];                                                                          \
      for (const Value *x = first; x != end; x++) sum += (Sum)*x * (Sum)*w++;                    \
      acc[c] = sum;                                                                              \
    }                                                                                            \
    return 0;                                                                                    \
  }

OM_ADD_PRODUCTS(om_add_products_f32_f32, float, float, float)
OM_ADD_PRODUCTS(om_add_products_s8_s8, int8_t, int8_t, uint32_t)
OM_ADD_PRODUCTS(om_add_products_s8_s16, int8_t, int16_t, uint32_t)
OM_ADD_PRODUCTS(om_add_products_u8_s16, uint8_t, int16_t, uint32_t)
OM_ADD_PRODUCTS(om_add_products_s16_s8, int16_t, int8_t, uint32_t)
OM_ADD_PRODUCTS(om_add_products_s16_s8_wide, int16_t, int8_t, int64_t)
OM_ADD_PRODUCTS(om_add_products_s16_s16_wide, int16_t, int16_t, int64_t)
OM_ADD_PRODUCTS(om_add_products_s16_s16, int16_t, int16_t, uint32_t)

/* Weights are [tile][value][2], for tiles of four channels. A byte is 16 times an odd channel's weight, plus the
 * even one's, plus 8. */
OM_KERNEL int om_add_products_s8_s4(const AccumulateParams *p, void *const *io) {
  const int8_t *const first = (const int8_t *)io[0], *const end = first + p->values, *w = (const int8_t *)io[1];
  uint32_t *acc = (uint32_t *)io[2];
  int32_t total = 0;
  for (const int8_t *x = first; x != end; x++) total += *x;
  for (int32_t left = p->channels; left > 0; left -= 4) {
    int32_t low0 = 0, whole0 = 0, low1 = 0, whole1 = 0;
    for (const int8_t *x = first; x != end; x++, w += 2)
      low0 += *x * (w[0] & 15), whole0 += *x * w[0], low1 += *x * (w[1] & 15), whole1 += *x * w[1];
    *acc++ += (uint32_t)(low0 - 8 * total);
    if (left > 1) *acc++ += (uint32_t)((whole0 - low0) >> 4);
    if (left > 2) *acc++ += (uint32_t)(low1 - 8 * total);
    if (left > 3) *acc++ += (uint32_t)((whole1 - low1) >> 4);
  }
  return 0;
}

static inline int32_t indexed_integer(const ValueTables *t, const void *table, uint32_t index) {
  const uint32_t value = om_indexed_value(t, table, index);
  return t->value_bytes == 1 ? (int8_t)value : (int16_t)value;
}

static inline float indexed_float(const void *table, uint32_t index) {
  float value;
  memcpy(&value, (const uint32_t *)table + index, sizeof value);
  return value;
}

/* Indices are [channel][value of the band]. `weight` is an expression of a channel's `table` and an `index`. */
#define OM_ADD_INDEXED_PRODUCTS(name, Value, Sum, weight)                                        \
  OM_KERNEL int name(const IndexedProductsParams *p, void *const *io) {                          \
    const ValueTables tables = p->tables;                                                        \
    const Value *const first = (const Value *)io[0], *const end = first + p->band.values;        \
    OmIndices at = om_indices_at(&tables, io[1], 0);                                             \
    for (int32_t c = 0; c < p->band.channels; c++) {                                             \
      const void *const table = om_row_table(&tables, tables.entries, c);                        \
      Sum sum = ((Sum *)io[2])[c];                                                               \
      for (const Value *x = first; x != end; x++) {                                              \
        const uint32_t index = om_next_index(&at);                                               \
        sum += (Sum)(*x * (weight));                                                             \
      }                                                                                          \
      ((Sum *)io[2])[c] = sum;                                                                   \
    }                                                                                            \
    return 0;                                                                                    \
  }

OM_ADD_INDEXED_PRODUCTS(om_add_indexed_s8, int8_t, uint32_t, indexed_integer(&tables, table, index))
OM_ADD_INDEXED_PRODUCTS(om_add_indexed_u8, uint8_t, uint32_t, indexed_integer(&tables, table, index))
OM_ADD_INDEXED_PRODUCTS(om_add_indexed_s16, int16_t, uint32_t, indexed_integer(&tables, table, index))
OM_ADD_INDEXED_PRODUCTS(om_add_indexed_s16_wide, int16_t, int64_t, indexed_integer(&tables, table, index))
OM_ADD_INDEXED_PRODUCTS(om_add_indexed_f32, float, float, indexed_float(table, index))

/* The same for tables of int8, which are the commonest, four values at a time. */
OM_KERNEL int om_add_indexed_bytes_s8(const IndexedProductsParams *p, void *const *io) {
  const int8_t *const first = (const int8_t *)io[0], *const fours = first + (p->band.values & ~3);
  OmIndices at = om_indices_at(&p->tables, io[1], 0);
  for (int32_t c = 0; c < p->band.channels; c++) {
    const int8_t *const table = (const int8_t *)p->tables.entries + c * p->tables.row_entries, *x = first;
    uint32_t sum = ((uint32_t *)io[2])[c];
    for (; x != fours; x += 4) {
      uint32_t four = om_next_indices(&at, 4);
      sum += (uint32_t)(x[0] * table[four & at.mask]), four >>= at.index_bits;
      sum += (uint32_t)(x[1] * table[four & at.mask]), four >>= at.index_bits;
      sum += (uint32_t)(x[2] * table[four & at.mask]), four >>= at.index_bits;
      sum += (uint32_t)(x[3] * table[four & at.mask]);
    }
    for (; x != first + p->band.values; x++) sum += (uint32_t)(*x * table[om_next_index(&at)]);
    ((uint32_t *)io[2])[c] = sum;
  }
  return 0;
}

/* io: accumulators, output. */
OM_KERNEL int om_finish_products(const LayerParams *p, void *const *io) {
  for (int32_t c = 0; c < p->group_channels; c++) {
    const int64_t sum = p->requantization.wide_accumulator ? ((const int64_t *)io[0])[c] : ((const int32_t *)io[0])[c];
    const int32_t quantized = om_layer_requantize_exact(p, c, sum);
    if (p->output_size == 2) {
      ((int16_t *)io[1])[c] = (int16_t)quantized;
    } else {
      ((uint8_t *)io[1])[c] = (uint8_t)quantized;
    }
  }
  return 0;
}

OM_KERNEL int om_finish_products_f32(const LayerParams *p, void *const *io) {
  for (int32_t c = 0; c < p->group_channels; c++) {
    const float sum = ((const float *)io[0])[c] + ((const float *)p->bias)[c];
    ((float *)io[1])[c] = om_clamp_f32(sum, p->float_clamp.min, p->float_clamp.max);
  }
  return 0;
}
