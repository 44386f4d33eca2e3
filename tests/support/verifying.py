"""Runs the verifier after a pass. conftest.py does so for every pass, in every test."""

from functools import wraps

from onert_py.graph.verifier import faults_of


def verified(each_pass):
    @wraps(each_pass)
    def run(program):
        result = each_pass(program)
        if result is not program:
            faults = faults_of(result)
            assert not faults, f"after {each_pass.__name__}: {faults}"
        return result

    return run
