"""Whether a last layer whose range starts at zero has a RELU. The file cannot say, so the samples do."""

from collections.abc import Sequence

import numpy as np

from onert_py.base.arrays import Array
from onert_py.compiler.loaded import LoadedModel
from onert_py.errors import InputError
from onert_py.formats.constants import with_main_subgraph
from onert_py.training.implied_clamps import with_final_clamps
from onert_py.training.session import Row, Session

# Of the outputs' peak. Rounding moves them by less.
_NOTICEABLE = 0.02


def with_final_relu(session: Session) -> Session | None:
    """A new session in which the last layers keep that RELU. None if no layer's range implies one."""
    trainable = session.training.trainable
    if (graph := with_final_clamps(trainable.source.subgraph, trainable.nodes)) is None:
        return None
    content = with_main_subgraph(trainable.loaded.content, trainable.loaded.model, graph)
    loaded = LoadedModel(
        content, trainable.loaded.limits, input_shapes=[x.shape for x in trainable.source.inputs]
    )
    return Session(loaded, session.training.context, session.target)


def needs_final_relu(
    free: Session, clamped: Session, inputs: Sequence[Row], targets: Sequence[Array]
) -> bool:
    """Whether it changes the outputs for these samples. Neither session may have learnt anything."""
    features = [free.features(row) for row in inputs]
    outputs = zip(free.forward(features)[1], clamped.forward(features)[1], targets, strict=True)
    affected = [wanted for a, b, wanted in outputs if np.abs(a - b).max() > _NOTICEABLE * np.abs(b).max()]
    if any(wanted.min() < 0 for wanted in affected):
        raise InputError(
            "the model's last layer cuts some of these samples off at 0, as a RELU does, but some targets "
            "are negative. Pass --no-final-relu (final_relu=False) to let it reach them, "
            "or --final-relu to keep the RELU."
        )
    return bool(affected)
