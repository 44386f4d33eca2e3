/* Armv6-M (Cortex-M0, M0+): eight handy registers, a 32-bit product and no unaligned access.
 *
 * Compilers spill in these loops, so each is a naked function, which has every register at any -O.
 * Other computers run the plain C beside it. */
#ifndef OM_THUMB1_H
#define OM_THUMB1_H

#include "cores/common/packed_layers.h"

/* Each loop reads its job with one LDM, so the order of the fields matters. */
typedef struct {
  const uint32_t *weights; /* [tile][depth]: four channels' unsigned bytes, or a last two as 16 bits each */
  const uint8_t *im2col_row, *im2col_row_end; /* bytes are a multiple of four apart */
  uint32_t *acc, *acc_end;
  uint32_t start;
} OmDenseJob;

typedef struct {
  const uint32_t *weights; /* [pair]: two 16-bit input channels, then for each tap the two weights in 23 and 9 bits */
  const char *const *taps, *const *taps_end;
  uint32_t *acc, *acc_end;
  int32_t offset;
} OmTapsJob;

#if defined(__GNUC__) && defined(__ARM_ARCH_ISA_THUMB) && __ARM_ARCH_PROFILE == 'M'

#define OM_ENTER ".syntax unified\n\tpush {r4-r7, lr}\n\tmov r4, r8\n\tmov r5, r9\n\tmov r6, r10\n\tmov r7, r11\n\tpush {r4-r7}\n\t"
#define OM_LEAVE "pop {r4-r7}\n\tmov r8, r4\n\tmov r9, r5\n\tmov r10, r6\n\tmov r11, r7\n\tpop {r4-r7, pc}"

/* One product serves two channels, 16 bits apart. The high one is summed alone, and then taken from the total. */
#define OM_FOUR_PRODUCTS(k)                                                                     \
  "ldrb r4, [r1, #" #k "]\n\tldm r0!, {r6}\n\tlsrs r7, r6, #8\n\tands r6, r5\n\tands r7, r5\n\t" \
  "muls r6, r4, r6\n\tmuls r7, r4, r7\n\tadds r2, r2, r6\n\tadds r3, r3, r7\n\t"                 \
  "lsrs r6, r6, #16\n\tlsrs r7, r7, #16\n\tadd r8, r6\n\tadd r9, r7\n\t"

#define OM_TWO_PRODUCTS(k) \
  "ldrb r4, [r1, #" #k "]\n\tldm r0!, {r6}\n\tmuls r6, r4, r6\n\tadds r2, r2, r6\n\tlsrs r6, r6, #16\n\tadds r3, r3, r6\n\t"

/* Returns the weights that follow. */
OM_NAKED const uint32_t *om_thumb1_dense_sums(OM_IN_REGISTER const OmDenseJob *job) {
  __asm__(OM_ENTER
          "ldm r0, {r0-r5}\n\tmov lr, r1\n\tmov ip, r2\n\tmov r10, r3\n\tsubs r4, #8\n\tmov r11, r4\n\t"
          "lsls r4, r5, #16\n\tadds r4, r4, r5\n\tpush {r4, r5}\n\t"
          "movs r5, #255\n\tlsls r5, r5, #16\n\tadds r5, #255\n\t"
          "cmp r10, r11\n\tbhs 3f\n"
          "1:\tldr r2, [sp]\n\tmovs r3, r2\n\tldr r4, [sp, #4]\n\tmov r8, r4\n\tmov r9, r4\n\tmov r1, lr\n"
          "2:\t" OM_FOUR_PRODUCTS(0) OM_FOUR_PRODUCTS(1) OM_FOUR_PRODUCTS(2) OM_FOUR_PRODUCTS(3)
          "adds r1, #4\n\tcmp r1, ip\n\tbne 2b\n\t"
          "mov r6, r8\n\tlsls r4, r6, #16\n\tsubs r2, r2, r4\n\tmov r7, r9\n\tlsls r4, r7, #16\n\tsubs r3, r3, r4\n\t"
          "mov r4, r10\n\tstm r4!, {r2, r3, r6, r7}\n\tmov r10, r4\n\tcmp r4, r11\n\tblo 1b\n"
          "3:\tpop {r2, r3}\n\tmov r5, r10\n\tmov r4, r11\n\tadds r4, #8\n\tcmp r5, r4\n\tbhs 5f\n\tmov r1, lr\n"
          "4:\t" OM_TWO_PRODUCTS(0) OM_TWO_PRODUCTS(1) OM_TWO_PRODUCTS(2) OM_TWO_PRODUCTS(3)
          "adds r1, #4\n\tcmp r1, ip\n\tbne 4b\n\t"
          "lsls r4, r3, #16\n\tsubs r2, r2, r4\n\tstm r5!, {r2, r3}\n"
          "5:\t" OM_LEAVE);
}

