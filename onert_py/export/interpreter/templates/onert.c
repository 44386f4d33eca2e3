/* The interpreter of onert-py. Only the functions of onert.h are visible to the linker. */
${strict_floats}
#include "onert.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#if INT_MAX < 2147483647 || UINTPTR_MAX != UINT${pointer_bits}_MAX
#error "This runtime is for $target, with $pointer_bits-bit pointers. Write another with `onert-py runtime --target`."
#endif

#if defined(__ARM_BIG_ENDIAN) || (defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
#error "This runtime needs a little-endian processor, since images are packed for one."
#endif

/* The structs in an image have each member at a multiple of its size. */
typedef char onert_needs_aligned_int64[sizeof(struct { char a; int64_t b; }) == 16 ? 1 : -1];

#include "onert_kernels.h"

#ifdef __GNUC__
#define SELDOM __attribute__((cold))
#define NOT_INLINED __attribute__((noinline))
#define ANY_TYPE __attribute__((may_alias))
#else
#define SELDOM
#define NOT_INLINED
#define ANY_TYPE
#endif

/* Clang's sanitizer would object that the kernels do not take `const void *`. */
#ifdef __clang__
#define CALLS_KERNELS __attribute__((no_sanitize("function")))
#else
#define CALLS_KERNELS
#endif

/* Each kernel takes a pointer to its own struct. */
typedef void any_function(void);
typedef int any_kernel(const void *params, void *const *io);
#define KERNEL(name) (any_function *)name,
#define KERNEL_COUNT (sizeof kernels / sizeof *kernels)

static any_function *const kernels[] = {
$kernel_table};

#define OM_WORD uint32_t
#include "onert_bytecode.h"
#include "onert_image.h"

typedef struct ANY_TYPE {
  uint32_t words[BLOCK_BYTES / 16];
} quarter_block;

/* Not memcpy, which can be a loop over bytes. GCC also calls that to copy a whole block as one struct. */
static inline void copy_blocks(quarter_block *to, const quarter_block *from, uint32_t blocks) {
  do {
#if defined(__GNUC__) && defined(__thumb__)
#define QUARTER "ldmia %1!, {r3, r4, r5, r6}\n stmia %0!, {r3, r4, r5, r6}\n"
    __asm__ volatile(QUARTER QUARTER QUARTER QUARTER : "+l"(to), "+l"(from) : : "r3", "r4", "r5", "r6", "memory");
#else
    *to++ = *from++, *to++ = *from++, *to++ = *from++, *to++ = *from++;
#endif
  } while (--blocks);
}

typedef uintptr_t ANY_TYPE stored_pointer;

/* An image holds no address, so a struct with pointers is copied to the stack, and they are relocated there. */
CALLS_KERNELS NOT_INLINED static int call_relocated(const image_params *stored, void *const *io, any_kernel *kernel,
                                              uintptr_t image) {
  union {
    quarter_block quarters[MOST_PARAMS_BYTES / sizeof(quarter_block)];
    int64_t alignment;
  } copy;
  copy_blocks(copy.quarters, (const quarter_block *)(stored + 1), stored->blocks);
  const uint32_t *place = (const uint32_t *)stored, *const first = place - stored->pointers;
  do *(stored_pointer *)((uint8_t *)&copy + *--place) += image;
  while (place != first);
  for (uint32_t bits = stored->of_operands; bits; bits >>= 1, place++) {
    stored_pointer *const pointer = (stored_pointer *)((uint8_t *)&copy + *place);
    if (bits & 1) *pointer = (uintptr_t)io[*pointer - image];
  }
  return kernel(&copy, io);
}

CALLS_KERNELS static inline int om_call(const uintptr_t *regions, om_word number, om_word offset, void *const *io) {
  const uintptr_t image = regions[IMAGE];
  const image_params *stored = (const image_params *)(image + offset);
  any_kernel *const kernel = (any_kernel *)kernels[number & KERNEL_MASK];
  return stored->pointers ? call_relocated(stored, io, kernel, image) : kernel(stored + 1, io);
}

/* A model that is not loaded has no tensors, no state and no code. */
static const image_header *image_of(const onert_model *model) {
  static const image_header nothing;
  return model->image ? model->image : &nothing;
}

