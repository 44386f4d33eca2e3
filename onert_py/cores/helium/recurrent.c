/* 16-bit gates, the LSTM's cell and SVDF's filter. Each kernel overrides its namesake in portable/. */
#include "helium.h"
#include "kernels/portable/elementwise/sigmoid_s16.h"
#include "kernels/params/svdf.h"
#include "kernels/portable/recurrent/time_step.h"
#include "kernels/params/unary.h"

/* `om_sigmoid_interpolated`. The table's last step rounds to the same quantized value as all that lies beyond
 * it. */
OM_HELIUM_INLINE OmVector sigmoid_lanes(OmVector position, OmVector signs, int32_t fraction_bits) {
  const OmVector magnitude = om_lesser_s32(om_negated_where(position, signs), om_splat((255 << fraction_bits) - 1));
  const OmVector index = om_floored_by(magnitude, -fraction_bits), below = om_gather_u16(om_sigmoid_table, index);
  const OmVector rise = om_difference(om_gather_u16(om_sigmoid_table + 1, index), below);
  const OmVector fraction = om_and(magnitude, om_splat((1 << fraction_bits) - 1));
  return om_sum(om_shifted_by(below, fraction_bits), om_product(fraction, rise));
}

OM_HELIUM_INLINE OmVector logistic_lanes(OmVector x, int32_t multiplier, int32_t shift) {
  const OmVector position = om_shifted_by(om_times(x, multiplier), -shift), signs = om_negatives(position);
  return om_plus(om_negated_where(om_plus(om_shifted_by(sigmoid_lanes(position, signs, 9), -10), -(1 << 14)), signs), 1 << 14);
}

OM_HELIUM_INLINE OmVector tanh_lanes(OmVector x, int32_t multiplier, int32_t shift) {
  const OmVector position = om_shifted_by(om_times(x, multiplier), -shift), signs = om_negatives(position);
  return om_negated_where(om_plus(om_shifted_by(sigmoid_lanes(position, signs, 8), -8), -(1 << 15)), signs);
}

OM_HELIUM_MAP(om_helium_logistic_s16, SigmoidMapParams, s16, s16, 4, logistic_lanes(x, q.op.multiplier, q.op.shift))
OM_HELIUM_MAP(om_helium_tanh_s16, SigmoidMapParams, s16, s16, 4, tanh_lanes(x, q.op.multiplier, q.op.shift))

OM_HELIUM_INLINE OmVector saturated_s16(OmVector x) { return om_lesser_s32(om_greater_s32(x, om_splat(INT16_MIN)), om_splat(INT16_MAX)); }

OM_HELIUM_INLINE OmVector gate_terms(const int16_t *a, const int16_t *b, int32_t first, int32_t n) {
  const void *from_input = a + first, *from_hidden = b + first;
  return saturated_s16(om_sum(om_load_s16(&from_input, n), om_load_s16(&from_hidden, n)));
}

/* `om_lstm_advance`. The body is long, so every vector is predicated and the last needs no copy of it. */
OM_HELIUM_INLINE void advance_lanes(const RecurrentCell *p, const int16_t *a, const int16_t *b, void *cell, void *out, int is_int8) {
  const int32_t cells = p->cells, highest = is_int8 ? INT8_MAX : INT16_MAX;
  for (int32_t i = 0; i < cells; i += 4) {
    const int32_t n = cells - i;
    const void *old = cell;
    OmVector gate = logistic_lanes(gate_terms(a, b, i, n), 3, 0);
    if (p->is_coupled) gate = om_difference(om_splat(INT16_MAX), gate);
    const OmVector admitted = om_product(gate, tanh_lanes(gate_terms(a, b, 2 * cells + i, n), 3, 0));
    const OmVector added = saturated_s16(om_requantized(admitted, p->to_cell_multiplier, p->to_cell_shift));
    gate = logistic_lanes(gate_terms(a, b, cells + i, n), 3, 0);
    const OmVector kept = om_scaled_down(om_product(gate, om_load_s16(&old, n)), 1 << 30, -14);
    const OmVector state = om_lesser_s32(om_greater_s32(om_sum(kept, added), om_splat(p->cell_min)), om_splat(p->cell_max));
    om_store_s16(&cell, state, n);
    const OmVector squashed = tanh_lanes(state, p->tanh_multiplier, p->tanh_shift);
    const OmVector product = om_product(squashed, logistic_lanes(gate_terms(a, b, 3 * cells + i, n), 3, 0));
    const OmVector quantized = om_output_values(om_requantized(product, p->output_multiplier,
        p->output_shift), p->output_zero_point, -highest - 1, highest);
    if (is_int8) {
      om_store_s8(&out, quantized, n);
    } else {
      om_store_s16(&out, quantized, n);
    }
  }
}

