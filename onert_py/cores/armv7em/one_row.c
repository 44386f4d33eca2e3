/* int8 layers of one row, whose weights lie apart from their constants. one_row.py packs both.
 *
 * 8-bit weights are joined as in tiles.h. With four bits, a halfword holds a weight of each of four channels.
 * The first three are stored 8 too high, so that a mask unpacks them, and their accumulators start lower to make
 * up for it. The last channel takes the halfword as it stands, and the others' sums are taken off at the end. */
#include "cores/armv7em/params/one_row.h"
#include "pieces.h"

/* The assembly reads these in order. */
typedef struct {
  const uint32_t *x;
  uint32_t starts[4];
  uint32_t words;
  char *out;
  int32_t rounding;
  const char *out_end;
  const uint32_t *weights, *constants;
} OmRowJob;

/* Computes whole tiles, and moves the job's weights and constants past them. */
typedef void OmRowTiles(OmRowJob *job);

#if OM_HAS_DSP

/* r0 to r12: the row. r1: weights. lr: constants. r6 to r9: accumulators. The stack holds the job's first nine
 * words, with the entry into the unrolled loop in the place of `words`. */
#define OM_ROW_LOOP(name, step, outputs, tile_bytes)                                                         \
  OM_NAKED void name(OmRowJob *job OM_IN_REGISTER) {                                                         \
    __asm__("push {r0, r4-r11, lr}\n ldm r0, {r2-r11, lr}\n mov r1, r11\n add r12, r2, r7, lsl #2\n"         \
            "sub r7, #2\n ubfx r7, r7, #1, #2\n add r7, #1\n movw r0, #:lower16:((2f - 1f) / 4)\n"           \
            "adr.w r11, 2f + 1\n mls r7, r7, r0, r11\n push {r2-r10}\n"                                      \
            "0: ldm sp, {r0, r6-r9, pc}\n .balign 4\n"                                                       \
            "1:\n .rept 4\n ldm.w r0!, {r2, r3}\n" step ".endr\n"                                            \
            "2: cmp r0, r12\n bne 1b\n ldrd r0, r11, [sp, #24]\n");                                          \
    __asm__(outputs "add r0, #" tile_bytes "\n str r0, [sp, #24]\n ldr r2, [sp, #32]\n cmp r0, r2\n bne 0b\n" \
            "ldr r0, [sp, #36]\n strd r1, lr, [r0, #36]\n add sp, #40\n pop {r4-r11, pc}");                  \
  }
#define OM_ROW_S8_STEP                                                                                       \
  "ldm.w r1!, {r4, r5, r10, r11}\n"                                                                          \
  OM_DSP_JOINED_ONE(OM_DSP_ADD, "r2", "r4", "r5") OM_DSP_JOINED_ONE(OM_DSP_ADD, "r3", "r10", "r11")
#define OM_ROW_MASKED(sum, x, w, mask) "and r10, " w ", #" mask "\n" OM_DSP_ADD(sum, x, "r10")
#define OM_ROW_S4_WORD(x, w)                                                                                 \
  OM_ROW_MASKED("r6", x, w, "0x000F000F") OM_ROW_MASKED("r7", x, w, "0x00F000F0")                            \
  OM_ROW_MASKED("r8", x, w, "0x0F000F00") OM_DSP_ADD("r9", x, w)
#define OM_ROW_S4_STEP "ldm.w r1!, {r4, r5}\n" OM_ROW_S4_WORD("r2", "r4") OM_ROW_S4_WORD("r3", "r5")
#define OM_ROW_S4_SEPARATE "sub r9, r6\n sub r9, r7\n sub r9, r8\n"

/* r10: the shifts. r11: the rounding. */
#define OM_ROW_VALUE(sum, multiplier, index)                                                                 \
  "smmulr " multiplier ", " sum ", " multiplier "\n add " sum ", " multiplier ", " sum ", asr #31\n"         \
  "asr " sum ", r10\n add " sum ", r11\n ssat " sum ", #8, " sum ", asr #1\n strb " sum ", [r0, #" index "]\n"
#define OM_ROW_VALUES(second, third, fourth)                                                                 \
  "ldm lr!, {r2-r5}\n add r6, r2, r6, lsl #1\n add r7, r3, r7, " second "\n add r8, r4, r8, " third "\n"     \
  "add r9, r5, r9, " fourth "\n ldm lr!, {r2-r5, r10}\n" OM_ROW_VALUE("r6", "r2", "0") "lsr r10, #8\n"       \
  OM_ROW_VALUE("r7", "r3", "1") "lsr r10, #8\n" OM_ROW_VALUE("r8", "r4", "2") "lsr r10, #8\n" OM_ROW_VALUE("r9", "r5", "3")

