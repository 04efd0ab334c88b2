"""`desk mcp`, as the SDK's own client sees it."""

import json
import os
import subprocess

import anyio
import pytest
from mcp import Client, StdioServerParameters

from desk import Desk
from tests.journal.tenants import make_home
from tests.support import DESK, desk_json, run_desk

SEARCH = "QUERY 'pump' FROM docs USING sparse"


@pytest.fixture
def token(tmp_path):
    return make_home(tmp_path)[1]


def session(talk, *options):
    """Runs `talk(call, client)` against a server started with `options`."""

    async def connected():
        server = StdioServerParameters(command=DESK, args=["mcp", *options], env=dict(os.environ))
        async with Client(server) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert json.loads(result.content[0].text) == result.structured_content
                assert result.is_error == ("error" in result.structured_content)
                return result.structured_content

            await talk(call, client)

    anyio.run(connected)


def test_a_client_reads_as_the_token_and_is_audited(token, tmp_path, monkeypatch):
    monkeypatch.setenv("DESK_TURNS", "1")
    monkeypatch.setenv("DESK_OUTPUT_TOKENS", "8")

    async def talk(call, client):
        tools = (await client.list_tools()).tools
        parameters = {tool.name: list(tool.input_schema["properties"]) for tool in tools}
        assert parameters == {"ask": ["question", "strategy"], "query": ["qql"], "exec": ["code"]}
        assert all(tool.annotations.read_only_hint for tool in tools)

        found = await call("query", qql=SEARCH, as_owner=True)
        assert {row["payload"]["tenant_id"] for row in found["rows"]} == {"acme"}
        (block,) = (await call("exec", code="print('Orinoco' in context, 'Zambezi' in context)"))[
            "blocks"
        ]
        assert block == {"output": "True False\n", "error": None}
        answer = await call("ask", question="Which valve was left shut?", strategy="rlm")
        assert answer["tokens_read"] > 0

        # The policy allows this token to write; the server does not.
        assert "error" in await call("query", qql="DELETE FROM docs WHERE tenant_id = 'acme'")
        assert (await call("query", qql="QUERY FROM"))["error"]["code"] == "bad_query"

        (tmp_path / "more.txt").write_text("A second pump arrived.")
        added = desk_json("add", tmp_path / "more.txt", "--set", "tenant_id=acme", "--no-embed")
        assert added["added"] == 1

        async def sees_both():
            assert len((await call("query", qql=SEARCH))["rows"]) == len(found["rows"]) + 1

        async with anyio.create_task_group() as together:
            for _ in range(4):
                together.start_soon(sees_both)

    session(talk, "--token", token)
    with Desk() as desk:
        assert {row["subject"] for row in desk.audit()} == {"ann"}
        assert [row["operation"] for row in desk.audit(status="denied")] == ["DELETE"]


def test_the_owner_cannot_write_either_and_only_the_protocol_is_printed(token):
    greeting = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    }
    requests = [
        ("initialize", greeting),
        ("tools/call", {"name": "exec", "arguments": {"code": "print('stray \\ud800')"}}),
        ("tools/call", {"name": "query", "arguments": {"qql": "CREATE COLLECTION notes"}}),
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([DESK, "mcp", "--as-owner"], **pipes) as server:
        results = []
        for number, (method, params) in enumerate(requests):
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            results.append(json.loads(server.stdout.readline())["result"])
        assert server.communicate()[0] == ""
    assert server.returncode == 0
    assert results[1]["structuredContent"]["blocks"][0]["output"].startswith("stray")
    assert results[2]["isError"]


@pytest.mark.parametrize("options", [[], ["--token", "not.a.token"]])
def test_it_does_not_start_without_a_good_token(token, options):
    refused = run_desk("mcp", *options, input="")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "token" in refused.stderr