/* Two channels' weights are in r6 at `shift`, and their products join the two halves of `sum`. */
#define OM_NIBBLE_PRODUCTS(sum, shift) "lsrs r7, r6, #" #shift "\n\tands r7, r5\n\tmuls r7, r4, r7\n\tadds " sum ", " sum ", r7\n\t"

/* The same for four-bit weights, in whole tiles. A word has four channels' weights for one value in its low
 * nibbles and for the next in its high ones. Products are so small that four are added before the halves part. */
OM_NAKED const uint32_t *om_thumb1_dense_sums_s4(OM_IN_REGISTER const OmDenseJob *job) {
  __asm__(OM_ENTER
          "ldm r0, {r0-r5}\n\tmov lr, r1\n\tmov ip, r2\n\tpush {r3-r5}\n\t"
          "movs r5, #15\n\tlsls r5, r5, #16\n\tadds r5, #15\n"
          "1:\tldr r2, [sp, #8]\n\tmov r9, r2\n\tmov r11, r2\n\tlsls r3, r2, #16\n\tadds r2, r2, r3\n\t"
          "mov r8, r2\n\tmov r10, r2\n\tmov r1, lr\n"
          "2:\tldm r0!, {r6}\n\tldrb r4, [r1]\n\t"
          "movs r2, r6\n\tands r2, r5\n\tmuls r2, r4, r2\n\tlsrs r3, r6, #8\n\tands r3, r5\n\tmuls r3, r4, r3\n\t"
          "ldrb r4, [r1, #1]\n\t" OM_NIBBLE_PRODUCTS("r2", 4) OM_NIBBLE_PRODUCTS("r3", 12)
          "ldm r0!, {r6}\n\tldrb r4, [r1, #3]\n\t" OM_NIBBLE_PRODUCTS("r2", 4) OM_NIBBLE_PRODUCTS("r3", 12)
          "ldrb r4, [r1, #2]\n\t" OM_NIBBLE_PRODUCTS("r3", 8) "ands r6, r5\n\tmuls r6, r4, r6\n\tadds r2, r2, r6\n\t"
          "add r8, r2\n\tlsrs r2, r2, #16\n\tadd r9, r2\n\tadd r10, r3\n\tlsrs r3, r3, #16\n\tadd r11, r3\n\t"
          "adds r1, #4\n\tcmp r1, ip\n\tbne 2b\n\t"
          "mov r6, r9\n\tlsls r4, r6, #16\n\tmov r2, r8\n\tsubs r2, r2, r4\n\t"
          "mov r7, r11\n\tlsls r4, r7, #16\n\tmov r3, r10\n\tsubs r3, r3, r4\n\t"
          "ldr r4, [sp]\n\tstm r4!, {r2, r3, r6, r7}\n\tstr r4, [sp]\n\tldr r2, [sp, #4]\n\tcmp r4, r2\n\tblo 1b\n\t"
          "add sp, #12\n\t" OM_LEAVE);
}