OM_ROW_LOOP(om_row_s8, OM_ROW_S8_STEP, "sub r7, r6\n sub r9, r8\n" OM_ROW_VALUES("asr #7", "lsl #1", "asr #7"), "4")
OM_ROW_LOOP(om_row_s4, OM_ROW_S4_STEP, OM_ROW_S4_SEPARATE OM_ROW_VALUES("asr #3", "asr #7", "asr #11"), "4")
OM_ROW_LOOP(om_row_s4_raw, OM_ROW_S4_STEP,
            OM_ROW_S4_SEPARATE "add r7, r6, r7, lsl #4\n asr r8, #8\n add r9, r8, r9, asr #4\n stm r0, {r6-r9}\n", "16")

/* The same as om_row_s8 for rows of whole fours of words, in fewer cycles and more instructions: neighbouring
 * LDRs overlap, and two LDMs do not. It needs r12 and lr, so the stack also holds the row's end and the constants. */
#define OM_ROW_NEXT(to, from) "ldr " to ", [" from "], #4\n"
#define OM_ROW_TWO_WORDS(x, y) \
  OM_DSP_JOINED_ONE(OM_DSP_ADD, x, "r4", "r5") OM_DSP_JOINED_ONE(OM_DSP_ADD, y, "r10", "r11")
#define OM_ROW_NEXT_WEIGHTS OM_ROW_NEXT("r4", "r1") OM_ROW_NEXT("r5", "r1") OM_ROW_NEXT("r10", "r1") OM_ROW_NEXT("r11", "r1")
#define OM_ROW_FOUR_WORDS(load)                                                                     \
  OM_ROW_NEXT("r2", "r0") OM_ROW_NEXT("r3", "r0") OM_ROW_NEXT("r12", "r0") OM_ROW_NEXT("lr", "r0") \
  OM_ROW_NEXT_WEIGHTS OM_ROW_TWO_WORDS("r2", "r3") load OM_ROW_TWO_WORDS("r12", "lr")
OM_NAKED void om_row_s8_pipelined(OmRowJob *job OM_IN_REGISTER) {
  __asm__("push {r0, r4-r11, lr}\n ldm r0, {r2-r11, lr}\n mov r1, r11\n add r12, r2, r7, lsl #2\n"
          "sub r7, #4\n ubfx r7, r7, #2, #2\n movw r0, #:lower16:((2f - 1f) / 3)\n"
          "adr.w r11, 2f + 1\n mls r7, r7, r0, r11\n push {r2-r10, r12, lr}\n"
          "0: ldm sp, {r0, r6-r9, pc}\n .balign 4\n"
          "1:\n .rept 3\n" OM_ROW_FOUR_WORDS("ldm.w r1!, {r4, r5, r10, r11}\n") ".endr\n"
          "2:" OM_ROW_FOUR_WORDS(OM_ROW_NEXT_WEIGHTS "ldr r2, [sp, #36]\n") "cmp r0, r2\n bne 1b\n"
          "ldr r0, [sp, #24]\n ldr r11, [sp, #28]\n ldr lr, [sp, #40]\n ldr r12, [sp, #32]\n");
  __asm__("sub r7, r6\n sub r9, r8\n" OM_ROW_VALUES("asr #7", "lsl #1", "asr #7")
          "adds r0, #4\n str r0, [sp, #24]\n str lr, [sp, #40]\n cmp r0, r12\n bne 0b\n"
          "ldr r0, [sp, #44]\n strd r1, lr, [r0, #36]\n add sp, #48\n pop {r4-r11, pc}");
}

#else

#define om_row_s8_pipelined om_row_s8

