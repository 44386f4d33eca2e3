"""A model's resource variables, as TFLM finds them while it prepares each operator in the file's order."""

from onert_py.graph import Model, Node, Tensor
from onert_py.runtimes.stored_node import StoredNode


class ResourceVariables:
    def __init__(self, model: Model) -> None:
        self._numbers: dict[tuple[str, str], int] = {}
        self._handles: dict[Tensor, int] = {}
        self._assigned: dict[int, Tensor] = {}
        self.first_assignments: set[Node] = set()
        """Each of these gives a variable its memory."""
        self._uses: list[StoredNode] = []
        for view in (StoredNode(subgraph, node) for subgraph in model.subgraphs for node in subgraph.nodes):
            if view.op == "VAR_HANDLE":
                self._handles[view.y] = self._number(view)
            elif view.op in ("ASSIGN_VARIABLE", "READ_VARIABLE"):
                self._use(view)

    @property
    def count(self) -> int:
        return len(self._numbers)

    def without_memory(self) -> list[StoredNode]:
        """The reads and assignments of a variable that no assignment gives memory."""
        return [
            view
            for view in self._uses
            if view[0] in self._handles and self._handles[view[0]] not in self._assigned
        ]

    def starting_astray(self) -> list[StoredNode]:
        """The reads of a variable that does not start as real zeros: TFLM fills it with one byte."""
        return [
            view
            for view in self._uses
            if view.op == "READ_VARIABLE"
            and (first := self._assigned.get(self._handles.get(view[0], -1)))
            and (
                _zero_point(view.y) != _zero_point(first) or (first.dtype.itemsize > 1 and _zero_point(first))
            )
        ]

    def _number(self, view: StoredNode) -> int:
        name = (view.options.container, view.options.shared_name)
        return self._numbers.setdefault(name, len(self._numbers))

    def _use(self, view: StoredNode) -> None:
        self._uses.append(view)
        # A handle that is passed into a subgraph has no value yet, so it leads to no variable.
        number = self._handles.get(view[0])
        if view.op == "ASSIGN_VARIABLE" and number is not None and number not in self._assigned:
            self._assigned[number] = view[1]
            self.first_assignments.add(view.node)


def _zero_point(tensor: Tensor) -> int:
    return int(tensor.quantization.zero_points[0]) if tensor.quantization else 0
