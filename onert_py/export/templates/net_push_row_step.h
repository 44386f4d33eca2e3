/* The same for ${net}_push_row. Only the first call of a series reads the row. */
int ${net}_push_row_step(void *arena, ${net}_cursor *cursor, const void *row);
