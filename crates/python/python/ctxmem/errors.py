"""The exceptions that ctxmem raises."""


class CtxmemError(Exception):
    """Any of them."""


class InputError(CtxmemError, ValueError):
    """Messages or an argument cannot be used."""


class SettingError(CtxmemError, ValueError):
    """A setting is unknown, or out of its range."""


class BudgetError(CtxmemError, ValueError):
    """What must stay takes `needed` tokens, which is more than `budget`."""

    def __init__(self, message: str, budget: int, needed: int) -> None:
        # With all three in `args`, it can be pickled for another process.
        super().__init__(message, budget, needed)
        self.budget = budget
        self.needed = needed

    def __str__(self) -> str:
        return str(self.args[0])


class NotFoundError(CtxmemError, LookupError):
    """There is no such message, conversation, memory or user."""


class StoreError(CtxmemError):
    """The database cannot be opened, read or written. A failed write changes nothing."""


class ModelError(CtxmemError):
    """A model cannot be loaded or called."""
