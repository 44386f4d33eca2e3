/* The interpreter of onert-py: the layout of an image, and the checks on it. Only onert.c includes this file.
 *
 * Every field is a little-endian word of 32 bits. A field that leads elsewhere is an offset from the image's start.
 * The image ends in a zero byte, so a string that starts inside it ends there too. */

enum { NOWHERE, ARENA, STATE, IMAGE, REGION_COUNT };

/* A call's kernel word is an index into the table of kernels, and above it the status to give if it fails. */
#define KERNEL_BITS $kernel_bits
#define KERNEL_MASK ((1u << KERNEL_BITS) - 1)
#define MAGIC ${magic}u
#define MOST_COUNTERS $most_counters
#define MOST_OPERANDS $most_operands
#define MOST_PARAMS_BYTES $most_params_bytes

typedef struct {
  uint32_t offset, count;
} image_list;

typedef struct {
  uint32_t region, offset, bytes;
} image_span;

typedef struct {
  image_span data;
  uint32_t name, type;
  image_list shape; /* The rank is also stored just before the sizes. */
  float scale;
  int32_t zero_point;
  image_list mean, std, labels;
  uint32_t labels_values;
} image_tensor;

/* A reset copies `source` there, or fills it with a byte if that is 0. */
typedef struct {
  image_span data;
  uint32_t source, fill;
} image_state;

/* With `loops`, the code opens with a loop over bands of rows, whose body has an OM_END before its OM_NEXT. */
typedef struct {
  uint32_t count, bytes, band, loops;
  image_span place, counter;
} image_rows;

/* Every version keeps the fields up to `runtime`, so that it can say why it refuses another's image. */
typedef struct {
  uint32_t magic;
  uint32_t checksum; /* The CRC-32 of all that follows it. */
  uint32_t bytes, core, runtime[2];
  uint32_t scratch_bytes, state_bytes;
  image_list code, inputs, outputs, states;
  image_rows rows;
  onert_stream stream;
} image_header;

/* A kernel's struct follows this. It is read in whole blocks, which may take in what comes next in the image.
 * Just before this lie the offsets in the struct of its pointers, each of which holds an offset into the image.
 * Null pointers are not listed. */
typedef struct {
  uint16_t blocks;
  uint16_t of_operands; /* A bit for each listed pointer that holds the number of one of the call's operands instead. */
  uint32_t pointers;
} image_params;

#define BLOCK_BYTES $block_bytes

static const void *image_at(const image_header *image, uint32_t offset) { return (const uint8_t *)image + offset; }

/* That of zlib, four bits at a time. */
static uint32_t image_checksum(const uint8_t *byte, const uint8_t *end) {
  static const uint32_t table[16] = {0x00000000, 0x1DB71064, 0x3B6E20C8, 0x26D930AC, 0x76DC4190, 0x6B6B51F4,
                                     0x4DB26158, 0x5005713C, 0xEDB88320, 0xF00F9344, 0xD6D6A3E8, 0xCB61B38C,
                                     0x9B64C2B0, 0x86D3D2D4, 0xA00AE278, 0xBDBDF21C};
  uint32_t crc = 0xFFFFFFFF;
  while (byte < end) {
    crc ^= *byte++;
    crc = crc >> 4 ^ table[crc & 15];
    crc = crc >> 4 ^ table[crc & 15];
  }
  return ~crc;
}

SELDOM static int span_fits(const image_header *image, uint32_t region, uint32_t offset, uint64_t bytes) {
  const uint32_t sizes[REGION_COUNT] = {0, image->scratch_bytes, image->state_bytes, image->bytes};
  return region < REGION_COUNT && offset <= sizes[region] && bytes <= sizes[region] - offset;
}

SELDOM static int is_writable(const image_header *image, const image_span *span) {
  return span->region != IMAGE && span_fits(image, span->region, span->offset, span->bytes);
}

SELDOM static int list_fits(const image_header *image, image_list list, uint32_t item_bytes) {
  return list.offset % 4 == 0 && span_fits(image, IMAGE, list.offset, (uint64_t)list.count * item_bytes);
}

