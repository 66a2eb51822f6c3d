"""Writes values.txt, the high-precision values and gradients that the tests compare with. Needs mpmath."""

from pathlib import Path

import functions
import multivariate
import univariate
from cases import lines

HEADER = """\
# Written by write_values.py. A case is: kind, variables (! marks data), expression.
# Each row under it is: the variables, the value, and the gradient by those that are not data.
"""

if __name__ == "__main__":
    cases = [*functions.internal(), *functions.public(), *univariate.cases(), *multivariate.cases()]
    text = "".join(line + "\n" for case in cases for line in lines(case))
    Path(__file__).with_name("values.txt").write_text(HEADER + text)
