from importlib.metadata import Distribution

import pytest

from desk.bundle.wheels import pack


@pytest.fixture(scope="session")
def make_wheel(tmp_path_factory):
    """Packs a small wheel; `modules` are source texts by file name."""

    def make(folder, name, *headers, tag="py3-none-any", modules=None, scripts=""):
        source = tmp_path_factory.mktemp("package")
        lines = ["Metadata-Version: 2.4", f"Name: {name}", "Version: 1.0", *headers]
        (source / "METADATA").write_text("\n".join(lines) + "\n")
        (source / "entry_points.txt").write_text(scripts and f"[console_scripts]\n{scripts}\n")
        contents = {}
        for number, (module, text) in enumerate((modules or {}).items()):
            contents[module] = source / str(number)
            contents[module].write_text(text)
        folder.mkdir(exist_ok=True)
        return pack(Distribution.at(source), tag, contents, folder)

    return make
