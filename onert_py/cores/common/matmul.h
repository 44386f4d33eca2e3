/* The walk of a chip's 8-bit BATCH_MATMUL. Four columns of the right operand are packed in scratch, and then
 * multiplied by each row of the left one where it lies. io: left, right, output, scratch. */
#ifndef OM_COMMON_MATMUL_H
#define OM_COMMON_MATMUL_H

#include "kernels/params/batch_matmul.h"
#include "windows.h"

/* All values are taken as int8: uint8 ones are lowered by 128, and the offsets raised to suit. */
typedef struct {
  const BatchMatMulParams *p;
  int32_t flip, left_offset, right_offset, output_offset;
  int32_t width; /* The columns that there are, up to four. The first stands in for those that are missing. */
  int32_t starts[4]; /* What the left operand's zero point adds to each column's sums. */
  char *packed;
} OmColumns;

typedef void OmPackColumns(OmColumns *columns, const uint8_t *first);

/* The rows are the left operand's `line_stride` apart. */
typedef void OmMultiplyRows(const OmColumns *columns, const char *row, int32_t rows, char *out);

/* A kernel's own scratch may take a word, and ten bytes for each value of a row, which batch_matmul.py rounds up as here. */
OM_INLINE int om_run_matmul(const BatchMatMulParams *p, void *const *io, OmPackColumns *pack, OmMultiplyRows *multiply) {
  const int32_t flip = p->is_unsigned ? 0x80 : 0, lines = p->left.lines, pitch = p->right.lines;
  OmColumns columns = {p, flip, p->left.offset + flip, p->right.offset + flip, p->output_offset - flip, om_min(pitch, 4), {0, 0, 0, 0}, (char *)io[3]};
  char *const gathered = columns.packed + 4 + 10 * (om_max(p->depth + 3, 8) & ~3), *out = (char *)io[2];
  /* A row that cannot be read by the word is gathered first. */
  const int32_t gathers = flip || p->left.depth_stride != 1 || p->depth < 4, rows = gathers ? 1 : lines;
  for (int32_t matrix = 0; matrix < p->matrices; matrix++, out += lines * pitch) {
    for (int32_t next = 0; next < pitch; next += 4) {
      /* The last four columns step back over those before. */
      const int32_t first = om_min(next, pitch - columns.width);
      const char *const left = (const char *)io[0] + p->left.starts[matrix];
      pack(&columns, (const uint8_t *)io[1] + p->right.starts[matrix] + first * p->right.line_stride);
      for (int32_t line = 0; line < lines; line += rows) {
        const char *const from = left + line * p->left.line_stride;
        for (int32_t k = 0, depth = gathers ? p->depth : 0, stride = p->left.depth_stride; k < depth; k++) gathered[k] = (char)(from[k * stride] ^ flip);
        multiply(&columns, gathers ? gathered : from, rows, out + line * pitch + first);
      }
    }
  }
  for (char *at = (char *)io[2]; flip && at != out; at++) *at = (char)(*at ^ flip);
  return 0;
}

#endif
