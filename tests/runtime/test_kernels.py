"""A rule of the kernels that only a GPU would enforce, and then only by a rare wrong answer."""

import re
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]

# The second form is a macro's, which is given the start of the declaration.
KERNEL = re.compile(r"(?:\bKERNEL \w+|\bdeclaration)\([^{;]*\)[\s\\]*\{[\s\\]*([^;]*);")


def test_every_kernel_first_waits_for_earlier_launches():
    first_statements = [
        (path.name, statement)
        for folder in ("src", "tests")
        for path in CHECKOUT.glob(f"{folder}/**/kernels/*.h")
        for statement in KERNEL.findall(path.read_text())
    ]
    assert len(first_statements) > 50
    waits = "await_earlier_launches()", "await_earlier_launches_and_hold_the_next()"
    assert [pair for pair in first_statements if pair[1] not in waits] == []