static inline uintptr_t region_start(const onert_model *model, void *arena, uint32_t region) {
  if (region == STATE) return model->state ? (uintptr_t)model->state : (uintptr_t)arena + image_of(model)->scratch_bytes;
  return region == ARENA ? (uintptr_t)arena : region == IMAGE ? (uintptr_t)model->image : 0;
}

static void *address_of(const onert_model *model, void *arena, const image_span *span) {
  return (void *)(region_start(model, arena, span->region) + span->offset);
}

/* Runs on from `cursor` to an OM_END, or until the work passes `budget`. */
static int run(const onert_model *model, void *arena, onert_cursor *cursor, om_word budget) {
  const image_header *image = model->image;
  const om_word *code = image_at(image, image->code.offset);
  const uintptr_t regions[REGION_COUNT] = {0, (uintptr_t)arena, region_start(model, arena, STATE), (uintptr_t)image};
  void *io[MOST_OPERANDS];
  om_runner runner = {cursor->next, 0, regions, cursor->counters, io};
  const om_outcome outcome = om_run(code, &runner, budget);
  cursor->next = runner.next;
  return outcome == OM_FINISHED ? ONERT_OK : outcome == OM_PAUSED ? ONERT_RUNNING : (int)(code[runner.next + 1] >> KERNEL_BITS);
}

static int advance(const onert_model *model, void *arena, onert_cursor *cursor, om_word budget) {
  if (!model->image) return ONERT_NOT_LOADED;
  const image_header *image = model->image;
  const image_rows *rows = &image->rows;
  /* The OM_NEXT of the loop over pushed rows. The run takes up that loop where the last row left it. */
  const om_word closing = rows->loops ? ((const om_word *)image_at(image, image->code.offset))[1] : 0;
  if (rows->count && !cursor->next) {
    uint32_t *pushed = address_of(model, arena, &rows->counter);
    if (*pushed != rows->count) return ONERT_WRONG_ROWS;
    *pushed = 0;
    cursor->next = closing;
    cursor->counters[1] = (rows->count - 1) / rows->band;
  }
  int status;
  do status = run(model, arena, cursor, budget);
  while (status == ONERT_OK && ++cursor->next == closing);
  if (status != ONERT_RUNNING) cursor->next = 0;
  return status;
}

int onert_invoke(const onert_model *model, void *arena) {
  onert_cursor cursor = {0, {0}};
  return advance(model, arena, &cursor, OM_NO_PAUSE);
}

int onert_step(const onert_model *model, void *arena, onert_cursor *cursor) {
  return advance(model, arena, cursor, 0);
}

static int push(const onert_model *model, void *arena, onert_cursor *cursor, const void *row, om_word budget) {
  const image_rows *rows = &image_of(model)->rows;
  if (!rows->count) return ONERT_WRONG_ROWS;
  if (!cursor->next) {
    uint32_t *pushed = address_of(model, arena, &rows->counter);
    const uint32_t number = *pushed, in_band = number % rows->band;
    if (number >= rows->count) return ONERT_WRONG_ROWS;
    memcpy((uint8_t *)address_of(model, arena, &rows->place) + in_band * rows->bytes, row, rows->bytes);
    *pushed = number + 1;
    if (!rows->loops || (in_band + 1 < rows->band && number + 1 < rows->count)) return ONERT_OK;
    cursor->next = 2; /* Just after the OM_REPEAT. */
    cursor->counters[1] = number / rows->band;
  }
  const int status = run(model, arena, cursor, budget);
  if (status != ONERT_RUNNING) cursor->next = 0;
  return status;
}

int onert_push_row(const onert_model *model, void *arena, const void *row) {
  onert_cursor cursor = {0, {0}};
  return push(model, arena, &cursor, row, OM_NO_PAUSE);
}

int onert_push_row_step(const onert_model *model, void *arena, onert_cursor *cursor, const void *row) {
  return push(model, arena, cursor, row, 0);
}

int onert_input_rows(const onert_model *model) { return (int)image_of(model)->rows.count; }
size_t onert_row_bytes(const onert_model *model) { return image_of(model)->rows.bytes; }

SELDOM int onert_load(onert_model *model, const void *image, size_t bytes) {
  const int status = image_status(image, bytes);
  model->image = status ? NULL : image;
  model->state = NULL;
  return status;
}

