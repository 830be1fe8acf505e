"""Checks that flags are obeyed, and not only accepted."""


def check_flags(result_of, common, defaults, changes):
    """`result_of(flags)` runs a job, and each run has the flags in `common`.

    Spelling out the released `defaults` must change nothing, which fails if a default has moved or
    a flag sets another's option. Each of `changes` must give a result of its own.
    """
    results = {"no flag": result_of(common)}
    if defaults:
        is_same = result_of(f"{common} {defaults}") == results["no flag"]
        assert is_same, f"these are no longer the defaults: {defaults}"
    for change in changes:
        result = result_of(f"{common} {change}")
        alike = [other for other in results if results[other] == result]
        assert not alike, f"{change} does the same as {alike[0]}"
        results[change] = result
