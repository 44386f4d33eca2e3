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


def test_records_of_one_class_are_equal_by_their_compared_fields():
    @record(eq=True)
    class Size:
        value: int
        note: str = field(default="", compare=False)

    @record(eq=True)
    class Larger(Size):
        pass

    assert len({Size(1), Size(1, "again"), Size(2), Larger(1)}) == 3
    assert Size(1) == Size(1, "again") != Larger(1)
