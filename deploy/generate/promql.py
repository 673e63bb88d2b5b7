"""Just enough of PromQL to evaluate a metric's formula on it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Term:
    """A PromQL vector. Dividing by zero drops the sample, as an undefined value is left out.

    >>> print(1 - Term("a") / Term("b").abs())
    1 - (a / (abs(b) != 0))
    """

    text: str
    compound: bool = False

    def __str__(self) -> str:
        return self.text

    def __add__(self, other: "Term | float") -> "Term":
        return binary(self, "+", other)

    def __sub__(self, other: "Term | float") -> "Term":
        return binary(self, "-", other)

    def __rsub__(self, other: float) -> "Term":
        return binary(other, "-", self)

    def __mul__(self, other: "Term | float") -> "Term":
        return binary(self, "*", other)

    __rmul__ = __mul__

    def __truediv__(self, other: "Term") -> "Term":
        return binary(self, "/", binary(other, "!=", 0))

    def sqrt(self) -> "Term":
        return Term(f"sqrt({self})")

    def abs(self) -> "Term":
        return Term(f"abs({self})")


def binary(left: Term | float, operator: str, right: Term | float) -> Term:
    return Term(f"{_operand(left)} {operator} {_operand(right)}", compound=True)


def _operand(value: Term | float) -> str:
    return f"({value})" if isinstance(value, Term) and value.compound else str(value)
