/* 16-bit BATCH_MATMUL of two activations. It overrides `om_matmul_16_bit`, and uses its scratch alike: a row of the
 * left operand, then all the columns of the right. Two columns share each load from the row. */
#include "kernels/params/batch_matmul.h"
#include "folded.h"

OM_OUTLINE void om_gather_line(const int16_t *from, size_t stride, int16_t *to, size_t depth) {
  for (size_t at = 0, end = depth * stride; at != end; at += stride) *to++ = from[at];
}

/* Adds the products of two adjacent values. */
OM_INLINE int64_t om_add_two_products(int64_t sum, const int16_t *x, const int16_t *w) {
#if OM_HAS_SIMD32 && defined(__ARM_FEATURE_UNALIGNED)
  uint32_t a, b;
  memcpy(&a, x, 4), memcpy(&b, w, 4);
  __asm__("smlald %Q0, %R0, %1, %2" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
#else
  /* Two products reach 2**31 only when all four values are the lowest, so their negated sum fits in a word. */
  return sum - (-(x[0] * w[0]) - x[1] * w[1]);
#endif
}

/* `om_requantize_wide`, in words. The multiplier has 15 bits, and the shift is to the right. */
OM_INLINE int32_t om_scaled_wide_sum(int64_t sum, uint32_t multiplier, uint64_t half, int32_t shift) {
  const uint32_t low = (uint32_t)sum, top = (low >> 16) * multiplier + ((low & 0xFFFF) * multiplier >> 16);
  const uint32_t high = (uint32_t)(sum >> 32) * multiplier + (top >> 16);
  const uint64_t product = (OM_HAS_SIMD32 ? (uint64_t)sum * multiplier : (uint64_t)high << 32 | (low * multiplier)) + half;
  if (shift >= 32) return (int32_t)(product >> 32) >> (shift - 32);
  return (int32_t)((uint32_t)(product >> 32) << (32 - shift) | (uint32_t)product >> shift);
}

OM_OUTLINE void om_multiply_row_s16(const BatchMatMulParams *p, const int16_t *row, const int16_t *column, int16_t *out) {
  const size_t depth = (size_t)p->depth;
  const uint32_t multiplier = (uint32_t)om_min(((p->multiplier >> 15) + 1) >> 1, 0x7FFF);
  const int32_t shift = 15 - p->shift;
  const uint64_t half = UINT64_C(1) << (shift - 1);
  for (int32_t left = p->right.lines; left > 0; left -= 2, column += 2 * depth, out += 2) {
    /* A last column alone is taken twice. */
    const int16_t *x = row, *v = column, *w = left > 1 ? column + depth : column;
    int64_t first = 0, second = 0;
    if (depth % 2) first = *x * *v++, second = *x * *w++, x++;
    for (; x != row + depth; x += 2, v += 2, w += 2) {
      first = om_add_two_products(first, x, v), second = om_add_two_products(second, x, w);
    }
    out[left > 1] = (int16_t)om_saturated(om_scaled_wide_sum(second, multiplier, half, shift), OM_S16);
    out[0] = (int16_t)om_saturated(om_scaled_wide_sum(first, multiplier, half, shift), OM_S16);
  }
}

OM_KERNEL int om_paired_matmul_16_bit(const BatchMatMulParams *p, void *const *io) {
  const size_t depth = (size_t)p->depth;
  int16_t *const gathered = (int16_t *)io[3], *const columns = gathered + depth, *out = (int16_t *)io[2];
  for (int32_t matrix = 0; matrix < p->matrices; matrix++) {
    const int16_t *const left = (const int16_t *)io[0] + p->left.starts[matrix], *const right = (const int16_t *)io[1] + p->right.starts[matrix];
    for (int32_t c = 0; c < p->right.lines; c++) {
      om_gather_line(right + c * p->right.line_stride, (size_t)p->right.depth_stride, columns + (size_t)c * depth, depth);
    }
    for (int32_t line = 0; line < p->left.lines; line++, out += p->right.lines) {
      const int16_t *const row = left + line * p->left.line_stride;
      if (p->left.depth_stride != 1) om_gather_line(row, (size_t)p->left.depth_stride, gathered, depth);
      om_multiply_row_s16(p, p->left.depth_stride == 1 ? row : gathered, columns, out);
    }
  }
  return 0;
}
