/* One time step of a recurrent layer, for any cell and number format. A row of terms is [gate][cell]. */
#ifndef OM_TIME_STEP_H
#define OM_TIME_STEP_H

#include <string.h>

#include "kernels/portable/kernel.h"
#include "kernels/params/sequences.h"

/* Takes one sample one step on: writes its output, and updates a state that is not just that output. */
typedef void OmCell(const RecurrentCell *p, const void *input_terms, void *hidden_terms, void *state, void *out);

/* io: the input's terms, the hidden state's terms, hidden state, the cell's state, output. */
static inline int om_run_time_step(const TimeStepParams *p, void *const *io, OmCell *advance, size_t value_size, size_t term_size) {
  const size_t out_bytes = p->cell.cells * value_size, state_bytes = p->cell.cells * term_size;
  const size_t term_bytes = p->cell.gates * state_bytes;
  for (size_t sample = 0; sample < (size_t)p->batch; sample++) {
    char *out = (char *)io[4] + sample * p->output_values * value_size;
    advance(&p->cell, (char *)io[0] + sample * p->term_rows * term_bytes, (char *)io[1] + sample * term_bytes,
            (char *)io[3] + sample * state_bytes, out);
    memcpy((char *)io[2] + sample * out_bytes, out, out_bytes);
  }
  return 0;
}

#endif
