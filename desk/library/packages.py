"""Opens the ZIP packages that office files and e-books are: decrypted, and within limits."""

import io
from zipfile import ZipFile

from desk.library.content import Locked, Unreadable
from desk.library.limits import check_unpacked

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def decrypted(data: bytes, password: str) -> bytes:
    """The bytes of a Microsoft Office file, as they would be without a password."""
    if not data.startswith(_COMPOUND_FILE):
        return data
    import msoffcrypto

    file = msoffcrypto.OfficeFile(io.BytesIO(data))
    if not file.is_encrypted():
        return data
    plain = io.BytesIO()
    try:
        file.load_key(password=password)
        file.decrypt(plain)
    except msoffcrypto.exceptions.DecryptionError as error:
        raise Locked from error
    return plain.getvalue()


def open_package(data: bytes) -> ZipFile:
    package = ZipFile(io.BytesIO(data))
    check_unpacked(sum(member.file_size for member in package.infolist()))
    manifest = "META-INF/manifest.xml"
    if manifest in package.namelist() and b"encryption-data" in package.read(manifest):
        raise Unreadable("an OpenDocument file with a password: save a copy without one")
    return package
