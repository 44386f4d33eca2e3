import copy
import dataclasses

from onert_py.base.records import deferred_record


def fresh():
    @deferred_record(eq=True)
    class Pair:
        first: int
        second: list = dataclasses.field(default_factory=list)

    return Pair


def test_its_fields_are_there_before_any_instance():
    assert [field.name for field in dataclasses.fields(fresh())] == ["first", "second"]


def test_its_first_instance_is_an_ordinary_one():
    pair = (kind := fresh())(1)
    assert dataclasses.replace(pair, first=2) == kind(2, []) != copy.deepcopy(pair)
    assert hash(kind(1, ())) == hash(kind(1, ()))
