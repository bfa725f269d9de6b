"""Real handwritten digits."""

import numpy as np
import pandas as pd

from nbwlabel.data.images import Images
from nbwlabel.errors import InputError, check_count


def digits(n: int | None = None) -> tuple[Images, pd.Series]:
    """The first ``n`` of scikit-learn's 1,797 handwritten digits, of 8 x 8 pixels.

    They are E. Alpaydin and C. Kaynak's, from the UCI Machine Learning Repository.

    Returns
    -------
    data : Images
    truth : Series
        The digit, 0 to 9, by id.
    """
    from sklearn.datasets import load_digits

    source = load_digits()
    if n is not None and check_count("n", n) > len(source.target):
        raise InputError(f"n is {n:,}, but there are only {len(source.target):,} digits.")
    data = Images((255 - source.images[:n] * (255 / 16)).round().astype(np.uint8))
    return data, pd.Series(source.target[:n], index=data.ids, name="label")
