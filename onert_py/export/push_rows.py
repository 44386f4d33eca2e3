"""`net_push_row`, which runs each iteration of the first loop as soon as its rows have arrived."""

from collections.abc import Iterator

from onert_py.compiler.compiled import PushedRows
from onert_py.export.statements import Writer, local_variables
from onert_py.kernels.form import Repeat, all_calls


def declarations(pushed: PushedRows, name: str) -> str:
    return f"""/* Input 0 has no address: push each of its rows in order, then call {name}_invoke.
 * A row too many, or invoking after too few, returns -1 and changes nothing. A reset abandons a frame. */
#define {name.upper()}_INPUT0_ROWS {pushed.rows}
#define {name.upper()}_INPUT0_ROW_BYTES {pushed.row_bytes}
int {name}_push_row(void *arena, const void *row);"""


def definitions(pushed: PushedRows, writer: Writer, name: str) -> Iterator[str]:
    scope, loops = writer.scope(0), [x for x in writer.image.code[0] if isinstance(x, Repeat)]
    for loop in loops:
        body = writer.around(
            writer.image.program.stages[0],
            list(writer.code(loop.body, scope._replace(iteration="iteration"))),
        )
        yield "static int run_iteration(void *arena, uint32_t iteration) {"
        yield from (f"  {line}" for line in (*local_variables(all_calls(loop.body)), *body, "return 0;"))
        yield "}\n"
    place = writer.pointer(writer.image.address(pushed.place), scope)
    rows, band, size = pushed.rows, pushed.band, pushed.row_bytes
    yield f"int {name}_push_row(void *arena, const void *row) {{"
    yield "  uint8_t *const base = (uint8_t *)arena;"
    yield f"  uint32_t *const pushed = (uint32_t *)(void *)({writer.address(pushed.counter)});"
    yield f"  if (*pushed >= {rows}) return -1;"
    yield f"  memcpy({place} + *pushed % {band} * {size}, row, {size});"
    yield "  ++*pushed;"
    if loops:
        yield f"  if (*pushed % {band} && *pushed < {rows}) return 0;"
    yield f"  return run_iteration(arena, (*pushed - 1) / {band});" if loops else "  return 0;"
    yield "}\n"
