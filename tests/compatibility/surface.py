"""Everything that programs may rely on, a line each."""

import inspect
import typing

import click
import msgspec

import ledger
from ledger.cli import cli


def _commands(command, path):
    yield f"command {path}"
    for parameter in command.params:
        is_option = isinstance(parameter, click.Option)
        for name in (*parameter.opts, *parameter.secondary_opts) if is_option else ():
            yield f"option {path} {name}{' (required)' if parameter.required else ''}"
            for choice in getattr(parameter.type, "choices", ()):
                yield f"option {path} {name} {choice}"
    context = click.Context(command)
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from _commands(command.get_command(context, name), f"{path} {name}")


def _fields(hint, seen):
    for inner in typing.get_args(hint):
        yield from _fields(inner, seen)
    if isinstance(hint, type) and issubclass(hint, msgspec.Struct) and hint not in seen:
        seen.add(hint)
        for field in msgspec.structs.fields(hint):
            yield f"field {hint.__name__}.{field.name} as {field.encode_name}"
            yield from _fields(field.type, seen)


def _function(function, name, seen):
    yield f"function {name}"
    signature = inspect.signature(function)
    for position, parameter in enumerate(signature.parameters.values()):
        if parameter.kind is parameter.VAR_KEYWORD:
            (options,) = typing.get_args(parameter.annotation)
            yield from (f"argument {name} {key}" for key in options.__annotations__)
        elif parameter.name != "self":
            default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
            place = "" if parameter.kind is parameter.KEYWORD_ONLY else f" at {position}"
            yield f"argument {name} {parameter.name}{default}{place}"
    yield from _fields(signature.return_annotation, seen)


def surface():
    lines, seen = [*_commands(cli, "ledger"), *(f"name {name}" for name in ledger.__all__)], set()
    lines += _function(ledger.render, "render", seen)
    lines += _function(ledger.to_rows, "to_rows", seen)
    for name, method in inspect.getmembers(ledger.Ledger, inspect.isfunction):
        if name == "__init__" or not name.startswith("_"):
            lines += _function(method, f"Ledger.{name}", seen)
    return sorted(set(lines))
