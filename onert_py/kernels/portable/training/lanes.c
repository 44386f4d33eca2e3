/* The kernels of training that work on lanes, with one lane. cores/host/training.h has the same list. */
#include "elements.h"
#include "layers.h"

OM_KERNEL int om_train_layer(const TiledLayer *p, void *const *io) { return train_layer(p, io); }
OM_KERNEL int om_train_layer_weights_gradient(const TiledLayer *p, void *const *io) { return train_layer_weights_gradient(p, io); }
OM_KERNEL int om_train_layer_input_gradient(const TiledLayer *p, void *const *io) { return train_layer_input_gradient(p, io); }
OM_KERNEL int om_train_bias_gradient(const TrainedLayer *p, void *const *io) { return train_bias_gradient(p, io); }
OM_KERNEL int om_train_depthwise(const TrainedLayer *p, void *const *io) { return train_depthwise(p, io); }
OM_KERNEL int om_train_depthwise_weights_gradient(const TrainedLayer *p, void *const *io) { return train_depthwise_weights_gradient(p, io); }
OM_KERNEL int om_train_depthwise_input_gradient(const TrainedLayer *p, void *const *io) { return train_depthwise_input_gradient(p, io); }
OM_KERNEL int om_train_ramp_gradient(const RampGradient *p, void *const *io) {
  return train_ramp_gradient(p, io);
}
OM_KERNEL int om_train_average_pool_gradient(const Window *p, void *const *io) { return train_average_pool_gradient(p, io); }
OM_KERNEL int om_train_max_pool_gradient(const Window *p, void *const *io) { return train_max_pool_gradient(p, io); }
OM_KERNEL int om_train_gru_loop(const Recurrence *p, void *const *io) { return train_gru_loop(p, io); }
OM_KERNEL int om_train_gru_loop_gradient(const Recurrence *p, void *const *io) { return train_gru_loop_gradient(p, io); }
OM_KERNEL int om_train_sgd_update(const UpdateParams *p, void *const *io) { return train_sgd_update(p, io); }
OM_KERNEL int om_train_adam_update(const UpdateParams *p, void *const *io) { return train_adam_update(p, io); }
