/* Sums, products and extremes along one axis, or across several tensors, with every partial result if it is asked for.
 * io: the output, then the input or each term. The output may be one of the terms. */
#include "kernels/portable/bytes.h"
#include "kernels/params/folds.h"
#include "saturating.h"

/* As folds.py numbers them. */
enum { FOLD_SUM, FOLD_PRODUCT, FOLD_LARGEST, FOLD_LEAST, FOLD_MEAN, FOLD_QUANTIZED_SUM,
    FOLD_QUANTIZED_PRODUCT };

/* The place of a result's first term, in its own tensor and among partial results. */
static inline size_t fold_start(const FoldParams *p, size_t result) {
  const size_t inner = (size_t)p->inner, along = p->is_reversed ? (size_t)p->count - 1 : 0;
  return p->has_separate_terms ? result : (result / inner * p->count + along) * inner + result % inner;
}

/* From one term to the next. A step back wraps. */
static inline size_t fold_step(const FoldParams *p) {
  return p->has_separate_terms ? 0 : (size_t)(p->is_reversed ? -p->inner : p->inner);
}

OM_KERNEL int om_fold_f32(const FoldParams *p, void *const *io) {
  float *out = (float *)io[0];
  for (size_t result = 0; result < (size_t)p->results; result++) {
    float total = p->kind == FOLD_PRODUCT;
    size_t at = fold_start(p, result);
    for (int32_t n = 0; n < p->count; n++, at += fold_step(p)) {
      const float term = ((const float *)io[p->has_separate_terms ? 1 + n : 1])[at], before = total;
      total = p->kind == FOLD_PRODUCT ? total * term : total + term;
      if (p->is_running) out[at] = p->is_exclusive ? before : total;
    }
    if (!p->is_running) out[result] = total;
  }
  return 0;
}

/* `om_requantize_wide`, saturated. */
static inline int64_t fold_product(const FoldParams *p, int64_t x) {
  const int64_t reduced = om_min(((p->multiplier >> 15) + 1) >> 1, 0x7FFF);
  const int64_t steps = (x * reduced + (INT64_C(1) << (14 - p->shift))) >> (15 - p->shift);
  return steps < INT32_MIN ? INT32_MIN : steps > INT32_MAX ? INT32_MAX : steps;
}

static void fold_store(const FoldParams *p, void *out, size_t at, int64_t total) {
  if (p->kind == FOLD_MEAN) total /= p->count;
  if (p->kind >= FOLD_QUANTIZED_SUM) {
    total = p->kind == FOLD_QUANTIZED_SUM
        ? om_requantize_unbounded(total * (INT64_C(1) << p->fraction_bits), p->multiplier, p->shift)
                                         : fold_product(p, total);
    total += p->output_offset;
    total = total < p->lowest ? p->lowest : total > p->highest ? p->highest : total;
  }
  om_write_integer(out, at, p->output_size, total);
}

/* Plain integers wrap. */
OM_KERNEL int om_fold_integers(const FoldParams *p, void *const *io) {
  for (size_t result = 0; result < (size_t)p->results; result++) {
    int64_t total = 0;
    size_t at = fold_start(p, result);
    for (int32_t n = 0; n < p->count; n++, at += fold_step(p)) {
      const void *terms = io[p->has_separate_terms ? 1 + n : 1];
      const int64_t before = total;
      const int64_t term = om_read_integer(terms, at, p->input_size, p->input_is_unsigned) + p->input_offset;
      switch (n ? p->kind : (int32_t)FOLD_SUM) {
        case FOLD_PRODUCT: total = (int64_t)((uint64_t)total * (uint64_t)term); break;
        case FOLD_QUANTIZED_PRODUCT: total = fold_product(p, total * term); break;
        case FOLD_LARGEST: total = term > total ? term : total; break;
        case FOLD_LEAST: total = term < total ? term : total; break;
        default: total = (int64_t)((uint64_t)total + (uint64_t)term);
      }
      if (p->is_running) fold_store(p, io[0], at, p->is_exclusive ? before : total);
    }
    if (!p->is_running) fold_store(p, io[0], result, total);
  }
  return 0;
}
