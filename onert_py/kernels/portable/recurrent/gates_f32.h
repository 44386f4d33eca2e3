/* The gates of float32 recurrent layers, and TANH. The exponential is written out, so that it is inlined and vectorized. */
#ifndef OM_GATES_F32_H
#define OM_GATES_F32_H

#include <math.h>
#include <stdint.h>
#include <string.h>

/* exp(x) - 1, to about 2e-7 of itself. Beyond +-40 the gates are flat. */
static inline float om_gate_expm1(float x) {
  /* A sum this large has no fraction, and holds the nearest integer in its low bits. */
  const float rounder = 12582912.0f;
  const float bounded = fabsf(x) > 40.0f ? copysignf(40.0f, x) : x;
  const float shifted = bounded * 1.44269504f + rounder, octaves = shifted - rounder;
  const float r = bounded - octaves * 0.693359375f + octaves * 2.12194440e-4f;
  const float series = r + r * r * (0.5f + r * (1 / 6.0f + r * (1 / 24.0f + r * (1 / 120.0f + r * (1 / 720.0f)))));
  uint32_t bits;
  float power;
  memcpy(&bits, &shifted, 4);
  bits = (bits + 127) << 23;
  memcpy(&power, &bits, 4);
  return power * series + (power - 1);
}

static inline float om_gate_logistic(float x) { return 1 / (om_gate_expm1(-x) + 2); }

static inline float om_gate_tanh(float x) {
  const float growth = om_gate_expm1(2 * x);
  return growth / (growth + 2);
}

#endif
