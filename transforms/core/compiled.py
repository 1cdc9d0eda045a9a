"""The decorators for loops that Numba compiles, and where their machine code is kept.

This is the only file that imports Numba. It relies on three private parts: the `_nrt` option,
`config.CACHE_DIR` being read when a function is decorated, and `make_array`.
"""

import functools
import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the GIL.

    A kernel may call the kernels and helpers of its own folder and of `core`.
    """
    users_cache = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _cache_for(Path(function.__code__.co_filename).parent)
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    finally:
        numba.config.CACHE_DIR = users_cache


def helper(function: Function) -> Function:
    """Mark a function that kernels inline and that allocates nothing. Python can call it too."""
    options = {"error_model": "numpy", "_nrt": False, "forceinline": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.extending.register_jitable(**options)(function))


@functools.cache
def _cache_for(folder: Path) -> str:
    # Numba notices a change to a kernel's own file only, not to the kernels that it calls.
    paths = {*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")}
    sources = (path.read_bytes() for path in sorted(paths))
    digest = hashlib.sha256(b"".join(text for text in sources if b"compiled import" in text))
    return os.path.join(_cache_root(), digest.hexdigest()[:16])


@functools.cache
def _cache_root() -> str:
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("docscore")
    try:
        os.makedirs(root, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:  # cluster workers often have no writable home
        return tempfile.mkdtemp(prefix="docscore-kernels-")
    return root


@numba.extending.intrinsic  # type: ignore[untyped-decorator]
def word_at(_context: Any, text: Any, position: Any) -> Any:
    """In a kernel, read the eight bytes of `text` from `position` on as one unsigned number."""

    def load(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data = context.make_array(text)(context, builder, arguments[0]).data
        word_pointer = context.get_value_type(numba.uint64).as_pointer()
        address = builder.bitcast(builder.gep(data, [arguments[1]]), word_pointer)
        return builder.load(address, align=1)

    return numba.uint64(text, position), load
