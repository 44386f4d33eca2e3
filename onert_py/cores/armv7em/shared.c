/* The layers of dense.c whose weights other layers share. They have one group. */
#include "im2col.h"

OM_DSP_BYTE_TILES(om_dsp_shared_signed, OM_DSP_SHARED, JOINED, OM_DSP_SIGNED)
OM_DSP_HALF_TILES(om_dsp_shared_to_s16, OM_DSP_SHARED, JOINED, OM_DSP_TO_S16)
OM_DSP_HALF_TILES(om_dsp_shared_wide_relu, OM_DSP_SHARED, APART, OM_DSP_WIDE_RELU)
OM_DSP_HALF_TILES(om_dsp_shared_wide, OM_DSP_SHARED, APART, OM_DSP_WIDE)
OM_DSP_HALF_TILES(om_dsp_shared_wide_twice, OM_DSP_SHARED, APART, OM_DSP_WIDE_TWICE)

OM_DSP_DENSE(om_dsp_shared_s8_signed, om_dsp_widen_s8, om_dsp_shared_signed)
OM_DSP_DENSE(om_dsp_shared_s8_to_s16, om_dsp_widen_s8, om_dsp_shared_to_s16)
OM_DSP_DENSE(om_dsp_shared_s16_relu, om_dsp_widen_s16, om_dsp_shared_wide_relu)
OM_DSP_DENSE(om_dsp_shared_s16_signed, om_dsp_widen_s16, om_dsp_shared_wide)
OM_DSP_DENSE(om_dsp_shared_s16_twice, om_dsp_widen_s16, om_dsp_shared_wide_twice)
OM_DSP_DENSE_KERNELS(om_dsp_shared_u8_signed_finished, DspDense, om_dsp_widen_u8, om_dsp_shared_signed, om_dsp_multiply_and_finish)