/* For int16 values and a byte for each weight, in whole tiles of four, and any depth. */
OM_NAKED const uint32_t *om_thumb1_dense_sums_s16(OM_IN_REGISTER const OmDenseJob *job) {
  __asm__(OM_ENTER
          "ldm r0, {r0-r5}\n\tsubs r1, r1, r2\n\tmov lr, r1\n\tmov r10, r3\n\tmov r11, r4\n\tmov r9, r5\n"
          "1:\tmov r5, r9\n\tmov r6, r9\n\tmov r7, r9\n\tmov r8, r9\n\tmov r1, lr\n"
          "2:\tldrsh r3, [r2, r1]\n\t"
          "ldrb r4, [r0]\n\tmuls r4, r3, r4\n\tadds r5, r5, r4\n\tldrb r4, [r0, #1]\n\tmuls r4, r3, r4\n\tadds r6, r6, r4\n\t"
          "ldrb r4, [r0, #2]\n\tmuls r4, r3, r4\n\tadds r7, r7, r4\n\tldrb r4, [r0, #3]\n\tmuls r4, r3, r4\n\tadd r8, r4\n\t"
          "adds r0, #4\n\tadds r1, #2\n\tbne 2b\n\t"
          "mov r4, r10\n\tmov r3, r8\n\tstm r4!, {r5-r7}\n\tstm r4!, {r3}\n\tmov r10, r4\n\tcmp r4, r11\n\tblo 1b\n\t" OM_LEAVE);
}

/* `first` adds the first channel's product to r7, and leaves the weights in r6. `sum` makes r5 the sum in r7. */
#define OM_TAP_SUMS(load, scale, first, sum)                                                                  \
  __asm__(OM_ENTER                                                                                            \
          "ldm r0, {r0-r5}\n\tmov lr, r1\n\tmov ip, r2\n\tmov r9, r3\n\tmov r10, r4\n\tmov r11, r5\n"         \
          "1:\tldm r0!, {r3}\n\tuxth r2, r3\n\tlsrs r3, r3, #16\n\t" scale "add r2, r11\n\tadd r3, r11\n\t"   \
          "movs r7, #0\n\tmov r8, r7\n\tmov r1, lr\n"                                                         \
          "2:\tldm r1!, {r4}\n\t" load " r5, [r4, r2]\n\t" load " r4, [r4, r3]\n\t" first "asrs r6, r6, #23\n\t" \
          "muls r4, r6, r4\n\tadd r8, r4\n\tcmp r1, ip\n\tbne 2b\n\t" sum "mov r6, r8\n\t"                    \
          "mov r4, r9\n\tstm r4!, {r5, r6}\n\tmov r9, r4\n\tcmp r4, r10\n\tblo 1b\n\t" OM_LEAVE)

/* A byte multiplies the whole word: the second weight spoils only the bits above the first's sum. */
#define OM_BYTE_TAP_SUMS(load) \
  OM_TAP_SUMS(load, "", "ldm r0!, {r6}\n\tmuls r5, r6, r5\n\tadds r7, r7, r5\n\t", "lsls r5, r7, #9\n\tasrs r5, r5, #9\n\t")

OM_NAKED const uint32_t *om_thumb1_tap_sums_s8(OM_IN_REGISTER const OmTapsJob *job) { OM_BYTE_TAP_SUMS("ldrsb"); }
OM_NAKED const uint32_t *om_thumb1_tap_sums_u8(OM_IN_REGISTER const OmTapsJob *job) { OM_BYTE_TAP_SUMS("ldrb"); }

OM_NAKED const uint32_t *om_thumb1_tap_sums_s16(OM_IN_REGISTER const OmTapsJob *job) {
  OM_TAP_SUMS("ldrsh", "adds r2, r2, r2\n\tadds r3, r3, r3\n\t",
              "ldr r6, [r0]\n\tsxth r6, r6\n\tmuls r5, r6, r5\n\tadds r7, r7, r5\n\tldm r0!, {r6}\n\t", "movs r5, r7\n\t");
}

/* The quantized values of `count` accumulators. The four partial products are added over a floor of 2**30,
 * and with the rounding. `doubled` makes r3 twice the sum with its bias, and r5 the multiplier. `shifted` makes
 * r7 the output. After either that or an addition of 8, r1 is at the next channel's constants. */
