/* 8-bit BATCH_MATMUL of two activations, for cores without vectors. It overrides `om_matmul_8_bit`.
 *
 * The columns are widened to int16, less their zero point. Each group of four values of a row meets eight words:
 * the columns' values (0, 2), and then their values (1, 3), since that is how SXTB16 splits a word. The first
 * group takes what is over a multiple of four, and its other values meet zeros. */
#include "doubled_sums.h"

OM_OUTLINE void om_pack_columns(OmColumns *columns, const uint8_t *first) {
  const BatchMatMulParams *const p = columns->p;
  const int32_t stride = p->right.depth_stride, depth = p->depth, odd = ((depth - 1) & 3) + 1;
  const int32_t scale = 1 + om_folds_sums(p), flip = columns->flip ^ 0x80, bias = (columns->right_offset - 128) * scale;
  for (int32_t c = 0; c < 4; c++) {
    const uint8_t *const column = first + (c < columns->width ? c * p->right.line_stride : 0);
    int16_t *to = (int16_t *)(void *)columns->packed + 2 * c;
    int32_t sum = 0, at = 0;
#define OM_PACK_NEXT(place) (sum += to[place] = (int16_t)((column[at] ^ flip) * scale + bias), at += stride)
    to[1] = to[8] = to[9] = 0;
    /* Only beside the DSP cores' fast loop is packing worth unrolling. */
    for (int32_t k = 0; k < (OM_HAS_SIMD32 ? odd : depth); k++) {
      const int32_t slot = OM_HAS_SIMD32 || k < odd ? k : k + 4 - odd;
      OM_PACK_NEXT((slot & ~3) * 4 + (slot & 1) * 8 + (slot >> 1 & 1));
    }
    for (const int32_t end = depth * stride; OM_HAS_SIMD32 && at != end;) {
      to += 16;
      OM_PACK_NEXT(0), OM_PACK_NEXT(8), OM_PACK_NEXT(1), OM_PACK_NEXT(9);
    }
    columns->starts[c] = sum * columns->left_offset;
  }
}

typedef struct {
  int32_t a, b, c, d;
} OmColumnSums;

/* The assembly reads it by LDM, so the order of the fields matters. */
typedef struct {
  int32_t odd, rest; /* A row's first group has `odd` values of its own, and `rest` follow in whole groups. */
  const int16_t *packed;
  OmColumnSums starts;
  int32_t multiplier, offset, shift; /* The shift is 0 if the sums do not take the folded requantization. */
  int32_t gap, pitch; /* From a row's end to the next row, and from its outputs to the next's. */
  char *last; /* The last row's outputs. */
} OmColumnsJob;

#if OM_HAS_SIMD32
#define OM_FOUR_PAIRS(x) "ldm r7!, {r3-r6}\n smlad r8, " x ", r3, r8\n smlad r9, " x ", r4, r9\n smlad r10, " x ", r5, r10\n smlad r11, " x ", r6, r11\n"
#ifdef __ARM_FEATURE_UNALIGNED
#define OM_NEXT_VALUES "ldr r2, [r1], #4\n sxtb16 lr, r2\n sxtb16 r2, r2, ror #8\n"
#else
#define OM_NEXT_VALUES                                                                         \
  "ldrsb lr, [r1], #1\n ldrsb r2, [r1], #1\n ldrsb r5, [r1], #1\n ldrsb r6, [r1], #1\n"        \
  "pkhbt lr, lr, r5, lsl #16\n pkhbt r2, r2, r6, lsl #16\n"
#endif
#define OM_NEXT_GROUP OM_NEXT_VALUES OM_FOUR_PAIRS("lr") OM_FOUR_PAIRS("r2")
#define OM_COLUMN_OUTPUT(sum, c) "smmlar lr, " sum ", r2, r3\n add lr, lr, " sum ", asr #31\n asr lr, lr, r4\n ssat lr, #8, lr\n strb lr, [r12, #" c "]\n"

/* All the rows, or with a shift of 0 the sums of one. r1: the row. r7: the columns. r8 to r11: the sums. r12: the row's end. */
OM_NAKED void om_multiply_rows_in_pairs(OM_IN_REGISTER const OmColumnsJob *job, OM_IN_REGISTER const char *x, OM_IN_REGISTER void *out) {
  __asm__("push {r2, r4-r11, lr}\n"
          "0: ldm r0, {r3, r4, r7-r11}\n add r3, r1\n" OM_NEXT_VALUES "mov r1, r3\n add r12, r1, r4\n lsls r4, #30\n"
          OM_FOUR_PAIRS("lr") OM_FOUR_PAIRS("r2") "bcs 2f\n cmp r1, r12\n beq 3f\n"
          "1:" OM_NEXT_GROUP "2:" OM_NEXT_GROUP "cmp r1, r12\n bne 1b\n"
          "3: add r2, r0, #28\n ldm r2, {r2-r7}\n ldr r12, [sp]\n cbnz r4, 4f\n stm r12, {r8-r11}\n pop {r2, r4-r11, pc}\n"
          "4:" OM_COLUMN_OUTPUT("r8", "0") OM_COLUMN_OUTPUT("r9", "1") OM_COLUMN_OUTPUT("r10", "2") OM_COLUMN_OUTPUT("r11", "3")
          "add r1, r5\n add r6, r12\n str r6, [sp]\n cmp r12, r7\n bne 0b\n pop {r2, r4-r11, pc}");
}

