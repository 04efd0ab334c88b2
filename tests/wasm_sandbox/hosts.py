"""A small library for the cage's tests, which know nothing of desk's own."""

from datetime import UTC, datetime

from wasm_sandbox import HostError

START_TIME = datetime(2024, 5, 6, 7, 8, 9, tzinfo=UTC).timestamp()


class FakeHost:
    def __init__(self):
        self.calls = []
        self.results = {}
        """Fixed results, or functions of the arguments, by call."""
        self.documents = {
            "/lib/a/notes.txt": "L’île est déserte.",
            "/lib/b/notes.txt": "",
            "/lib/Sales.csv": "city,units\nLyon,3\nOslo,4",
        }
        self.rows = [{"city": "Lyon", "units": 3}, {"city": "Oslo", "units": 4}]

    @property
    def names(self):
        return [name for name, _ in self.calls]

    def __call__(self, name, arguments):
        self.calls.append((name, arguments))
        if name in self.results:
            result = self.results[name]
            return result(**arguments) if callable(result) else result
        return getattr(self, name)(**arguments)

    def sources(self):
        kinds = {"txt": "prose", "csv": "table"}
        return [{"source": source, "kind": kinds[source[-3:]]} for source in self.documents]

    def document(self, source):
        return self.documents[source]

    def table(self, source):
        return self.rows

    def llm_query_batched(self, prompts):
        number = self.names.count("llm_query_batched")
        too_long = {"error": "the prompt is over the limit of 100 characters"}
        return [too_long if len(text) > 100 else {"text": f"{text}#{number}"} for text in prompts]


def refuse(**_):
    raise HostError("You may not SCROLL.")
