"""The public interface as lines of text. `python -m tools.interface` pins it."""

import importlib
import inspect
from dataclasses import fields, is_dataclass

from onert_py.cli import main
from tests.support.commands import ROOT

PINNED = ROOT / "tests" / "public_interface.txt"
COMMANDS = {name: main.get_command(None, name) for name in main.list_commands(None)}
PUBLIC_MODULES = [
    "onert_py",
    "onert_py.analysis",
    "onert_py.data",
    "onert_py.export",
    "onert_py.litert",
    "onert_py.training",
]
# The manual of the first release offered these where they stand, with the types of their arguments.
PUBLIC_NAMES = {
    "onert_py.analysis.divergence": ["compare_dump"],
    "onert_py.analysis.evaluation": ["evaluate", "sample_specs", "Evaluation", "Prediction", "Unreadable"],
    "onert_py.analysis.quantization_error": ["compare_models"],
    "onert_py.analysis.tracing": ["Tracer"],
    "onert_py.data.datasets": ["open_data_set"],
    "onert_py.data.dumps": ["Dump"],
    "onert_py.export.planning": ["ExportPlan"],
}


def flags(command):
    return [flag for parameter in command.params for flag in (*parameter.opts, *parameter.secondary_opts)]


def parameters(function):
    """Without annotations or default objects, which each Python prints in its own way."""
    signature = inspect.signature(function)
    plain = [
        each.replace(annotation=each.empty, default=_plain(each.default))
        for each in signature.parameters.values()
    ]
    return str(signature.replace(parameters=plain, return_annotation=signature.empty))


def _plain(default):
    return ... if is_dataclass(default) or inspect.isfunction(default) else default


def described(name, value):
    if inspect.isfunction(value):
        yield f"{name}{parameters(value)}"
    elif inspect.isclass(value):
        is_record = is_dataclass(value)
        yield f"{name}: {', '.join(field.name for field in fields(value))}" if is_record else name
        own = {
            key: member for base in value.__mro__[::-1] if is_ours(base) for key, member in vars(base).items()
        }
        for key, member in sorted(own.items()):
            is_public = not key.startswith("_") or (key == "__init__" and not is_record)
            if is_public and (inspect.isfunction(member) or isinstance(member, property)):
                yield from described(f"{name}.{key}", member)
    else:
        yield name


def is_ours(value):
    return getattr(value, "__module__", "").startswith("onert_py")


def public_interface():
    lines = [" ".join(["onert-py", name, *flags(command)]) for name, command in COMMANDS.items()]
    for path, names in (dict.fromkeys(PUBLIC_MODULES) | PUBLIC_NAMES).items():
        module = importlib.import_module(path)
        for name in names or module.__all__:
            lines += described(f"{path}.{name}", getattr(module, name))
    return lines


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in public_interface()))