#define OM_REQUANTIZE(set_up, doubled, shifted)                                                                            \
  __asm__(OM_ENTER                                                                                                         \
          "adds r3, r3, r2\n\tmov ip, r3\n\tldr r3, [sp, #36]\n\tldm r3, {r3-r5}\n\tmov r9, r3\n\tmov r10, r4\n\tmov r11, r5\n\t" \
          set_up "movs r3, #128\n\tlsls r4, r3, #23\n\tlsls r3, r3, #8\n\tadds r3, r3, r4\n\tmov r8, r3\n"                  \
          "1:\tldm r0!, {r3}\n\t" doubled "cmp r3, r11\n\tblt 3f\n\t"                                                      \
          "lsrs r4, r5, #16\n\tsxth r5, r5\n\tuxth r6, r3\n\tasrs r3, r3, #16\n\t"                                         \
          "movs r7, r6\n\tmuls r7, r5, r7\n\tasrs r7, r7, #16\n\tmuls r6, r4, r6\n\tmuls r5, r3, r5\n\tmuls r4, r3, r4\n\t" \
          "adds r7, r7, r6\n\tadds r7, r7, r5\n\tadd r7, r8\n\tlsrs r7, r7, #16\n\tadds r7, r7, r4\n\t"                    \
          "asrs r3, r3, #31\n\tadds r7, r7, r3\n\t" shifted "cmp r7, r9\n\tblt 4f\n\tcmp r7, r10\n\tbgt 5f\n"              \
          "2:\tstrb r7, [r2]\n\tadds r2, #1\n\tcmp r2, ip\n\tbne 1b\n\tb 6f\n"                                             \
          "5:\tmov r7, r10\n\tb 2b\n"                                                                                      \
          "3:\tadds r1, #8\n"                                                                                              \
          "4:\tmov r7, r9\n\tstrb r7, [r2]\n\tadds r2, #1\n\tcmp r2, ip\n\tbne 1b\n"                                       \
          "6:\t" OM_LEAVE)

OM_NAKED void om_thumb1_requantize(OM_IN_REGISTER const uint32_t *acc,
                                   OM_IN_REGISTER const uint32_t *table, OM_IN_REGISTER uint8_t *out,
                                   OM_IN_REGISTER int32_t count, OM_IN_REGISTER const FlooredClamp *clamp) {
  OM_REQUANTIZE("", "ldm r1!, {r4, r5}\n\tadds r3, r3, r3\n\tadds r3, r3, r4\n\t",
                "ldm r1!, {r4, r5}\n\tadds r7, r7, r4\n\tasrs r7, r5\n\t");
}

/* The same from two words a channel. `rounding` is twice the output's zero point, plus 1. */
OM_NAKED void om_thumb1_requantize_compact(OM_IN_REGISTER const uint32_t *acc, OM_IN_REGISTER const uint32_t *table,
                                           OM_IN_REGISTER uint8_t *out, OM_IN_REGISTER int32_t count,
                                           OM_IN_REGISTER const FlooredClamp *clamp, OM_IN_REGISTER int32_t rounding) {
  OM_REQUANTIZE("ldr r3, [sp, #40]\n\tmov lr, r3\n\t",
                "ldr r4, [r1]\n\tldr r5, [r1, #4]\n\tasrs r4, r4, #8\n\tadds r3, r3, r4\n\tadds r3, r3, r3\n\t",
                "mov r6, r8\n\tlsrs r6, r6, #16\n\tsubs r7, r7, r6\n\tldrb r5, [r1]\n\tadds r1, #8\n\t"
                "asrs r7, r5\n\tadd r7, lr\n\tasrs r7, r7, #1\n\t");
}

#else

static inline const uint32_t *om_thumb1_dense_sums(const OmDenseJob *job) {
  const uint32_t *w = job->weights;
  for (uint32_t *acc = job->acc; acc < job->acc_end; acc += 4) {
    const int lanes = job->acc_end - acc > 2 ? 4 : 2;
    for (int c = 0; c < lanes; c++) acc[c] = job->start;
    for (const uint8_t *x = job->im2col_row; x != job->im2col_row_end; x++, w++) {
      for (int c = 0; c < lanes; c++) acc[c] += *x * (*w >> 32 / lanes * c & 255);
    }
  }
  return w;
}

