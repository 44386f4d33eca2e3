#include "om_sigmoid_s16.h"

#include "om_map.h"
#include "om_unary_params.h"

OM_MAP(om_logistic_s16, SigmoidMapParams, int16_t, int16_t, om_logistic_q15(x, q.op.multiplier, q.op.shift))
OM_MAP(om_tanh_s16, SigmoidMapParams, int16_t, int16_t, om_tanh_q15(x, q.op.multiplier, q.op.shift))
