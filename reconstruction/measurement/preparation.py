"""One operator for each pattern set, so that all methods share what has been prepared."""

from weakref import WeakKeyDictionary

from ..patterns import PatternSet, StoredPatterns, TransformPatterns
from .dense import DenseOperator
from .operator import Operator
from .orthogonal import OrthogonalOperator

_operators: WeakKeyDictionary[PatternSet, Operator] = WeakKeyDictionary()


def operator_for(patterns: PatternSet) -> Operator:
    if patterns not in _operators:
        if isinstance(patterns, TransformPatterns):
            _operators[patterns] = OrthogonalOperator(patterns)
        elif isinstance(patterns, StoredPatterns):
            _operators[patterns] = DenseOperator(patterns)
    return _operators[patterns]
