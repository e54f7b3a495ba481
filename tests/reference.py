"""Public data with known results. It has its own terms, so it is kept outside the repository."""

import os
from pathlib import Path

import pytest

ROOT = Path(os.environ.get("SOCIALEVAL_REFERENCE_DATA", Path(__file__).parents[2] / "shared" / "data"))


def reference(path):
    if not (ROOT / path).exists():
        pytest.skip(f"public reference data {path} is absent; set SOCIALEVAL_REFERENCE_DATA to its folder")
    return ROOT / path
