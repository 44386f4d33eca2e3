/* Where a run has got to. Set all of it to zero before the first run, and to abandon one. */
typedef struct {
  uint32_t label, row_label, band, iterations[$depth];
} ${net}_cursor;

#define ${NET}_RUNNING (-2)

/* Calls at most one kernel. Call it until it gives something other than ${NET}_RUNNING: that is what
 * ${net}_invoke would return, and the cursor is then ready for the next run. Leave the arena alone meanwhile. */
int ${net}_step(void *arena, ${net}_cursor *cursor);
