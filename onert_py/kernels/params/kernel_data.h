/* Generated from onert_py.kernel_data by `make generated`. */
#ifndef OM_KERNELS_PARAMS_KERNEL_DATA_H
#define OM_KERNELS_PARAMS_KERNEL_DATA_H

#include <stdint.h>

typedef struct {
  int32_t num_inputs;
  int32_t axis;
} ConcatenationParams;

typedef struct {
  int32_t exclusive;
  int32_t reverse;
  int32_t axis;
} CumSumParams;

typedef struct {
  float beta;
  int32_t input_multiplier;
  int32_t input_left_shift;
  int32_t diff_min;
  int32_t num_rows;
  int32_t row_size;
  int32_t input_zp;
  int32_t output_zp;
  float input_scale;
  float output_scale;
  const int32_t *exp_table;
  const int16_t *exp_lut;
  const int16_t *one_over_one_plus_x_lut;
} SoftmaxParams;

typedef struct {
  int32_t num_rows;
  int32_t row_size;
} LogSoftmaxParams;

typedef struct {
  int32_t num_rows;
  int32_t row_size;
  float epsilon;
  int32_t input_offset;
  int32_t output_offset;
} L2NormalizationParams;

typedef struct {
  int32_t stride_w;
  int32_t stride_h;
  int32_t dilation_width_factor;
  int32_t dilation_height_factor;
  int32_t filter_h;
  int32_t filter_w;
  int32_t pad_h;
  int32_t pad_w;
  float activation_min;
  float activation_max;
  int32_t quantized_activation_min;
  int32_t quantized_activation_max;
} Pool2DParams;

typedef struct {
  int32_t start_indices_count;
  const int32_t *start_indices;
  int32_t stop_indices_count;
  const int32_t *stop_indices;
  int32_t strides_count;
  const int32_t *strides;
  int32_t begin_mask;
  int32_t ellipsis_mask;
  int32_t end_mask;
  int32_t new_axis_mask;
  int32_t shrink_axis_mask;
  int32_t offset;
} StridedSliceParams;

typedef struct {
  int32_t perm_count;
  const int32_t *perm;
} TransposeParams;

typedef struct {
  int32_t input1_offset;
  int32_t input2_offset;
  int32_t left_shift;
  int32_t input1_multiplier;
  int32_t input2_multiplier;
  int32_t input1_shift;
  int32_t input2_shift;
  int32_t output_multiplier;
  int32_t output_shift;
  int32_t output_offset;
  int32_t quantized_activation_max;
  int32_t quantized_activation_min;
} ArithmeticQuantParams;

typedef struct {
  float float_activation_min;
  float float_activation_max;
  int32_t int32_activation_min;
  int32_t int32_activation_max;
  int64_t int64_activation_min;
  int64_t int64_activation_max;
  int32_t broadcast_category;
} BinaryArithmeticBroadcastParams;

typedef struct {
  int32_t pad_h;
  int32_t pad_w;
  int32_t stride_w;
  int32_t stride_h;
  int32_t stride_width;
  int32_t stride_height;
  int32_t dilation_width_factor;
  int32_t dilation_height_factor;
  int32_t input_offset;
  int32_t weights_offset;
  int32_t output_offset;
  int32_t output_multiplier;
  int32_t output_shift;
  int32_t quantized_activation_min;
  int32_t quantized_activation_max;
  int32_t depth_multiplier;
  const int32_t *per_channel_output_multiplier;
  const int32_t *per_channel_output_shift;
  const int32_t *per_channel_weights_offset;
  int32_t wide_accumulator;
  int32_t filter_h;
  int32_t filter_w;
  int32_t precise_multiplier;
  int32_t saturates;
} ConvQuant;

typedef struct {
  const void *output_data;
  int32_t num_outputs;
  int32_t axis;
} SplitParams;

typedef struct {
  int32_t stride_w;
  int32_t stride_h;
  int32_t dilation_width_factor;
  int32_t dilation_height_factor;
  int32_t depth_multiplier;
  int32_t pad_h;
  int32_t pad_w;
  float activation_min;
  float activation_max;
  int32_t filter_h;
  int32_t filter_w;
} FloatConv2D;

typedef struct {
  float float_activation_min;
  float float_activation_max;
  int32_t input_offset;
  int32_t weights_offset;
  int32_t output_offset;
  int32_t output_multiplier;
  const float *weights_scales;
  int32_t is_channel_wise_quant;
  int32_t output_shift;
  int32_t quantized_activation_min;
  int32_t quantized_activation_max;
  const int32_t *per_channel_output_multiplier;
  const int32_t *per_channel_output_shift;
  const int32_t *per_channel_weights_offset;
  int32_t wide_accumulator;
  int32_t precise_multiplier;
  int32_t saturates;
} FullyConnectedParams;

typedef struct {
  int32_t left_padding_count;
  const int32_t *left_padding;
  int32_t right_padding_count;
  const int32_t *right_padding;
} PadParams;

typedef struct {
  int32_t left_shift;
  int32_t input1_offset;
  int32_t input1_multiplier;
  int32_t input1_shift;
  int32_t input2_offset;
  int32_t input2_multiplier;
  int32_t input2_shift;
  int32_t is_broadcast;
} ComparisonParams;

typedef struct {
  float scale;
  int32_t zero_point;
} QuantizationParams;

typedef struct {
  int32_t begin_count;
  const int32_t *begin;
  int32_t size_count;
  const int32_t *size;
} SliceParams;

typedef struct {
  int32_t input_zero_point;
  int32_t output_zero_point;
  int32_t activation_state_zero_point;
  int32_t effective_scale_1_a;
  int32_t effective_scale_1_b;
  int32_t effective_scale_2_a;
  int32_t effective_scale_2_b;
  int32_t rank;
} SVDFQuantParams;

#endif
