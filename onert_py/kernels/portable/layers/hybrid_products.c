/* Products of 8-bit weights with steps from zero, or with floats. */
#include "kernels/params/hybrid.h"
#include "layer.h"

#define HYBRID(name) name##_s16_by_s8
#define HYBRID_INPUT int16_t
#define HYBRID_SUM int32_t
#include "hybrid_products.inc"

#define HYBRID(name) name##_f32_by_s8
#define HYBRID_INPUT float
#define HYBRID_SUM float
#include "hybrid_products.inc"