size_t onert_state_bytes(const onert_model *model) { return image_of(model)->state_bytes; }
void onert_place_state(onert_model *model, void *state) { model->state = state; }

size_t onert_arena_bytes(const onert_model *model) {
  return image_of(model)->scratch_bytes + (model->state ? 0 : onert_state_bytes(model));
}

void onert_reset(const onert_model *model, void *arena) {
  const image_header *image = image_of(model);
  const image_state *state = image_at(image, image->states.offset);
  for (uint32_t left = image->states.count; left--; state++) {
    void *place = address_of(model, arena, &state->data);
    if (state->source) {
      memcpy(place, image_at(image, state->source), state->data.bytes);
    } else {
      memset(place, (int)state->fill, state->data.bytes);
    }
  }
}

static const image_tensor *tensor_in(const image_header *image, const image_list *list, int index) {
  static const image_tensor nothing;
  return (uint32_t)index < list->count ? (const image_tensor *)image_at(image, list->offset) + index : &nothing;
}

static const image_tensor *input_of(const onert_model *model, int index) {
  return tensor_in(image_of(model), &image_of(model)->inputs, index);
}

static const image_tensor *output_of(const onert_model *model, int index) {
  return tensor_in(image_of(model), &image_of(model)->outputs, index);
}

int onert_input_count(const onert_model *model) { return (int)image_of(model)->inputs.count; }
int onert_output_count(const onert_model *model) { return (int)image_of(model)->outputs.count; }
size_t onert_input_bytes(const onert_model *model, int index) { return input_of(model, index)->data.bytes; }
size_t onert_output_bytes(const onert_model *model, int index) { return output_of(model, index)->data.bytes; }

void *onert_input(const onert_model *model, void *arena, int index) {
  return address_of(model, arena, &input_of(model, index)->data);
}

const void *onert_output(const onert_model *model, void *arena, int index) {
  return address_of(model, arena, &output_of(model, index)->data);
}

SELDOM static onert_tensor described(const image_header *image, const image_tensor *stored) {
  onert_tensor tensor = {0};
  if (!stored->name) return tensor;
  tensor.name = image_at(image, stored->name);
  tensor.type = (onert_type)stored->type;
  tensor.rank = (int)stored->shape.count;
  tensor.shape = image_at(image, stored->shape.offset);
  tensor.scale = stored->scale;
  tensor.zero_point = stored->zero_point;
  tensor.channels = (int)stored->mean.count;
  tensor.mean = image_at(image, stored->mean.offset);
  tensor.std = image_at(image, stored->std.offset);
  tensor.label_count = (int)stored->labels.count;
  tensor.labels_values = stored->labels_values != 0;
  return tensor;
}

onert_tensor onert_input_tensor(const onert_model *model, int index) {
  return described(image_of(model), input_of(model, index));
}

onert_tensor onert_output_tensor(const onert_model *model, int index) {
  return described(image_of(model), output_of(model, index));
}

const char *onert_output_label(const onert_model *model, int index, int label) {
  const image_header *image = image_of(model);
  const image_list labels = output_of(model, index)->labels;
  if ((uint32_t)label >= labels.count) return NULL;
  return image_at(image, ((const uint32_t *)image_at(image, labels.offset))[label]);
}

onert_stream onert_stream_of(const onert_model *model) { return image_of(model)->stream; }

const char *onert_status_text(int status) {
  static const char *const texts[] = {
      [-ONERT_OK] = "no error",
      [-ONERT_WRONG_ROWS] = "too many or too few rows were pushed",
      [-ONERT_RUNNING] = "the run is not over",
      [-ONERT_NOT_LOADED] = "no image is loaded",
      [-ONERT_MISALIGNED] = "the image is not at a multiple of 16",
      [-ONERT_NOT_AN_IMAGE] = "not an image: make one with `onert-py compile`",
      [-ONERT_CUT_SHORT] = "the image is cut short",
      [-ONERT_DAMAGED] = "the image's checksum is wrong",
      [-ONERT_OTHER_CORE] = "the image is for another core",
      [-ONERT_OTHER_RUNTIME] = "the image is for another runtime",
      [-ONERT_MALFORMED] = "the image points outside itself or its arena",
  };
  if (status > 0) return "an index or a divisor in the data is out of range";
  return status < ONERT_MALFORMED ? "unknown status" : texts[-status];
}
