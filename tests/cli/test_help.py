"""`--help` names every command and explains every option."""

import pkgutil

import click
import pytest

from onert_py import cli
from tests.support.commands import invoke
from tools.interface import COMMANDS


def test_every_command_is_listed_under_a_job_with_its_whole_summary():
    listing = " ".join(invoke("--help").stdout.split())

    for module in pkgutil.iter_modules(cli.__path__):
        if not module.name.startswith("_"):
            sentence = " ".join(COMMANDS[module.name].help.split()).split(". ")[0]
            assert f" {module.name} {sentence}" in listing


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_has_a_text(name):
    options = [each for each in COMMANDS[name].params if isinstance(each, click.Option)]

    assert [each.opts for each in options if not each.help or each.help.startswith("[")] == []
