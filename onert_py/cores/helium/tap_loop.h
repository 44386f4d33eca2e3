/* sixteen_lanes.c's loop over pixels, as a whole function in assembly.
 *
 * With 3, 5, 7 or 9 taps, each tap's pointer stays in a register, and the loads move it on. Other filters read a
 * table for each vector. The last vector is predicated by the loop itself, which cuts 32-bit lanes bytewise, so it
 * must have a multiple of four channels. */
#ifndef OM_HELIUM_TAP_LOOP_H
#define OM_HELIUM_TAP_LOOP_H

#include "layers.h"

enum { TAP_REGISTERS = 9 };

#if OM_HELIUM

/* What happens between one stretch of channels and the next. The loop loads these in order. */
typedef struct TapJump {
  int32_t inputs[3]; /* what is added to each three of the registers */
  const void *weights;
  int32_t output;
  const struct TapJump *next;
  int32_t channels;
} TapJump;

typedef struct {
  const void *weights, *stop;
  const TapJump *jump; /* null if the pointers are at the next pixel already */
  int32_t channels;
  int32_t half;        /* 2**15, by which VQDMLAH adds odd halves */
  int32_t output_offset;
  uint32_t flags;
  int32_t skip;        /* the bytes of code for the pairs that a short filter lacks; 0 to read the table */
  const char **table, **pairs_end;
  int32_t lowest, highest;
  /* The last taps. With a table, the first is an offset to add to its entries. Then room for a short table. */
  const char *registers[TAP_REGISTERS + 8];
} TapLoop;

/* The flags N, Z, C and V. */
#define TAP_IS_NOT_RELU 0x80000000u
#define TAP_IS_ODD 0x40000000u
#define TAP_CLAMPS 0x20000000u
#define TAP_IS_NOT_NINE 0x10000000u
enum { TAP_PAIR_CODE = 68 };

#define TAP_PRODUCTS(x) \
  "vldrb.u8 q6, [" x "], #16\n vldrb.u8 q7, [r0], #16\n vmullb.s8 q4, q6, q7\n vmullt.s8 q5, q6, q7\n"
#define TAP_WIDEN(products, low, high) \
  "vqdmlah.s32 " high ", " products ", r2\n vmovlb.s16 " products ", " products "\n vadd.i32 " low ", " low ", " products "\n"
#define TAP_PAIR(first, second)                                                                               \
  TAP_PRODUCTS(first)                                                                                         \
  "vldrb.u8 q6, [" second "], #16\n vldrb.u8 q7, [r0]\n vmullb.s8 q7, q6, q7\n vadd.i16 q4, q4, q7\n"         \
  "vldrb.u8 q7, [r0], #16\n vmullt.s8 q7, q6, q7\n vadd.i16 q5, q5, q7\n" TAP_WIDEN("q4", "q0", "q2") TAP_WIDEN("q5", "q1", "q3")
#define TAP_SCALE(sums, nudge) \
  "vldrw.u32 q4, [r0], #16\n vqrdmulh.s32 " sums ", " sums ", q4\n vldrb.s32 q5, [r0], #4\n" nudge(sums) "vrshl.s32 " sums ", " sums ", q5\n"
#define TAP_EIGHT_VALUES(low, high, nudge)                                         \
  TAP_SCALE(low, nudge) "vqmovnb.s32 " low ", " low "\n" TAP_SCALE(high, nudge)    \
  "vqmovnt.s32 " low ", " high "\n vqadd.s16 " low ", " low ", r3\n"
#define TAP_VALUES(nudge) \
  TAP_EIGHT_VALUES("q0", "q2", nudge) "vqmovnb.s16 q0, q0\n" TAP_EIGHT_VALUES("q1", "q3", nudge) "vqmovnt.s16 q0, q1\n"
#define TAP_NUDGE(sums) "vqdmlah.s32 " sums ", " sums ", r2\n"
#define TAP_NO_NUDGE(sums) ""

/* r0 is the weights, r1 the output, r2 `half`, r3 `output_offset`, and r4 to r12 the taps. q0 to q3 accumulate. The
 * stack has the start of `loop`, with `skip` made an address. The flags hold `flags` throughout. */
OM_NAKED void tap_loop(OM_IN_REGISTER const TapLoop *loop, OM_IN_REGISTER void *out) {
  __asm__(
      "push {r3-r11, lr}\n vpush {d8-d15}\n ldm r0!, {r2-r12, lr}\n push {r2-r12, lr}\n msr APSR_nzcvq, r8\n"
      "bvc 10f\n mov r3, r9\n adr.w r4, 8f\n cbz r3, 11f\n adr.w r4, 20f\n add r4, r3\n"
      "11: str r4, [sp, #28]\n"
      "10: mov lr, r5\n ldm r0, {r4-r12}\n mov r0, r2\n"

      /* Each stretch of channels, and each vector. */
      "1: ldrd r2, r3, [sp, #16]\n dlstp.8 lr, lr\n"
      "2: vldrw.u32 q0, [r0], #16\n vldrw.u32 q1, [r0], #16\n vldrw.u32 q2, [r0], #16\n vldrw.u32 q3, [r0], #16\n"
      "bvs 7f\n"
      "20:" TAP_PAIR("r4", "r5") TAP_PAIR("r6", "r7") TAP_PAIR("r8", "r9") TAP_PAIR("r10", "r11")
      "21:" TAP_PRODUCTS("r12") TAP_WIDEN("q4", "q0", "q2") TAP_WIDEN("q5", "q1", "q3")
      "22: bmi 6f\n" TAP_VALUES(TAP_NO_NUDGE)
      "23: vstrb.8 q0, [r1], #16\n letp lr, 2b\n"

      "ldm sp, {r0, r2, r3, lr}\n cbnz r3, 4f\n"
      "3: sub r2, r2, r1\n cbz r2, 5f\n b 1b\n"
      "4: mov lr, r3\n ldm lr!, {r0, r2, r3}\n"
      "add r4, r0\n add r5, r0\n add r6, r0\n add r7, r2\n add r8, r2\n add r9, r2\n add r10, r3\n add r11, r3\n add r12, r3\n"
      "ldm lr, {r0, r2, r3, lr}\n add r1, r2\n str r3, [sp, #8]\n ldr r2, [sp, #4]\n b 3b\n"
      "5: add sp, #48\n vpop {d8-d15}\n pop {r3-r11, pc}\n"

      /* Negative halves round away from zero, and there may be a clamp. */
      "6: mov r2, #1\n" TAP_VALUES(TAP_NUDGE) "mov r2, #32768\n bcc 23b\n"
      "ldrd r2, r3, [sp, #40]\n vdup.8 q1, r2\n vmax.s8 q0, q0, q1\n vdup.8 q1, r3\n vmin.s8 q0, q0, q1\n"
      "ldrd r2, r3, [sp, #16]\n b 23b\n"

      /* Not nine taps. Then r5 is not a tap's. */
      "7: ldr r5, [sp, #28]\n mov pc, r5\n"
      "8: ldr r5, [sp, #24]\n ldrd r7, r8, [sp, #32]\n"
      "80: ldrd r10, r11, [r7], #8\n add r10, r4\n add r11, r4\n" TAP_PAIR("r10", "r11") "cmp r7, r8\n bne 80b\n"
      "adds r4, #16\n msr APSR_nzcvq, r5\n beq 21b\n b 22b\n");
}

#endif

#endif
