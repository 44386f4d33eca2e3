/* Integer convolutions and dense layers for the DSP cores, whose accumulators and quantized values stay in
 * registers. */
#include "im2col.h"

OM_DSP_BYTE_TILES(om_dsp_relu, OM_DSP_OWN, JOINED, OM_DSP_RELU)
OM_DSP_BYTE_TILES(om_dsp_signed, OM_DSP_OWN, JOINED, OM_DSP_SIGNED)
OM_DSP_HALF_TILES(om_dsp_to_s16, OM_DSP_OWN, JOINED, OM_DSP_TO_S16)
OM_DSP_HALF_TILES(om_dsp_wide_relu, OM_DSP_OWN, APART, OM_DSP_WIDE_RELU)
OM_DSP_HALF_TILES(om_dsp_wide, OM_DSP_OWN, APART, OM_DSP_WIDE)
OM_DSP_HALF_TILES(om_dsp_wide_twice, OM_DSP_OWN, APART, OM_DSP_WIDE_TWICE)

OM_DSP_DENSE(om_dsp_s8_relu, om_dsp_widen_s8, om_dsp_relu)
OM_DSP_DENSE(om_dsp_s8_signed, om_dsp_widen_s8, om_dsp_signed)
OM_DSP_DENSE(om_dsp_s8_to_s16, om_dsp_widen_s8, om_dsp_to_s16)
OM_DSP_DENSE(om_dsp_s16_relu, om_dsp_widen_s16, om_dsp_wide_relu)
OM_DSP_DENSE(om_dsp_s16_signed, om_dsp_widen_s16, om_dsp_wide)
OM_DSP_DENSE(om_dsp_s16_twice, om_dsp_widen_s16, om_dsp_wide_twice)
OM_DSP_DENSE_KERNELS(om_dsp_u8_relu_finished, DspDense, om_dsp_widen_u8, om_dsp_relu, om_dsp_multiply_and_finish)
OM_DSP_DENSE_KERNELS(om_dsp_u8_signed_finished, DspDense, om_dsp_widen_u8, om_dsp_signed, om_dsp_multiply_and_finish)