/* On each iteration up to `last`. */
SELDOM static int operand_fits(const image_header *image, const om_word *operand, om_word last, uint32_t bytes) {
  const int64_t end = operand[1] + (int64_t)(int32_t)operand[2] * last;
  return end == (uint32_t)end && span_fits(image, operand[0], operand[1], bytes) &&
         span_fits(image, operand[0], (uint32_t)end, bytes);
}

SELDOM static int params_fit(const image_header *image, uint32_t offset, uint32_t operands) {
  if (offset % 8 || !span_fits(image, IMAGE, offset, sizeof(image_params))) return 0;
  const image_params *params = image_at(image, offset);
  if (params->blocks - 1u >= MOST_PARAMS_BYTES / BLOCK_BYTES) return 0;
  uint32_t of_operands = params->of_operands;
  const uint32_t start = offset + sizeof *params, bytes = params->blocks * BLOCK_BYTES;
  if (!span_fits(image, IMAGE, start, bytes) || params->pointers > offset / 4) return 0;
  const uint32_t *places = (const uint32_t *)params - params->pointers;
  for (uint32_t i = 0; i < params->pointers; i++, of_operands >>= 1) {
    /* In rising order, so that none is relocated twice. */
    if (places[i] % sizeof(void *) || places[i] >= bytes || (i && places[i] <= places[i - 1])) return 0;
    if (*(const uintptr_t *)image_at(image, start + places[i]) >= (of_operands & 1 ? operands : image->bytes)) return 0;
  }
  return !of_operands;
}

/* Where the instruction at `at` ends, with the body that it holds. 0 if that is not by `end`. */
SELDOM static om_word statement_end(const om_word *code, om_word at, om_word end) {
  static const uint8_t lengths[] = {[OM_EVERY] = 5, [OM_REPEAT] = 2, [OM_JUMP] = 2, [OM_JUMP_UNLESS] = 5, [OM_END] = 1};
  const om_word opcode = code[at] & 0xFF, call_length = code[at] >> 16;
  /* An OM_NEXT is only ever the end of an OM_REPEAT. */
  if (opcode > OM_END || opcode == OM_NEXT) return 0;
  if (opcode == OM_CALL ? call_length % 3 != 1 || (call_length - 7) / 3 >= MOST_OPERANDS : call_length != 0) return 0;
  const om_word next = at + lengths[opcode] + call_length;
  if (next > end) return 0;
  if (opcode != OM_REPEAT && opcode != OM_EVERY) return next;
  const om_word body_end = code[at + 1], closing = opcode == OM_REPEAT ? 3 : 0;
  return body_end >= next && body_end <= end && end - body_end >= closing ? body_end + closing : 0;
}

/* A jump stays among the statements of its own body, so it never enters or leaves a counted loop. */
SELDOM static int starts_statement(const om_word *code, om_word at, om_word end, om_word destination) {
  while (at < destination && at < end) {
    if (!(at = statement_end(code, at, end))) return 0;
  }
  return at == destination;
}

/* The statements from `start` to `end`, where counter `depth` goes up to `last`. */
SELDOM static int body_is_sound(const image_header *image, om_word start, om_word end, om_word depth, om_word last) {
  const om_word *code = image_at(image, image->code.offset);
  if (depth >= MOST_COUNTERS) return 0;
  for (om_word position = start, next; position < end; position = next) {
    if (!(next = statement_end(code, position, end))) return 0;
    const om_word *at = code + position, opcode = at[0] & 0xFF;
    int sound = (at[0] >> 8 & 0xFF) == depth + (opcode == OM_REPEAT || opcode == OM_EVERY);
    if (opcode == OM_CALL) {
      sound &= (at[1] & KERNEL_MASK) < KERNEL_COUNT && at[1] > KERNEL_MASK && params_fit(image, at[2], (next - position - 4) / 3);
      for (at += 4; at < code + next; at += 3) sound &= operand_fits(image, at, last, 0);
    } else if (opcode == OM_REPEAT) {
      const om_word *closing = code + at[1];
      sound &= closing[0] == (OM_NEXT | (depth + 1) << 8) && closing[1] == position + 2 && closing[2] &&
               body_is_sound(image, position + 2, at[1], depth + 1, closing[2] - 1);
    } else if (opcode == OM_EVERY) {
      sound &= at[4] && body_is_sound(image, position + 5, next, depth + 1, at[3] / at[4]);
    } else if (opcode != OM_END) {
      sound &= starts_statement(code, start, end, at[1]);
      sound &= opcode == OM_JUMP || operand_fits(image, at + 2, last, 1);
    }
    if (!sound) return 0;
  }
  return 1;
}

