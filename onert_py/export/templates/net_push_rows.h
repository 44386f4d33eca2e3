/* Input 0 has no address: push each of its rows in order, then call ${net}_invoke.
 * A row too many, or invoking after too few, returns -1 and changes nothing. A reset abandons a frame. */
#define ${NET}_INPUT0_ROWS $rows
#define ${NET}_INPUT0_ROW_BYTES $row_bytes
int ${net}_push_row(void *arena, const void *row);
