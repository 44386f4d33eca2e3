#include "sigmoid_s16.h"

#include "map.h"
#include "kernels/params/unary.h"

OM_MAP(om_logistic_s16, SigmoidMapParams, int16_t, int16_t, om_logistic_q15(x, q.op.multiplier, q.op.shift))
OM_MAP(om_tanh_s16, SigmoidMapParams, int16_t, int16_t, om_tanh_q15(x, q.op.multiplier, q.op.shift))
