from dataclasses import dataclass, field

import pytest

from onert_py.base.records import record


@pytest.mark.parametrize("define", [record(), record(eq=True)])
def test_a_record_prints_as_a_dataclass_does(define):
    def printed(decorator):
        @decorator
        class Pair:
            name: str
            others: list
            hidden: int = field(default=0, repr=False)

        pair = Pair("a", [1.5])
        pair.others.append(pair)
        return repr(pair)

    assert printed(define) == printed(dataclass)


def test_a_record_keeps_its_own_repr_and_docstring():
    @record()
    class Named:
        """A name."""

        name: str

        def __repr__(self):
            return self.name

    assert (repr(Named("a")), Named.__doc__) == ("a", "A name.")
