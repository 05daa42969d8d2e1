"""How kernels are compiled and cached."""

import hashlib
import inspect
from collections.abc import Callable
from numbers import Real
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import types
from numba.extending import overload, register_jitable

Function = TypeVar("Function", bound=Callable[..., object])
Value = TypeVar("Value")

# Inside a kernel these fix a number's width, which keeps loops in SIMD lanes. To mypy they are Any.
int32: Any = np.int32
int64: Any = np.int64
float32: Any = np.float32

# Sums may be reordered, for SIMD. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}
_helpers: set[Callable[..., object]] = set()


def kernel(function: Function) -> Function:
    """Compile an entry point that releases the GIL, cached on disk wherever that is possible."""
    # numba checks only a kernel's own file, and would keep stale copies of what others hold.
    sources = Path(__file__).read_text("utf-8") + _used_by(function)
    function.__qualname__ += "_" + hashlib.sha256(sources.encode()).hexdigest()[:8]
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:  # neither the install nor the home folder can be written
        return cast(Function, numba.njit(nogil=True, **_OPTIONS)(function))


def helper(function: Function) -> Function:
    """Let kernels call a function, which is copied into them. From Python it stays plain Python."""
    _helpers.add(function)
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def borrowed(value: Value) -> Value:
    """A kernel's argument, be it an array or a named tuple with some, as views that own no memory.

    numba counts references to arrays at every call of a helper, but not to such views. They stay
    valid since the kernel's caller holds the arrays.
    """
    return value


@numba.njit(forceinline=True, locals={"address": types.voidptr})
def _view(array: np.ndarray) -> Any:
    address: Any = array.ctypes.data
    return numba.carray(address, array.shape, array.dtype)


@overload(borrowed, jit_options={"forceinline": True})
def _borrowed(value):  # type: ignore[no-untyped-def]  # numba compares it with the lambdas
    if isinstance(value, types.Array) and value.layout == "C":
        return lambda value: _view(value)
    if isinstance(value, types.BaseNamedTuple):
        # Spelt out, as a recursion over the fields takes ten seconds to compile.
        fields = ", ".join(f"borrowed(value[{k}])" for k in range(len(value)))
        return eval(f"lambda value: type(value)({fields})")
    return lambda value: value


def _used_by(function: Callable[..., object]) -> str:
    """The files of the helpers that a function's module imports, and the numbers in them all."""
    modules, text = {inspect.getfile(function): function.__globals__}, ""
    waiting = list(modules.values())
    while waiting:
        for name, value in waiting.pop().items():
            if isinstance(value, Real):
                text += f"{name}={value}"
            if not inspect.isfunction(value) or value not in _helpers:
                continue
            if (file := inspect.getfile(value)) not in modules:
                modules[file] = value.__globals__
                waiting.append(value.__globals__)
                text += Path(file).read_text("utf-8")
    return text
