#include "kernels/portable/kernel.h"
#include "kernels/params/unary.h"

enum { CAST_BOOL, CAST_S8, CAST_U8, CAST_S16, CAST_U16, CAST_S32, CAST_U32, CAST_S64, CAST_F32 };

static const int64_t cast_highest[] = {1,          INT8_MAX,  UINT8_MAX,  INT16_MAX,
                                       UINT16_MAX, INT32_MAX, UINT32_MAX, INT64_MAX};
static const int64_t cast_lowest[] = {0, INT8_MIN, 0, INT16_MIN, 0, INT32_MIN, 0, INT64_MIN};

static inline int64_t cast_from_float(float x, int32_t type) {
  if (type == CAST_BOOL) return x != 0.0f;
  if (x >= (float)cast_highest[type]) return cast_highest[type];
  if (x <= (float)cast_lowest[type]) return cast_lowest[type];
  return x == x ? (int64_t)x : 0;
}

static inline int64_t cast_load(const CastParams *p, const void *from, int32_t i) {
  switch (p->input_type) {
    case CAST_S16: return ((const int16_t *)from)[i];
    case CAST_U16: return ((const uint16_t *)from)[i];
    case CAST_S32: return ((const int32_t *)from)[i];
    case CAST_U32: return ((const uint32_t *)from)[i];
    case CAST_S64: return ((const int64_t *)from)[i];
    default: return cast_from_float(((const float *)from)[i], p->output_type);
  }
}

static inline int cast_elements(const CastParams q, const void *from, void *to) {
  for (int32_t i = 0; i < q.count; ++i) {
    const int64_t x = cast_load(&q, from, i);
    switch (q.output_type) {
      case CAST_BOOL: ((uint8_t *)to)[i] = x != 0; break;
      case CAST_S8:
      case CAST_U8: ((uint8_t *)to)[i] = (uint8_t)x; break;
      case CAST_S16:
      case CAST_U16: ((uint16_t *)to)[i] = (uint16_t)x; break;
      case CAST_S32:
      case CAST_U32: ((uint32_t *)to)[i] = (uint32_t)x; break;
      case CAST_S64: ((int64_t *)to)[i] = x; break;
      default: ((float *)to)[i] = (float)x;
    }
  }
  return 0;
}

/* io: input, output. The two types differ, and the input is wider than a byte. */
OM_KERNEL int om_cast(const CastParams *p, void *const *io) {
#ifdef OM_HOST
  /* The commonest casts get loops of their own. */
  if (p->input_type == CAST_F32 && p->output_type == CAST_S32) return cast_elements(*p, io[0], io[1]);
  if (p->input_type == CAST_S32 && p->output_type == CAST_F32) return cast_elements(*p, io[0], io[1]);
#endif
  return cast_elements(*p, io[0], io[1]);
}

OM_KERNEL int om_cast_to_complex(const MapParams *p, void *const *io) {
  float *out = (float *)io[1];
  for (size_t i = 0; i < (size_t)p->count; i++) out[2 * i] = ((const float *)io[0])[i], out[2 * i + 1] = 0;
  return 0;
}

OM_KERNEL int om_cast_from_complex(const MapParams *p, void *const *io) {
  for (size_t i = 0; i < (size_t)p->count; i++) ((float *)io[1])[i] = ((const float *)io[0])[2 * i];
  return 0;
}