OM_INLINE OmColumnSums om_column_sums(const OmColumnsJob *job, const char *x) {
  OmColumnSums sums;
  om_multiply_rows_in_pairs(job, x, &sums);
  return sums;
}
#elif defined(__GNUC__) && defined(__thumb__) && !defined(__thumb2__)
/* Compilers would keep the sums on the stack. r0: the columns. r1: the row. r2: its step. r8 to r11: the sums. */
#define OM_COLUMN_PAIR(sum, w) "sxth r7, " w "\n muls r7, r3\n add " sum ", r7\n asrs " w ", #16\n muls " w ", r4\n add " sum ", " w "\n"
#define OM_HALF_GROUP(k)                                                                                     \
  "ldrb r3, [r1, #" k "]\n sxtb r3, r3\n ldrb r4, [r1, #" k " + 2]\n sxtb r4, r4\n"                          \
  "ldm r0!, {r5, r6}\n" OM_COLUMN_PAIR("r8", "r5") OM_COLUMN_PAIR("r9", "r6")                                \
  "ldm r0!, {r5, r6}\n" OM_COLUMN_PAIR("r10", "r5") OM_COLUMN_PAIR("r11", "r6")

OM_NAKED void om_sum_columns(OM_IN_REGISTER const OmColumnsJob *job, OM_IN_REGISTER const char *x, OM_IN_REGISTER OmColumnSums *sums) {
  __asm__(".syntax unified\n push {r4-r7, lr}\n mov r4, r8\n mov r5, r9\n mov r6, r10\n mov r7, r11\n push {r4-r7}\n mov lr, r2\n"
          "ldm r0!, {r2, r3}\n ldm r0, {r0, r4-r7}\n mov r8, r4\n mov r9, r5\n mov r10, r6\n mov r11, r7\n adds r3, r2\n adds r3, r1\n mov ip, r3\n"
          "1:" OM_HALF_GROUP("0") OM_HALF_GROUP("1") "adds r1, r2\n movs r2, #4\n cmp r1, ip\n bne 1b\n"
          "mov r0, lr\n mov r4, r8\n mov r5, r9\n mov r6, r10\n mov r7, r11\n stm r0!, {r4-r7}\n"
          "pop {r4-r7}\n mov r8, r4\n mov r9, r5\n mov r10, r6\n mov r11, r7\n pop {r4-r7, pc}");
}

OM_INLINE OmColumnSums om_column_sums(const OmColumnsJob *job, const char *x) {
  OmColumnSums sums;
  om_sum_columns(job, x, &sums);
  return sums;
}
#else
/* GCC would hoist all of a group's loads and products, and then spill them. */
#ifdef __GNUC__
#define OM_ADD_IN_TURN(sum, product) sum += product; __asm__ volatile("" : : "r"(sum) : "memory")
#else
#define OM_ADD_IN_TURN(sum, product) sum += product
#endif

OM_INLINE void om_add_value(OmColumnSums *sums, int32_t x, const int16_t *w) {
  OM_ADD_IN_TURN(sums->a, x * w[0]);
  OM_ADD_IN_TURN(sums->b, x * w[2]);
  OM_ADD_IN_TURN(sums->c, x * w[4]);
  OM_ADD_IN_TURN(sums->d, x * w[6]);
}

OM_INLINE OmColumnSums om_column_sums(const OmColumnsJob *job, const char *x) {
  OmColumnSums sums = job->starts;
  const int16_t *w = job->packed;
  const char *next = x + job->odd, *const last = next + job->rest;
  for (;; x = next, next += 4, w += 16) {
    om_add_value(&sums, om_get(x, 0, OM_S8), w), om_add_value(&sums, om_get(x, 1, OM_S8), w + 8);
    om_add_value(&sums, om_get(x, 2, OM_S8), w + 1), om_add_value(&sums, om_get(x, 3, OM_S8), w + 9);
    if (next == last) return sums;
  }
}
#endif

OM_OUTLINE void om_multiply_rows(const OmColumns *columns, const char *x, int32_t rows, char *out) {
  const BatchMatMulParams *const p = columns->p;
  const int32_t odd = ((p->depth - 1) & 3) + 1, stride = p->left.line_stride, *const starts = columns->starts;
  const int32_t shift = om_folded_shift(columns);
  const OmColumnsJob job = {odd, p->depth - odd, (const int16_t *)(const void *)columns->packed, {starts[0], starts[1], starts[2], starts[3]},
                            p->multiplier, om_folded_offset(columns, shift), shift,
                            stride - p->depth, p->right.lines, out + (rows - 1) * p->right.lines};
#if OM_HAS_SIMD32
  if (shift) {
    om_multiply_rows_in_pairs(&job, x, out);
    return;
  }
#endif
  for (;; x += stride, out += job.pitch) {
    const OmColumnSums sums = om_column_sums(&job, x);
#define OM_STORE_SUM(c, sum) om_set(out, c, om_folded_sum(sum, job.multiplier, job.offset, shift), OM_S8)
    if (OM_SELDOM(!shift)) {
      const int32_t all[4] = {sums.a, sums.b, sums.c, sums.d};
      om_store_unfolded_sums(columns, all, out);
    } else {
      OM_STORE_SUM(0, sums.a), OM_STORE_SUM(1, sums.b), OM_STORE_SUM(2, sums.c), OM_STORE_SUM(3, sums.d);
    }
    if (out == job.last) return;
  }
}

OM_KERNEL int om_scalar_matmul_8_bit(const BatchMatMulParams *p, void *const *io) {
  return om_run_matmul(p, io, om_pack_columns, om_multiply_rows);
}