SELDOM static int tensors_fit(const image_header *image, image_list list, int are_written) {
  if (!list_fits(image, list, sizeof(image_tensor))) return 0;
  const image_tensor *tensor = image_at(image, list.offset);
  for (; list.count--; tensor++) {
    const image_span *data = &tensor->data;
    /* An input that is pushed has a size, but no place. */
    const uint32_t bytes = are_written && data->region == NOWHERE ? 0 : data->bytes;
    if (!span_fits(image, data->region, data->offset, bytes) || (are_written && data->region == IMAGE) ||
        tensor->name >= image->bytes || tensor->shape.offset < 4 || !list_fits(image, tensor->shape, 4) ||
        !list_fits(image, tensor->mean, 4) || !list_fits(image, tensor->std, 4) ||
        tensor->mean.count != tensor->std.count || !list_fits(image, tensor->labels, 4)) {
      return 0;
    }
    const uint32_t *labels = image_at(image, tensor->labels.offset);
    for (uint32_t i = 0; i < tensor->labels.count; i++) {
      if (labels[i] >= image->bytes) return 0;
    }
  }
  return 1;
}

SELDOM static int states_fit(const image_header *image) {
  if (!list_fits(image, image->states, sizeof(image_state))) return 0;
  const image_state *state = image_at(image, image->states.offset);
  for (uint32_t left = image->states.count; left--; state++) {
    if (state->data.region != STATE || !is_writable(image, &state->data)) return 0;
    if (state->source && !span_fits(image, IMAGE, state->source, state->data.bytes)) return 0;
  }
  return 1;
}

/* The code is sound by now. */
SELDOM static int rows_fit(const image_header *image) {
  const image_rows *rows = &image->rows;
  const om_word *code = image_at(image, image->code.offset);
  if (!rows->count) return !rows->loops;
  return rows->band && rows->bytes && is_writable(image, &rows->place) &&
         rows->place.bytes == (uint64_t)rows->band * rows->bytes && is_writable(image, &rows->counter) &&
         rows->counter.bytes == 4 && rows->counter.offset % 4 == 0 &&
         (!rows->loops || ((code[0] & 0xFF) == OM_REPEAT && (rows->count - 1) / rows->band < code[code[1] + 2]));
}

SELDOM static int image_is_sound(const image_header *image) {
  const image_list code = image->code;
  return *(const char *)image_at(image, image->bytes - 1) == 0 && image->scratch_bytes % ONERT_ALIGNMENT == 0 &&
         image->state_bytes <= UINT32_MAX - image->scratch_bytes && code.count && list_fits(image, code, 4) &&
         ((const om_word *)image_at(image, code.offset))[code.count - 1] == OM_END &&
         body_is_sound(image, 0, code.count - 1, 0, 0) && tensors_fit(image, image->inputs, 1) &&
         tensors_fit(image, image->outputs, 0) && states_fit(image) && rows_fit(image);
}

SELDOM static int image_status(const image_header *image, size_t bytes) {
  const uint8_t *const start = (const uint8_t *)image;
  if (!image) return ONERT_NOT_AN_IMAGE;
  if ((uintptr_t)start % ONERT_ALIGNMENT) return ONERT_MISALIGNED;
  if (bytes >= sizeof image->magic && image->magic != MAGIC) return ONERT_NOT_AN_IMAGE;
  const size_t least = offsetof(image_header, scratch_bytes);
  if (bytes < least || bytes < image->bytes) return ONERT_CUT_SHORT;
  if (image->bytes < least) return ONERT_DAMAGED;
  if (image_checksum(start + offsetof(image_header, bytes), start + image->bytes) != image->checksum) {
    return ONERT_DAMAGED;
  }
  if (image->core != ${core}u) return ONERT_OTHER_CORE;
  if (image->runtime[0] != ${digest_low}u || image->runtime[1] != ${digest_high}u) return ONERT_OTHER_RUNTIME;
  return image->bytes >= sizeof *image && image_is_sound(image) ? ONERT_OK : ONERT_MALFORMED;
}