static inline void advance_lanes_s8(const RecurrentCell *p, const void *a, void *b, void *cell, void *out) { advance_lanes(p, a, b, cell, out, 1); }
static inline void advance_lanes_s16(const RecurrentCell *p, const void *a, void *b, void *cell, void *out) { advance_lanes(p, a, b, cell, out, 0); }

OM_KERNEL int om_helium_lstm_step_s8(const TimeStepParams *p, void *const *io) { return om_run_time_step(p, io, advance_lanes_s8, 1, 2); }
OM_KERNEL int om_helium_lstm_step_s16(const TimeStepParams *p, void *const *io) { return om_run_time_step(p, io, advance_lanes_s16, 2, 2); }

/* `svdf_quantized`. */
OM_HELIUM_INLINE int svdf_lanes(const SvdfFilterParams *p, void *const *io, int32_t size) {
  const int32_t memory = p->memory, span = p->rank * memory, filters = p->batch * p->units * p->rank, zero_point = p->state_zero_point;
  const char *const newest = io[0];
  char *const memories = io[1];
  const char *state = memories;
  int8_t *quantized = io[2];
  if (filters * memory > 1) om_copy_vectors(memories, memories + size, (size_t)((filters * memory - 1) * size));
  for (int32_t filter = 0, last = memory - 1; filter < filters; filter++, last += memory) {
    if (size == 1) {
      memories[last] = (char)(newest[filter] + zero_point);
    } else {
      ((uint16_t *)(void *)memories)[last] = (uint16_t)(((const int16_t *)(const void *)newest)[filter] + zero_point);
    }
  }
  for (int32_t sample = 0; sample < p->batch; sample++, quantized += p->units) {
    const char *weights = p->time_weights;
    const void *bias = p->bias;
    void *out = quantized;
    for (int32_t n = p->units; n > 0; n -= 4) {
      uint32_t acc[4];
      const void *four = acc;
      for (int32_t unit = 0; unit < om_min(n, 4); unit++, state += span * size, weights += span * size) {
        const void *x = state, *w = weights;
        uint32_t sum = 0;
        for (int32_t left = span; left > 0; left -= 16 / size) {
          sum = size == 1 ? om_dot_s8x16(sum, om_load_s8x16(&x, left), om_load_s8x16(&w, left)) : om_dot_s16x8(sum, om_load_s16x8(&x, left), om_load_s16x8(&w, left));
        }
        acc[unit] = sum;
      }
      const OmVector steps = om_requantized(om_sum(om_load_s32(&four, n), om_load_s32(&bias, n)),
                                            p->multiplier, p->shift);
      om_store_s8(&out, om_output_values(steps, p->output_zero_point, p->quantized_min, p->quantized_max), n);
    }
  }
  return 0;
}

OM_KERNEL int om_helium_svdf_s8(const SvdfFilterParams *p, void *const *io) { return svdf_lanes(p, io, 1); }
OM_KERNEL int om_helium_svdf_s16(const SvdfFilterParams *p, void *const *io) { return svdf_lanes(p, io, 2); }