static inline const uint32_t *om_thumb1_dense_sums_s4(const OmDenseJob *job) {
  const uint32_t *w = job->weights;
  for (uint32_t *acc = job->acc; acc < job->acc_end; acc += 4) {
    for (int c = 0; c < 4; c++) acc[c] = job->start;
    for (const uint8_t *x = job->im2col_row; x != job->im2col_row_end; x += 2, w++) {
      for (int c = 0; c < 4; c++) acc[c] += x[0] * (*w >> 8 * c & 15) + x[1] * (*w >> (8 * c + 4) & 15);
    }
  }
  return w;
}

static inline const uint32_t *om_thumb1_dense_sums_s16(const OmDenseJob *job) {
  const uint32_t *w = job->weights;
  for (uint32_t *acc = job->acc; acc < job->acc_end; acc += 4) {
    for (int c = 0; c < 4; c++) acc[c] = job->start;
    for (const uint8_t *x = job->im2col_row; x != job->im2col_row_end; x += 2, w++) {
      for (int c = 0; c < 4; c++) acc[c] += (uint32_t)om_output_at(OM_S16, x, 0) * (*w >> 8 * c & 255);
    }
  }
  return w;
}

static inline const uint32_t *om_thumb1_tap_sums(const OmTapsJob *job, OmOutputs quantized) {
  const uint32_t *w = job->weights;
  for (uint32_t *acc = job->acc; acc < job->acc_end; acc += 2) {
    const uint32_t sources[2] = {*w & 0xFFFF, *w >> 16};
    acc[0] = acc[1] = 0, w++;
    for (const char *const *tap = job->taps; tap != job->taps_end; tap++, w++) {
      for (int c = 0; c < 2; c++) {
        acc[c] += (uint32_t)(om_output_at(quantized, *tap + job->offset, (int32_t)sources[c]) * (c
            ? (int32_t)*w >> 23 : (int32_t)(*w << 9) >> 9));
      }
    }
  }
  return w;
}

static inline const uint32_t *om_thumb1_tap_sums_s8(const OmTapsJob *job) { return om_thumb1_tap_sums(job, OM_S8); }
static inline const uint32_t *om_thumb1_tap_sums_u8(const OmTapsJob *job) { return om_thumb1_tap_sums(job, OM_U8); }
static inline const uint32_t *om_thumb1_tap_sums_s16(const OmTapsJob *job) { return om_thumb1_tap_sums(job, OM_S16); }

/* The table is that of common/requantization.py, but a multiplier is its signed low half under its unsigned high
 * half, and an offset is less by 2**14. Only the low byte of a shift counts. */
static inline void om_thumb1_requantize(const uint32_t *acc, const uint32_t *table, uint8_t *out,
                                        int32_t count, const FlooredClamp *clamp) {
  for (; count > 0; count--, table += 4) {
    const int32_t doubled = (int32_t)(2 * *acc++ + table[0]);
    const int64_t multiplier = (int64_t)(table[1] & 0xFFFF0000) + (int16_t)table[1];
    const int32_t high = (int32_t)((doubled * multiplier + (INT64_C(1) << 31)) >> 32) + (doubled >> 31) + (1 << 14) + (int32_t)table[2];
    *out++ = (uint8_t)(doubled < clamp->sum_floor ? clamp->min : om_clamp(high >> (uint8_t)table[3], clamp->min, clamp->max));
  }
}

/* A channel has its bias above a byte with its shift less 1, and then its multiplier. */
static inline void om_thumb1_requantize_compact(const uint32_t *acc, const uint32_t *table, uint8_t *out,
                                                int32_t count, const FlooredClamp *clamp, int32_t rounding) {
  for (; count > 0; count--, table += 2) {
    const uint32_t bias = (uint32_t)((int32_t)table[0] >> 8), shift = table[0] & 255;
    const uint32_t whole[4] = {2 * bias, table[1], ((uint32_t)rounding << shift) - (1 << 14), shift + 1};
    om_thumb1_requantize(acc++, whole, out++, 1, clamp);
  }
}

#endif

#endif
