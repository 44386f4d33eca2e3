/* The interpreter of onert-py, which runs the images that `onert-py compile` makes.
 * Compile onert.c as C99 or later, and link the math library. It has no heap and no mutable global. */
#ifndef ONERT_H
#define ONERT_H

#include <stddef.h>
#include <stdint.h>

#define ONERT_VERSION "$version"
#define ONERT_TARGET "$target"
/* A digest of the version, the target and the kernels. An image runs on the runtimes that have its digest. */
#define ONERT_RUNTIME_ID "$digest"

/* Of an image, an arena and a state. */
#define ONERT_ALIGNMENT 16

#ifdef __cplusplus
extern "C" {
#endif

/* A status above 0 is 1 + the number of the operator that met an index or a divisor out of range in its data. */
enum {
  ONERT_OK = 0,
  ONERT_WRONG_ROWS = -1,    /* A row too many was pushed, or too few before a run. */
  ONERT_RUNNING = -2,       /* From onert_step: the run is not over. */
  ONERT_NOT_LOADED = -3,
  ONERT_MISALIGNED = -4,
  ONERT_NOT_AN_IMAGE = -5,
  ONERT_CUT_SHORT = -6,
  ONERT_DAMAGED = -7,       /* Its checksum is wrong. */
  ONERT_OTHER_CORE = -8,
  ONERT_OTHER_RUNTIME = -9,
  ONERT_MALFORMED = -10     /* It points outside itself or its arena. */
};

/* One line of English. */
const char *onert_status_text(int status);

/* A loaded image. Its members are private. It may be copied, and threads with their own arenas may share it. */
typedef struct {
  const void *image;
  void *state;
} onert_model;

/* Checks an image, which is then read in place and must stay there. `bytes` may go past its end.
 * Returns 0, or the cause of its refusal, after which the model has no tensors and does not run.
 * These checks catch accidents, not attacks: an image must be trusted as firmware is. */
int onert_load(onert_model *model, const void *image, size_t bytes);

/* All the RAM but the stack: activations, scratch, and state unless that has been placed apart. */
size_t onert_arena_bytes(const onert_model *model);

/* Keeps the state at `state` from now on, so that the arena holds nothing between runs. NULL puts it back. */
size_t onert_state_bytes(const onert_model *model);
void onert_place_state(onert_model *model, void *state);

/* Call this first, and again to forget all state. */
void onert_reset(const onert_model *model, void *arena);

int onert_input_count(const onert_model *model);
int onert_output_count(const onert_model *model);

/* Where to write an input, or NULL for a bad index. A run overwrites its inputs: write them before each. */
void *onert_input(const onert_model *model, void *arena, int index);

/* Where to read an output, or NULL for a bad index. It is valid until an input is written. */
const void *onert_output(const onert_model *model, void *arena, int index);

size_t onert_input_bytes(const onert_model *model, int index);
size_t onert_output_bytes(const onert_model *model, int index);

/* Runs the model, and returns a status. */
int onert_invoke(const onert_model *model, void *arena);

/* Where a run has got to. Set all of it to zero before the first run, and to abandon one. */
typedef struct {
  uint32_t next, counters[$most_counters];
} onert_cursor;

/* Calls at most one kernel. Call it until it gives something other than ONERT_RUNNING: that is what
 * onert_invoke would return, and the cursor is then ready for the next run. Leave the arena alone meanwhile. */
int onert_step(const onert_model *model, void *arena, onert_cursor *cursor);

/* With --push-rows, input 0 has no address: push each of its rows in order, then run the model.
 * A reset abandons a frame. Any other image has 0 rows. */
int onert_input_rows(const onert_model *model);
size_t onert_row_bytes(const onert_model *model);
int onert_push_row(const onert_model *model, void *arena, const void *row);

/* As onert_step is to onert_invoke. Only the first call of a series reads the row. */
int onert_push_row_step(const onert_model *model, void *arena, onert_cursor *cursor, const void *row);

/* The numbers are those of TensorFlow Lite's TfLiteType. */
typedef enum {
$types
} onert_type;

/* An input or an output. The pointers lead into the image. */
typedef struct {
  const char *name;
  onert_type type;
  int rank;
  const int32_t *shape;
  float scale;             /* real value = scale * (q - zero_point). It is 0 unless the tensor has one scale. */
  int32_t zero_point;
  int channels;            /* The length of the next two: 0, 1 for all channels, or the last axis's size. */
  const float *mean, *std; /* The model was trained on (raw - mean) / std. */
  int label_count;
  int labels_values;       /* A label names a value, such as a detected class, not a place on the last axis. */
} onert_tensor;

/* For a bad index, all of it is 0. */
onert_tensor onert_input_tensor(const onert_model *model, int index);
onert_tensor onert_output_tensor(const onert_model *model, int index);

/* In UTF-8, or NULL if there is no such label. */
const char *onert_output_label(const onert_model *model, int index, int label);

/* What is not known is 0. */
typedef struct {
  uint32_t step_samples;   /* With a front end: each run's input starts this long after the last one's did. */
  uint32_t sample_rate;
  float probability_cutoff; /* These two come from a wake word's manifest. */
  uint32_t sliding_window_size;
} onert_stream;

onert_stream onert_stream_of(const onert_model *model);

#ifdef __cplusplus
}
#endif

#endif