/* Raw sums are joined in pairs, as those of 8-bit weights are in tiles.h. */
OM_OUTLINE void om_row_tiles(OmRowJob *job, int is_s4, int is_raw) {
  for (char *out = job->out; out != job->out_end; out += is_raw ? 16 : 4) {
    int32_t sums[4] = {0};
    for (uint32_t k = 0; k < job->words; k++, job->weights += is_s4 ? 1 : 2) {
      for (int i = 0; i < 8; i++) {
        const int c = i % 4, half = i / 4 * 16;
        const int32_t w = (int16_t)(job->weights[is_s4 ? 0 : c / 2] >> half);
        const int32_t narrow = c == 3 ? w >> 12 : (w >> 4 * c & 15) - 8, wide = c % 2 ? (w - (int8_t)w) >> 8 : (int8_t)w;
        sums[c] += (int16_t)(job->x[k] >> half) * (is_s4 ? narrow : wide);
      }
    }
    for (int c = 0; c < 4; c++) {
      if (is_raw) {
        om_dsp_store(out, c, c % 2 ? 256 * sums[c] + sums[c - 1] : sums[c], OM_DSP_RAW);
        continue;
      }
      const uint32_t shift = job->constants[8] >> 8 * c & 255;
      const uint32_t folded[3] = {job->constants[4 + c], (uint32_t)job->rounding << shift, shift + 1};
      om_dsp_store(out, c, om_dsp_folded_value(2 * (uint32_t)sums[c] + job->constants[c], folded, OM_DSP_SIGNED), OM_DSP_SIGNED);
    }
    if (!is_raw) job->constants += 9;
  }
}

OM_OUTLINE void om_row_s8(OmRowJob *job) { om_row_tiles(job, 0, 0); }
OM_OUTLINE void om_row_s4(OmRowJob *job) { om_row_tiles(job, 1, 0); }
OM_OUTLINE void om_row_s4_raw(OmRowJob *job) { om_row_tiles(job, 1, 1); }

#endif

/* Starts each accumulator below 0 by what the weights' extra 8 will add to it. */
OM_OUTLINE void om_row_start_s4(OmRowJob *job) {
  uint32_t start = 0;
  for (const uint32_t *x = job->x, *const end = x + job->words; x != end; x += 2)
    start = om_dsp_add_products(om_dsp_add_products(start, x[0], 0xFFF8FFF8), x[1], 0xFFF8FFF8);
  job->starts[0] = start, job->starts[1] = 0x10 * start, job->starts[2] = 0x100 * start, job->starts[3] = 0x111 * start;
}

/* io: input, output, scratch for the widened row. */
OM_OUTLINE int om_run_one_row(const DspRow *p, void *const *io, OmRowTiles *tiles, void (*start)(OmRowJob *)) {
  uint32_t *const x = (uint32_t *)io[2];
  char *const out = (char *)io[1], *const last = out + (p->channels & ~3), spare[4];
  OmRowJob job = {x, {0, 0, 0, 0}, (uint32_t)p->words, out, p->rounding, last, (const uint32_t *)p->weights, (const uint32_t *)p->constants};
  x[p->words - 1] = 0;
  om_dsp_widen_s8_one((const char *)io[0], NULL, x, &p->run);
  if (start) start(&job);
  if (last != out) tiles(&job);
  if (p->channels & 3) {
    job.out = spare, job.out_end = spare + 4;
    tiles(&job);
    om_dsp_copy(last, spare, p->channels & 3);
  }
  if (p->finish.is_needed) om_dsp_finish(&p->finish, out, p->channels);
  return 0;
}

OM_KERNEL int om_dsp_one_row_s8(const DspRow *p, void *const *io) { return om_run_one_row(p, io, om_row_s8, NULL); }
OM_KERNEL int om_dsp_one_row_s8_pipelined(const DspRow *p, void *const *io) { return om_run_one_row(p, io, om_row_s8_pipelined, NULL); }
OM_KERNEL int om_dsp_one_row_s4(const DspRow *p, void *const *io) { return om_run_one_row(p, io, om_row_s4, om_row_start_s4); }

OM_OUTLINE const uint32_t *om_row_s4_piece(const uint32_t *x, const uint32_t *weights, void *out, const DspTiles *tiles) {
  OmRowJob job = {x, {0, 0, 0, 0}, (uint32_t)tiles->words, (char *)out, 0, (char *)out + tiles->last + 16, weights, NULL};
  om_row_start_s4(&job);
  om_row_s4_raw(&job);
  return job.weights;
}

OM_KERNEL int om_dsp_one_row_s4_pieces(const DspPieces *p, void *const *io) {
  static const OmDspLoops loops = {{om_dsp_widen_s8_one, NULL}, {om_row_s4_piece, NULL}, NULL};
  uint32_t *const x = (uint32_t *)io[2];
  /* The row may not fill its last pair of words. */
  x[p->pieces[0] - 1] = 0;
  om_dsp_sum_pieces(p, &loops, 0, (const char *)io[0], x, 1, (char *)io[1]);
  return 0;
}
