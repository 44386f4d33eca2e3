/* The DSP cores' layers that pass a bound of dense.c. */
#include "pieces.h"

OM_DSP_RAW_TILES(om_dsp_raw_joined, JOINED)
OM_DSP_RAW_TILES(om_dsp_raw_apart, APART)

OM_OUTLINE void om_dsp_multiply_pieces(const DspDense *p, const OmDspLoops *loops, int32_t group,
                                       uint32_t *im2col, int32_t count, char *out) {
  om_dsp_extend(p, im2col, count);
  om_dsp_sum_pieces((const DspPieces *)(const void *)p, loops, group, NULL, im2col, count, out);
}

#define OM_DSP_PIECES(stem, widen, tiles)                                                         \
  OM_DSP_DENSE_KERNELS(stem, DspPieces, widen, tiles, om_dsp_multiply_pieces)                     \
  OM_KERNEL int stem##_long_row(const DspPieces *p, void *const *io) {                            \
    static const OmDspLoops loops = {{widen##_one, NULL}, {tiles##_one, NULL}, NULL};             \
    om_dsp_sum_pieces(p, &loops, 0, (const char *)io[0], (uint32_t *)io[2], 1, (char *)io[1]);    \
    return 0;                                                                                     \
  }

OM_DSP_PIECES(om_dsp_s8_pieces, om_dsp_widen_s8, om_dsp_raw_joined)
OM_DSP_PIECES(om_dsp_u8_pieces, om_dsp_widen_u8, om_dsp_raw_joined)
OM_DSP_PIECES(om_dsp_s16_pieces, om_dsp_widen_s16, om_dsp_raw_apart)
