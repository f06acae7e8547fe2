"""Fit any conversation into a token budget, and remember across conversations."""

from ._context import Context, Receipt
from ._fitter import Fitter, afit, expand, fit, lookup_tools
from ._memory import AsyncMemory, Memory
from ._native import __version__
from ._settings import Settings
from .errors import (
    BudgetError,
    CtxmemError,
    InputError,
    ModelError,
    NotFoundError,
    SettingError,
    StoreError,
)

__all__ = [
    "AsyncMemory",
    "BudgetError",
    "Context",
    "CtxmemError",
    "Fitter",
    "InputError",
    "Memory",
    "ModelError",
    "NotFoundError",
    "Receipt",
    "SettingError",
    "Settings",
    "StoreError",
    "__version__",
    "afit",
    "expand",
    "fit",
    "lookup_tools",
]
