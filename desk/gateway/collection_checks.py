"""What a caller hears of a collection that it may not use, or that shows it nothing."""

from desk.errors import DeskError
from desk.gateway.caller import Caller
from desk.gateway.policy import Refusal
from desk.gateway.views import Views


def check_permitted(names: list[str], caller: Caller, views: Views) -> None:
    """Decided by the name alone, whether or not the collection exists."""
    for name in names:
        if not caller.grant.covers(name):
            advice = use_instead(views.collections(caller))
            raise Refusal(
                "collection_denied", f"The collection {name!r} is not permitted. {advice}"
            )


def notes_on_absent(names: list[str], caller: Caller, views: Views) -> list[str]:
    """Refuses a collection that is not there, or returns a note where it may only be empty.

    Under a filter, an empty collection cannot be told from an absent one. A caller that only
    reads still gets the error if it sees others, since the name is then most likely a slip.
    """
    with views.of(caller) as view:
        absent = next((name for name in names if not view.shows(name)), None)
        if absent is None:
            return []
        others = view.collections
    if caller.visible is None or (others and caller.read_only):
        message = f"There is no collection {absent!r}. {use_instead(others)}"
        raise DeskError("unknown_collection", message)
    return [f"The collection {absent!r} has no records. {use_instead(others)}"]


def use_instead(visible: list[str]) -> str:
    return (
        f"Use: {', '.join(visible)}." if visible else "No records are visible yet: see `desk add`."
    )
