/* The kernels of training for one instruction set, whose file defines its lanes and TRAIN_NAME. */
#include "kernels/portable/training/elements.h"
#include "kernels/portable/training/layers.h"

#define TRAIN_KERNEL(name, Params) \
  OM_KERNEL int TRAIN_NAME(om_train_##name)(const Params *p, void *const *io) { return train_##name(p, io); }

TRAIN_KERNEL(layer, TiledLayer)
TRAIN_KERNEL(layer_weights_gradient, TiledLayer)
TRAIN_KERNEL(layer_input_gradient, TiledLayer)
TRAIN_KERNEL(bias_gradient, TrainedLayer)
TRAIN_KERNEL(depthwise, TrainedLayer)
TRAIN_KERNEL(depthwise_weights_gradient, TrainedLayer)
TRAIN_KERNEL(depthwise_input_gradient, TrainedLayer)
TRAIN_KERNEL(ramp_gradient, RampGradient)
TRAIN_KERNEL(average_pool_gradient, Window)
TRAIN_KERNEL(max_pool_gradient, Window)
TRAIN_KERNEL(gru_loop, Recurrence)
TRAIN_KERNEL(gru_loop_gradient, Recurrence)
TRAIN_KERNEL(sgd_update, UpdateParams)
TRAIN_KERNEL(adam_update, UpdateParams)
