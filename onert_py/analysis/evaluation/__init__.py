"""A model's metrics on a data set. Each task has a module, with its result, its tables and its charts."""

from onert_py.analysis.evaluation.classification import Evaluation, evaluate, sample_specs
from onert_py.analysis.evaluation.results import Prediction, Unreadable

__all__ = ["Evaluation", "Prediction", "Unreadable", "evaluate", "sample_specs"]
