import pytest

from tests.gateway.rig import Rig

POLICY = """
rules:
  - match: {claims: {role: writer}}
    allow: [QUERY, SCROLL, SELECT, COUNT, SHOW, UPSERT, UPDATE, DELETE, CREATE, DROP]
    inject:
      filters:
        - {field: tenant_id, from_claim: org}
  - match: {claims: {role: searcher}}
    allow: [QUERY]
    inject:
      filters:
        - {field: tenant_id, from_claim: org}
  - match: {claims: {role: [reader, guest]}}
    allow: [QUERY, SCROLL, SELECT, COUNT, FACET, SHOW, EXPLAIN]
    collections: ["doc*"]
    inject:
      filters:
        - {field: tenant_id, from_claim: org, op: "="}
        - {field: level, from_claim: denied, op: not_in}
    limits: {max_limit: 3}
"""
TICKETS = """tenant_id,level,cost,text
acme,public,1,login timeout one
globex,public,free,login timeout zebra
acme,public,2,login timeout two
acme,SECRET,3,login timeout merger
acme,,4,login timeout unlabelled
acme,public,5,login timeout three
acme,public,6,login timeout four
acme,public,7,login timeout five
42,public,8,numbered tenant
42,3,9,numbered level
"""


@pytest.fixture
def rig(tmp_path):
    """Tickets of three tenants in one file, and a collection that is all globex's."""
    with Rig(tmp_path / "home", POLICY) as rig:
        rig.add(tmp_path / "files/tickets.csv", TICKETS)
        rig.add(
            tmp_path / "files/plan.txt",
            "The zebra merger.",
            "docs2",
            tenant_id="globex",
            level="public",
        )
        rig.add(
            tmp_path / "files/memo.txt", "A login memo.", "vault", tenant_id="acme", level="public"
        )
        yield rig


@pytest.fixture
def reader(rig):
    return rig.access(sub="ana", role="reader", org="acme", denied="secret")


@pytest.fixture
def writer(rig):
    return rig.access(role="writer", org="acme")
