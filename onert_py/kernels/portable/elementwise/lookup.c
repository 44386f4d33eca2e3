#include "interpolation.h"
#include "map.h"
#include "kernels/params/unary.h"

OM_MAP(om_lookup_8, TableMapParams, uint8_t, uint8_t, ((const uint8_t *)q.table)[x])
OM_MAP(om_lookup_16, TableMapParams, uint8_t, uint16_t, ((const uint16_t *)q.table)[x])
OM_MAP(om_lookup_32, TableMapParams, uint8_t, uint32_t, ((const uint32_t *)q.table)[x])
OM_MAP(om_lookup_64, TableMapParams, uint8_t, uint64_t, ((const uint64_t *)q.table)[x])
OM_MAP(om_lookup_f32, TableMapParams, uint8_t, float, ((const float *)q.table)[x])
OM_MAP(om_lookup_s16, TableMapParams, uint16_t, int16_t, ((const int16_t *)q.table)[x])
OM_MAP(om_interpolate_s16, TableMapParams, int16_t, int16_t, om_interpolated(q.table, x))
