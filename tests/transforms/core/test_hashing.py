"""Stored results depend on these hashes, so they must stay what commit 560ed54 gave."""

import numpy as np
import pyarrow as pa

from docscore.transforms.core.arrays import read_only
from docscore.transforms.core.batch import CELL
from docscore.transforms.core.hashing import combine, hash_cells, hash_texts


def test_the_hash_of_an_id():
    assert hash_texts(pa.array(["", "order 1001"])).tolist() == [
        17280346270528514342,
        727097568638073185,
    ]


def test_the_hash_of_a_value():
    cells = np.zeros(2, CELL)
    cells["length"] = 4, 14
    text = np.frombuffer(b"12.5steel hex bolt", np.uint8)
    assert hash_cells(read_only(cells), text)[0].tolist() == [
        9624105841001779634,
        6153615498441616787,
    ]


def test_the_hash_of_a_key():
    assert combine(np.array([0, 7], np.uint64), 3).tolist() == [
        17909611376780542444,
        10753165928301472203,
    ]
