import io
import random

import numpy as np
import pytest
from scipy.io import savemat

from posecore.data.formats.matlab import read_arrays


def saved(compressed, **variables):
    savemat(file := io.BytesIO(), variables, do_compression=compressed)
    return file.getvalue()


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("dtype", ["u1", "i2", "i8", "f4", "f8"])
@pytest.mark.parametrize("shape", [(1, 1), (3, 14, 5), (3, 14, 0)])
def test_arrays_read_as_scipy_wrote_them_among_other_variables(compressed, dtype, shape):
    joints = np.arange(np.prod(shape)).reshape(shape).astype(dtype)
    data = saved(compressed, note="text", parts={"a": 1}, joints=joints, other=np.ones(3))
    arrays = read_arrays(data, ["joints", "note", "parts"], 1000)
    assert list(arrays) == ["joints"]
    assert np.array_equal(arrays["joints"], joints)


def test_a_small_file_with_a_huge_array_is_refused():
    with pytest.raises(OverflowError, match="limit of 1,000"):
        read_arrays(saved(True, joints=np.zeros((1000, 1000))), ["joints"], 1000)


@pytest.mark.parametrize("compressed", [False, True])
def test_a_file_cut_within_a_variable_is_refused(compressed):
    clean = saved(compressed, joints=np.random.default_rng(0).random((3, 14, 2)))
    for length in range(129, len(clean), 7):
        with pytest.raises(ValueError, match="cut short"):
            read_arrays(clean[:length], ["joints"], 1000)


def test_damage_to_a_compressed_file_never_changes_a_number_unnoticed():
    joints = np.random.default_rng(0).random((3, 14, 2))
    clean, chance = saved(True, joints=joints), random.Random(0)
    for _ in range(300):
        data = bytearray(clean)
        data[chance.randrange(200, len(data))] ^= chance.randrange(1, 256)
        try:
            arrays = read_arrays(bytes(data), ["joints"], 1000)
        except (ValueError, OverflowError) as error:
            assert "damaged" in str(error) or "limit" in str(error)
        else:  # The damage hit the variable's name, or bits that mean nothing.
            assert not arrays or np.array_equal(arrays["joints"], joints)
