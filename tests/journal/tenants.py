"""A home with two tenants under a policy. One document is full of markup."""

from pathlib import Path

from desk import Desk

MARKUP = '<script>document.title = "ran"</script><img src="pixel.png"></blockquote></pre><b>x</b>'
FACT = "The pump in the café failed because valve Orinoco was left shut."
REPORT = (
    f"Report of the night shift, {MARKUP} \x1b[2J on the east wing. Nothing else was amiss.\n\n"
)
POLICY = """
rules:
  - match: {claims: {role: reader}}
    allow: [QUERY, SCROLL, COUNT, UPSERT, DELETE]
    inject:
      filters: [{field: tenant_id, from_claim: tenant_id}]
"""


def make_home(folder: Path) -> tuple[Path, str]:
    """The home, and a token of the tenant `acme`."""
    (folder / "acme.txt").write_text(f"{REPORT}{FACT}\n", encoding="utf-8")
    (folder / "rival.txt").write_text("The pump of the rival failed because of Zambezi.\n")
    with Desk(folder / "home") as desk:
        for tenant in ("acme", "rival"):
            desk.add([folder / f"{tenant}.txt"], fields={"tenant_id": tenant}, embed=False)
        desk.home.policies.write_text(POLICY)
        return desk.home.path, desk.token({"sub": "ann", "role": "reader", "tenant_id": "acme"})
