"""One operator for each pattern set, so that all methods share what has been prepared."""

from weakref import WeakKeyDictionary

import numpy as np

from ..patterns import PatternSet, SquareWavePatterns, StoredPatterns, TransformPatterns
from .dense import DenseOperator
from .operator import Operator
from .orthogonal import OrthogonalOperator, Waves
from .recognition import recognise
from .square_waves import SquareWaveOperator

_operators: WeakKeyDictionary[PatternSet, Operator] = WeakKeyDictionary()


def operator_for(patterns: PatternSet) -> Operator:
    if patterns not in _operators:
        if isinstance(patterns, TransformPatterns):
            waves = Waves(patterns.basis, patterns.order, *patterns.row_form())
            _operators[patterns] = OrthogonalOperator(patterns, waves)
        elif isinstance(patterns, SquareWavePatterns):
            _operators[patterns] = SquareWaveOperator(patterns)
        elif isinstance(patterns, StoredPatterns):
            waves = recognise(patterns)
            _operators[patterns] = (
                OrthogonalOperator(patterns, waves) if waves else DenseOperator(patterns)
            )
        else:
            # Such as a turned set from a dataset.
            values = np.asarray(patterns)
            _operators[patterns] = operator_for(StoredPatterns(values, pairs=patterns.pairs))
    return _operators[patterns]
