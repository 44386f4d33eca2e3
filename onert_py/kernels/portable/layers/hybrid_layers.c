/* Hybrid layers that round their input, with the portable loops. */
#include "hybrid_layers.h"

OM_HYBRID_KERNELS(om_hybrid, om_hybrid, om_hybrid_unpack, om_hybrid_products, om_hybrid_taps, 0)
