"""The one error that the package raises."""

from numbers import Real


class ModelSelectionError(ValueError):
    """A refusal, whose message names the cause and the fix. It is a kind of ``ValueError``."""


def require_numbers(whole: bool = False, **arguments: object) -> None:
    """Refuse, by name, an argument that is not a number, or not a `whole` one."""
    for name, value in arguments.items():
        if not isinstance(value, Real) or value != value or (whole and float(value) % 1 > 0):
            raise ModelSelectionError(f"{name} is {value!r}; give a {'whole ' * whole}number.")
