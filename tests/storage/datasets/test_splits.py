import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ghostbench.storage.datasets.splits import assign_splits


@given(st.lists(st.sampled_from("abcdefgh"), min_size=1), st.integers(0, 9))
def test_an_object_is_in_one_split_whatever_the_order(objects, seed):
    splits = assign_splits(objects, 0.3, 0.3, seed)
    assert len(set(zip(objects, splits, strict=True))) == len(set(objects))
    np.testing.assert_array_equal(assign_splits(objects[::-1], 0.3, 0.3, seed), splits[::-1])
    assert set(splits) == set(range(min(len(set(objects)), 3)))


def test_the_fractions_are_exact_and_the_seed_matters():
    objects = [str(number) for number in range(200)]
    assert np.bincount(assign_splits(objects, 0.1, 0.2, 0)).tolist() == [140, 20, 40]
    assert (assign_splits(objects, 0.1, 0.2, 0) != assign_splits(objects, 0.1, 0.2, 1)).any()
    assert not assign_splits(objects, 0, 0, 0).any()
