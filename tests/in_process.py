"""Runs the command line inside the test's process, which spares the time of starting one."""

import json

from click.testing import CliRunner, Result

from desk.cli import cli


def invoke(*arguments) -> Result:
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def invoke_json(*arguments):
    return json.loads(invoke(*arguments, "--json").stdout)
